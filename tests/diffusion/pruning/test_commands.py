import csv
import json
import shutil

import pytest

from evenhand.diffusion.images import read_image
from tests.diffusion.launching import in_two_processes

BRIEF = ["--gate-steps", 3, "--repair-steps", 4, "--train-batch-size", 2, "--device", "cpu"]
FAIRPRUNE = [*BRIEF, "--method", "fairprune"]


def blocks(run, model):
    return [
        each["name"]
        for each in json.loads(run("diffusion", "blocks", model, "--json")[1])["blocks"]
    ]


@pytest.fixture(scope="module")
def small(model, tmp_path_factory):
    folder = shutil.copytree(model, tmp_path_factory.mktemp("small") / "tiny")
    profile = json.loads((folder / "profile.json").read_text()) | {"keep_prompts": []}
    (folder / "profile.json").write_text(json.dumps(profile))
    return folder


def test_a_pruned_model_is_pruned_again_and_force_replaces_it_whole(run, model, data, tmp_path):
    once, twice = tmp_path / "once", tmp_path / "twice"
    prune = "diffusion", "prune", "--data", data, *FAIRPRUNE
    assert run(*prune, model, "--remove", "25%", "--out", once, "--single-file")[0] == 0
    assert run(*prune, once / "model", "--remove", "50%", "--out", twice)[0] == 0
    assert [len(blocks(run, each)) for each in (model, once, twice / "compatible")] == [8, 6, 3]
    assert "The gates while they were fitted" in (once / "report.html").read_text("utf-8")

    assert run(*prune, model, "--remove", 1, "--out", once)[0] == 2
    assert run(*prune, model, "--remove", 1, "--out", once, "--force")[0] == 0
    assert len(blocks(run, once)) == 7 and not (once / "model.safetensors").exists()
    status, _, errors = run(*prune, once / "model", "--remove", 1, "--out", once, "--force")
    assert (status, "holds the model itself" in errors) == (2, True)


def test_an_unreadable_image_is_named_and_the_rest_used(run, model, data, tmp_path):
    (shutil.copytree(data, tmp_path / "data") / "4.png").write_bytes(b"no image")
    arguments = "--data", tmp_path / "data", "--remove", 1, "--out", tmp_path / "out"
    status, _, errors = run("diffusion", "prune", model, *arguments, *FAIRPRUNE)
    assert (status, "4.png" in errors, len(blocks(run, tmp_path / "out"))) == (1, True, 7)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give one budget"),
        (["--remove", 8], "would remove all"),
        (["--remove", 1, "--method", "best"], "'guarded' or 'fairprune'"),
        (["--remove", 1, "--gate-learning-rate", 0], "'gate_learning_rate' is 0"),
        (["--remove", 1, "--data", "."], "no images"),
        (["--plan", "plan.json"], "holds no plan"),
        (["--plan", "plan.json", "--remove", 1], "no budget"),
    ],
)
def test_a_mistake_gets_one_message(run, model, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    status, _, errors = run("diffusion", "prune", model, "--out", "out", *arguments)
    assert (status, message in errors, list(tmp_path.iterdir())) == (2, True, [])


def test_too_few_images_leave_the_guard_inconclusive_and_a_rerun_adds_to_them(
    run, small, data, tmp_path, monkeypatch
):
    arguments = "--data", data, "--remove", 1, "--out", tmp_path / "out", "--json"
    status, out, _ = run("diffusion", "prune", small, *arguments, *BRIEF)
    plan = json.loads((tmp_path / "out" / "compatible" / "plan.json").read_text())
    assert (status, plan["guard"]) == (4, "inconclusive")
    assert json.loads(out)["guard"]["outcome"] == "inconclusive"
    kept = {path: read_image(path) for path in (tmp_path / "out" / "images").rglob("*.png")}
    assert len(kept) == 2 * 3 * 4

    status, _, errors = run("diffusion", "prune", small, *arguments, *BRIEF, "--repair-rank", 2)
    assert (status, "differs in: repair_rank" in errors) == (2, True)
    monkeypatch.delattr("evenhand.diffusion.pruning.job.PruningJob.fit")
    _, out, _ = run("diffusion", "prune", small, *arguments, *BRIEF)
    assert json.loads(out)["guard"]["images_per_prompt"] == 8
    assert all(read_image(path) == image for path, image in kept.items())
    assert len((tmp_path / "out" / "labels.csv").read_text().splitlines()) == 1 + 2 * 3 * 8


def test_a_ruined_model_gets_a_second_candidate_and_is_marked_as_failed(run, tmp_path):
    (tmp_path / "prompts.txt").write_text("a cook\n")
    few = "--prompts", tmp_path / "prompts.txt", "--images-per-prompt", 6, "--images-per-cell", 1
    arguments = "--save-flops", "38%", "--out", tmp_path / "out", "--repair-learning-rate", 0.3
    status, _, errors = run("diffusion", "prune", "miniature", *few, *arguments, *BRIEF)
    assert (status, "Candidate 2. Guard: failed" in errors) == (3, True)
    assert json.loads((tmp_path / "out" / "model" / "plan.json").read_text())["guard"] == "failed"


def test_balance_pairs_named_images_with_the_neutral_prompt(run, tmp_path):
    (tmp_path / "prompts.txt").write_text("an artist\n")
    arguments = "--prompts", tmp_path / "prompts.txt", "--out", tmp_path / "set", "--json"
    status, out, _ = run("diffusion", "balance", "miniature", *arguments)
    assert (status, list(json.loads(out)["cells"].values())) == (0, [2] * 8)
    with (tmp_path / "set" / "metadata.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {row["text"] for row in rows} == {"an artist"}
    assert rows[-1]["named_text"] == "a woman artist with dark skin"
    cheeks = {
        row["skin_tone"]: sum(read_image(tmp_path / "set" / row["file_name"]).getpixel((32, 32)))
        for row in rows
    }
    assert sorted(cheeks, key=cheeks.get) == ["dark", "medium-dark", "medium-light", "light"]


def test_balance_keeps_only_what_the_classifier_confirms(run, model, tmp_path):
    """A random model ignores the names, so it can't fill every cell."""
    status, out, errors = run("diffusion", "balance", model, "--out", tmp_path / "set", "--json")
    assert (status, "didn't confirm in 4 tries" in errors) == (0, True)
    assert 0 < json.loads(out)["images"] == len(list((tmp_path / "set").glob("*.png"))) < 24


def test_two_processes_prune_and_repair_together(run, small, tmp_path):
    command = "diffusion", "prune", small, "--remove", 2, "--json", *BRIEF
    statuses, outputs = in_two_processes(*command, "--out", tmp_path / "two")
    assert (statuses, outputs[1]) == ([4, 0], b"")
    together = json.loads(outputs[0])["plan"]
    alone = json.loads(run(*command, "--out", tmp_path / "one")[1])["plan"]
    assert len(blocks(run, tmp_path / "two")) == 6 and not (tmp_path / "two.partial").exists()
    assert together["ranking"] != alone["ranking"]  # the second process's batches counted
