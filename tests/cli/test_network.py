import json
import subprocess
import sys

import pytest

from tests.claims.networks.debates import TOWN, article, two_camps
from tests.toy import write_jsonl


def saved(path, articles):
    return write_jsonl(path, [each.to_dict() for each in articles])


@pytest.fixture
def town(tmp_path):
    return saved(tmp_path / "town.jsonl", TOWN)


def test_it_writes_the_matrix_and_says_what_counts(run, town, tmp_path):
    out = tmp_path / "network.csv"
    flags = ["--type", "onemode", "--stance", "conflict", "--exclude", "actor=Bo"]
    status, said, _ = run("claims", "network", town, *flags, "--out", out)
    assert status == 0
    assert out.read_text("utf-8-sig").splitlines() == [",Ada,Cy", "Ada,0,4", "Cy,4,0"]
    assert "7 statements, of which 0 unreviewed" in said
    assert "0 with no actor, 0 with no category" in said
    assert "2 filtered out" in said


def test_json_has_the_coalitions(run, tmp_path):
    corpus, out = saved(tmp_path / "camps.jsonl", two_camps()), tmp_path / "camps.graphml"
    _, said, _ = run("claims", "network", corpus, "--out", out, "--json", "--resamples", 4)
    figures = json.loads(said)
    assert (figures["statements"], figures["resamples"]) == (180, 4)
    assert [len(each["members"]) for each in figures["coalitions"]] == [4, 4]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--out", "n.gif"], "n.gif: can't write a network in this format"),
        (["--out", "town.jsonl", "--force"], "is also an input"),
        (["--out", "old.csv"], "add --force"),
        (["--out", "n.html", "--coalitions", "old.csv"], "add --force"),
        (["--out", "n.csv", "--coalitions", "n.csv"], "named twice"),
        (["--out", "n.html", "--type", "eventlist"], "an event list is a table"),
        (["--out", "n.csv", "--delimiter", "::"], "one character"),
        (["--out", "n.csv", "--only", "Ada"], "such as --only 'actor=Ada'"),
        (["--out", "n.csv", "--time-window", "years", "--window-size", 3], "town.jsonl: no window"),
    ],
)
def test_a_mistake_ends_in_one_message_and_no_file(run, town, monkeypatch, flags, message):
    monkeypatch.chdir(town.parent)
    (town.parent / "old.csv").write_text("kept")
    status, said, error = run("claims", "network", town.name, *flags)
    assert (status, said, error.count("\n")) == (2, "", 1)
    assert message in error
    assert sorted(path.name for path in town.parent.iterdir()) == ["old.csv", "town.jsonl"]
    assert (town.parent / "old.csv").read_text() == "kept"


def test_claims_without_categories_still_make_an_event_list(run, tmp_path):
    corpus = saved(tmp_path / "found.jsonl", [article("a", None, ("Ada", None, 1))])
    command = ["claims", "network", corpus, "--out", tmp_path / "n.csv"]
    status, _, error = run(*command)
    assert status == 2
    assert "found.jsonl: no claim has a category" in error
    assert run(*command, "--type", "eventlist")[0] == 0


def test_an_unreadable_file_shows_in_the_status(run, town, tmp_path):
    (tmp_path / "bad.jsonl").write_text("{")
    assert (
        run("claims", "network", town, tmp_path / "bad.jsonl", "--out", tmp_path / "n.csv")[0] == 1
    )
    assert (tmp_path / "n.csv").exists()


def loaded_by(*arguments):
    script = (
        "import atexit, sys; from evenhand.cli import main; "
        "atexit.register(lambda: print(*sys.modules)); main(sys.argv[1:])"
    )
    command = [sys.executable, "-c", script, "claims", "network", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def test_it_does_not_load_torch_and_its_help_loads_no_mathematics(town, tmp_path):
    modules = loaded_by(town, "--out", tmp_path / "n.html")
    assert "scipy" in modules
    assert "torch" not in modules
    assert not {"torch", "numpy", "scipy"}.intersection(loaded_by("--help"))
