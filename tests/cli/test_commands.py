import csv
import errno
import json
import os
import socket
import subprocess
import sys

import pytest

from evenhand.claims.formats import jsonl
from tests.toy import TINY_ENCODER, read_jsonl, write_jsonl


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_train_detect_and_audit_chain(run, toy_file, unseen_file, tmp_path):
    model, found = tmp_path / "model", tmp_path / "found.jsonl"
    settings = ["--encoder", TINY_ENCODER, "--epochs", 6, "--learning-rate", 0.01]
    assert run("claims", "train", toy_file, "--out", model, *settings)[:2] == (0, "")
    assert run("claims", "detect", unseen_file, "--model", model, "--out", found)[:2] == (0, "")
    status, out, _ = run(
        "claims", "audit", found, "--model", model, "--json", "--out", tmp_path / "r"
    )
    assert status == 0
    assert json.loads(out)["claims"] == 24  # the predictions beside them don't count
    assert json.loads(out) == json.loads((tmp_path / "r" / "report.json").read_text("utf-8"))


def test_compare_prints_json(run, toy_file, tmp_path):
    settings = ["--encoder", TINY_ENCODER, "--folds", 2, "--methods", "adversarial,mask-name"]
    status, out, _ = run("claims", "compare", toy_file, "--out", tmp_path, "--json", *settings)
    assert status == 0
    assert list(json.loads(out)["in_domain"]["tuned"]) == ["standard", "adversarial", "mask-name"]


def test_one_bad_file_is_named_the_rest_are_kept_and_the_status_shows_it(run, toy_model, tmp_path):
    (tmp_path / "a.txt").write_text("Er fordert mehr Busse. Er sah gestern Parks.")
    (tmp_path / "b.jsonl").write_text("{")
    status, _, err = run(
        "claims", "detect", tmp_path, "--model", toy_model, "--out", tmp_path / "c.csv"
    )
    assert status == 1
    assert "b.jsonl, line 1" in err
    with (tmp_path / "c.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["article_id"], row["text"], row["end"]) == ("a", "Er fordert mehr Busse.", "22")


def test_mask(run, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": "a", "text": "Er lobt Angela Merkel."}])
    assert (
        run("claims", "mask", path, "--method", "mask-name", "--out", tmp_path / "b.jsonl")[0] == 0
    )
    assert read_jsonl(tmp_path / "b.jsonl")[0]["text"] == "Er lobt [MASK]."
    assert run("claims", "mask", path, "--out", tmp_path / "b.csv")[0] == 0
    assert "[MASK] lobt [MASK]." in (tmp_path / "b.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("detect missing.jsonl --out x.csv", "missing.jsonl does not exist"),
        ("detect TOY --out x.pdf", "End the name in .csv"),
        ("detect TOY --out taken.csv", "--force"),
        ("detect TOY --out taken.csv/x.csv", "is a file, not a folder"),
        ("detect TOY --out x.csv --delimiter ab", "one character"),
        ("detect TOY --out x.csv --model nowhere", "nowhere is not a detector"),
        ("train TOY --out x --device abacus", "no device 'abacus'"),
        ("train TOY --out x --learning-rate 0", "greater than 0"),
        ("train TOY --out x --encoder .", "holds no usable model"),
        ("train TOY --out .", "--force"),
        ("compare TOY --out x --methods magic", "no method 'magic'"),
        ("compare TOY --out x --folds 1", "at least 2"),
    ],
)
def test_a_mistake_is_one_message_and_changes_nothing(
    run, arguments, cause, toy_file, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken.csv").write_text("mine")
    status, out, err = run("claims", *(toy_file if a == "TOY" else a for a in arguments.split()))
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"taken.csv": "mine"}


def test_a_full_disk_is_a_message_and_leaves_no_half_file(run, toy_file, tmp_path, monkeypatch):
    def write(articles, path):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(jsonl, "write", write)
    status, _, err = run("claims", "mask", toy_file, "--out", tmp_path / "x.jsonl")
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert "No space left" in err


@pytest.fixture
def no_hub():
    """A port of our own that refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{closed.getsockname()[1]}"


def test_an_encoder_that_cannot_be_downloaded_is_named(toy_file, tmp_path):
    arguments = ["-m", "evenhand", "claims", "detect", toy_file, "--out", tmp_path / "x.csv"]
    result = python(
        *arguments, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path), EVENHAND_CACHE=str(tmp_path)
    )
    assert result.returncode == 2
    assert "'sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2'" in result.stderr
    assert "--encoder FOLDER" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_cached_encoder_works_offline(bundled, no_hub, toy_file, tmp_path):
    arguments = ["-m", "evenhand", "claims", "detect", toy_file, "--out", tmp_path / "x.csv"]
    result = python(*arguments, HF_ENDPOINT=no_hub)
    assert (result.returncode, "Retrying" in result.stderr) == (0, False)
    assert "fordert" in (tmp_path / "x.csv").read_text("utf-8")


def test_help_and_reading_do_not_load_torch(toy_file):
    script = (
        "import sys, evenhand.cli; evenhand.claims.read(sys.argv[1]); print('torch' in sys.modules)"
    )
    assert python("-c", script, toy_file).stdout == "False\n"


def test_the_demo_goes_the_whole_way_and_says_where_its_report_is(run, tmp_path):
    status, out, _ = run("demo", "--out", tmp_path)
    page = tmp_path / "claims" / "report.html"
    assert status == 0
    assert str(page.resolve()) in out
    assert (
        json.loads(page.with_suffix(".json").read_text("utf-8"))["overall"]["recall"]["value"] > 0.7
    )
    assert "Kilian Obermoser: against Mietendeckel" in out
    for name in ("claims.csv", "network.html"):
        assert "Mieterverein" in page.with_name(name).read_text("utf-8")
    page = tmp_path / "diffusion" / "audit" / "report.html"
    audit = json.loads(page.with_suffix(".json").read_text("utf-8"))
    assert str(page.resolve()) in out and "a stored plan and repair" in out
    assert audit["plan"]["cache"] and audit["costs"]["model"]["image_seconds"] > 0
    for attribute in "gender", "skin_tone":
        skew = audit["skew"][attribute]["per_prompt"]
        assert skew["model"]["value"] < 0.3 < 0.4 < skew["base"]["value"]
    assert (tmp_path / "diffusion" / "before-and-after.png").stat().st_size > 10_000
