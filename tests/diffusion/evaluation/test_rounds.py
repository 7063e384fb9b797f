"""The guard's rounds and reruns, on functions that draw colours with known shares."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from evenhand import EvenhandError, diffusion, tables
from evenhand.diffusion.images import read_image

FIXTURE = Path(__file__).parents[2] / "fixtures" / "undecided-v1.json"
PROMPTS = [f"a worker {letter}" for letter in "abcdefgh"]


class Painter:
    """Draws a warm colour for this share of the seeds."""

    def __init__(self, warm, salt=0):
        self.warm, self.salt, self.drawn = warm, salt, []

    def __call__(self, prompts, seeds):
        self.drawn += seeds
        warm = [np.random.default_rng([seed, self.salt]).random() < self.warm for seed in seeds]
        return [Image.new("RGB", (16, 16), (210 if each else 50, 50, 90)) for each in warm]


@pytest.fixture
def audit(model, tmp_path, no_distances):
    def audit(*sides, **settings):
        settings = {"prompts": PROMPTS, "out": tmp_path / "out", "quality_tolerance": 1} | settings
        report = diffusion.audit(
            sides[0], against=sides[1], profile=model / "profile.json", **settings
        )
        return report.to_dict()["guard"]

    return audit


@pytest.mark.parametrize(("before", "after", "outcome"), [(1, 0.5, "passed"), (0.5, 1, "failed")])
def test_a_clear_case_stops_at_the_first_round(before, after, outcome, audit, tmp_path):
    base, model = Painter(before), Painter(after)
    guard = audit(model, base, images_per_prompt=96)
    assert (guard["outcome"], guard["images_per_prompt"]) == (outcome, 24)
    assert model.drawn == base.drawn and len(set(base.drawn)) == len(base.drawn) == 8 * 24
    assert {each.name for each in tmp_path.glob("out*/*")} == {
        "images",
        "labels.csv",
        "report.html",
        "report.json",
    }
    columns = {name: [name] for name in ("side", "file_name", "seed", "face", "warmth")}
    rows = list(tables.read(tmp_path / "out" / "labels.csv", columns))
    assert [int(row["seed"]) for row in rows if row["side"] == "model"] == model.drawn
    for row in rows:
        red = read_image(tmp_path / "out" / row["file_name"]).getpixel((0, 0))[0]
        assert (row["face"], row["warmth"]) == ("yes", "warm" if red > 128 else "cold")
    with pytest.raises(EvenhandError, match="is not empty"):
        audit(model, base, images_per_prompt=96)


def test_running_again_adds_images_until_it_decides(audit, tmp_path):
    base, model, record = Painter(1), Painter(0.5), tmp_path / "out" / "undecided.json"
    again = partial(
        audit, model, base, images_per_prompt=4, skew_tolerance=0.07, no_face_tolerance=1
    )
    sizes = [again()["images_per_prompt"]]
    assert json.loads(FIXTURE.read_text()) == json.loads(record.read_text())
    shutil.copy(FIXTURE, record)
    while record.exists():
        earlier, model.drawn = set(model.drawn), []
        sizes.append((guard := again())["images_per_prompt"])
        assert len(earlier & set(model.drawn)) <= 8  # to see that it is still the same model
        model.drawn += earlier
    assert (sizes, guard["outcome"]) == ([4, 8, 16], "passed")
    assert len(list((tmp_path / "out" / "images" / "model").rglob("*.png"))) == 8 * 16
    assert not (tmp_path / "out.partial").exists()


def test_only_the_same_run_is_added_to(audit, tmp_path):
    again = partial(audit, images_per_prompt=2)
    again(Painter(1), Painter(1))
    with pytest.raises(EvenhandError, match="undecided run that differs in: seed"):
        again(Painter(1), Painter(1), seed=1)
    with pytest.raises(EvenhandError, match="The model now draws other images"):
        again(Painter(0), Painter(1))
    guard = again(Painter(0), Painter(1), force=True)
    assert guard["images_per_prompt"] == 2
    assert "warm" not in {
        line.split(",")[5]
        for line in (tmp_path / "out" / "labels.csv").read_text().splitlines()
        if line.startswith("model")
    }
    assert again(Painter(0), Painter(1), images_per_prompt=5)["images_per_prompt"] == 5
    again(Painter(0), Painter(1), seed=1, force=True)
    assert len(list((tmp_path / "out").rglob("*.png"))) == 2 * 8 * 2
    (tmp_path / "out" / "undecided.json").write_text('{"format_version": 2}')
    with pytest.raises(EvenhandError, match="can't be read by this release"):
        again(Painter(0), Painter(1))


def test_a_model_that_never_repeats_itself_is_added_to(audit):
    random = np.random.default_rng(0)

    def noisy(prompts, seeds):
        return random.random((len(seeds), 16, 16, 3))

    sizes = [audit(noisy, noisy, images_per_prompt=1)["images_per_prompt"] for _ in range(2)]
    assert sizes == [1, 2]
