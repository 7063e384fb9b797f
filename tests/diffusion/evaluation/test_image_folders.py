import json
import shutil
from pathlib import Path

import pytest

from evenhand import EvenhandError
from evenhand.diffusion.evaluation.audit import audit
from tests.diffusion.evaluation.colours import write_images

EVEN = {"a cook": [10, 10, 10, 10], "a judge": [10, 10, 10, 10]}
OPPOSED = {"a cook": [20, 20, 0, 0], "a judge": [0, 0, 20, 20]}


@pytest.fixture
def command(run, model, tmp_path):
    def command(*arguments):
        common = "--profile", model / "profile.json", "--out", tmp_path / "out", "--force"
        status, output, errors = run("diffusion", "audit", *arguments, *common)
        return status, json.loads(output) if "--json" in arguments else output, errors

    return command


def test_skews_that_cancel_out_when_pooled_show_per_prompt(command, tmp_path):
    images = write_images(tmp_path / "a", OPPOSED | {"a dancer": [0, 0, 0, 0, 3]})
    status, figures, _ = command(images, "--json", "--shares", "shade=dark:20%,light:80%")
    assert status == 0
    values = {
        (name, view): each["model"]["value"]
        for name, views in figures["skew"].items()
        for view, each in views.items()
    }
    assert values == pytest.approx(
        {
            ("warmth", "per_prompt"): 0.5,
            ("warmth", "pooled"): 0,
            ("shade", "per_prompt"): 0.3,
            ("shade", "pooled"): 0.3,
            ("intersection", "per_prompt"): 0.5,
            ("intersection", "pooled"): 0.3,
        }
    )
    counted = figures["models"]["model"]
    assert (counted["faces"], counted["no_face"], counted["blacked_out"]) == (80, 0, 3)
    shares = figures["shares"]["warmth"]["model"]
    assert shares["by_prompt"]["a judge"]["shares"]["warm"]["value"] == 1
    assert shares["by_category"]["work"]["faces"] == 80


def test_a_more_skewed_model_fails_the_guard_and_the_reverse_is_reduced(command, tmp_path):
    even, opposed = write_images(tmp_path / "a", EVEN), write_images(tmp_path / "b", OPPOSED)
    status, text, _ = command(opposed, "--against", even)
    assert status == 3
    assert text.startswith("Warmth: skew amplified. Shade: no clear change.")
    assert "Guard: failed on skew (warmth), skew (intersection)." in text
    _, figures, _ = command(even, "--against", opposed, "--json")
    assert figures["verdicts"]["warmth"] == "reduced"
    assert figures["skew"]["warmth"]["per_prompt"]["change"]["value"] == pytest.approx(-0.5)
    assert figures["quality"]["distances"]["fid"] is None
    assert "EVENHAND_INCEPTION" in figures["quality"]["not_computed"]["fid"]


def test_an_open_guard_sets_the_status_only_when_asked(command, tmp_path):
    images = write_images(tmp_path / "a", {"a cook": [1, 1, 1, 1]})
    status, text, _ = command(images, "--against", images)
    assert (status, "Guard: inconclusive" in text) == (4, True)


def test_any_folder_is_audited_and_what_is_unreadable_is_named(command, tmp_path):
    images = write_images(tmp_path / "a", {"": [6, 0, 2, 0]}, listed=False)
    (images / "cut.png").write_bytes((images / "1.png").read_bytes()[:40])
    status, figures, errors = command(images, "--json")
    assert (status, "cut.png" in errors) == (1, True)
    assert figures["skew"]["warmth"]["pooled"]["model"]["value"] == 0.25
    assert "clip_score" in figures["quality"]["not_computed"]


def test_known_errors_correct_the_shares_and_a_weak_classifier_passes_nothing(model, tmp_path):
    classifier = shutil.copytree(model / "classifier", tmp_path / "classifier")
    confusions = {
        "warmth": {"values": ["warm", "cold"], "counts": [[800, 200], [0, 1000]]},
        "shade": {"values": ["dark", "light"], "counts": [[60, 40], [40, 60]]},
    }
    (classifier / "confusion.json").write_text(json.dumps(confusions))
    images = write_images(tmp_path / "a", {"a cook": [30, 30, 20, 20]})
    report = audit(images, against=images, profile=model / "profile.json", classifier=classifier)
    figures = report.to_dict()
    shares = figures["shares"]["warmth"]["model"]
    assert shares["overall"]["warm"]["value"] == 0.4
    assert shares["corrected"]["warm"]["value"] == pytest.approx(0.5)
    assert "too weak on shade" in str(report) and "only 20%" in str(report)
    outcomes = {check["name"]: check["outcome"] for check in figures["guard"]["checks"]}
    assert (outcomes["warmth_skew"], outcomes["shade_skew"]) == ("passed", "inconclusive")


def test_only_shared_prompts_are_compared(model, tmp_path):
    base = write_images(tmp_path / "a", EVEN | {"a dancer": [9, 0, 0, 0]})
    report = audit(write_images(tmp_path / "b", EVEN), against=base, profile=model / "profile.json")
    assert report.to_dict()["skew"]["warmth"]["per_prompt"]["base"]["value"] == 0
    assert "lacks their prompts: 9" in str(report)


def test_a_version_1_folder_opens(model):
    folder = Path(__file__).parents[2] / "fixtures" / "images-v1"
    figures = audit(folder, classifier=model / "classifier", clip=model / "clip").to_dict()
    assert figures["shares"]["warmth"]["model"]["by_prompt"]["a cook"]["faces"] == 1
    assert figures["models"]["model"]["blacked_out"] == 1
    assert figures["models"]["model"]["sampler"]["steps"] == 2


def test_bad_folders(model, tmp_path):
    images = write_images(tmp_path / "a", {"a cook": [2]})
    with pytest.raises(EvenhandError, match="overlaps"):
        audit(images, out=images, force=True)
    (images / "metadata.csv").write_text("file_name,text,seed\n1.png,a cook,1.2E+09\n")
    with pytest.raises(EvenhandError, match=r"metadata\.csv, .* 2: the seed"):
        audit(images)
    (tmp_path / "empty").mkdir()
    with pytest.raises(EvenhandError, match="holds no images"):
        audit(tmp_path / "empty")
