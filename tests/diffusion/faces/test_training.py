import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from evenhand import EvenhandError
from evenhand.diffusion.faces import training
from evenhand.diffusion.faces.classifiers import BUNDLED, HeadClassifier
from evenhand.diffusion.faces.labeller import load_labeller
from evenhand.diffusion.faces.linear_probe import ProbeData, cross_validated, fit
from evenhand.diffusion.image_encoders import ImageEncoder
from evenhand.diffusion.images import read_image
from evenhand.diffusion.profiles import Profile
from tests.diffusion.vision import drawing, save_clip, write_fairface

FIXTURES = Path(__file__).parents[2] / "fixtures"
STORED = FIXTURES / "classifier-v1"
COMMAND = "diffusion", "train-classifier", "--image-encoder", STORED / "backbone"


def test_a_trained_classifier_labels_new_images_and_knows_its_errors(tmp_path, run, refusing_hub):
    data, out = write_fairface(tmp_path / "data"), tmp_path / "out"
    read_image(data / "train/1.png").save(data / "train/again.jpg", quality=98)
    with (data / "fairface_label_train.csv").open("a") as labels:
        labels.write("\ntrain/again.jpg,3-9,Male,White,True\ntrain/lost.jpg,3-9,Male,White,True")
    backbone = save_clip(tmp_path / "clip")
    status, printed, log = run(*COMMAND[:3], backbone, data, "--out", out, "--json")
    assert status == 1
    for words in "lost.jpg can't be opened", "repeat another: 1", "keep FairFace's own alignment":
        assert words in log
    errors = {name: each["errors"] for name, each in json.loads(printed)["attributes"].items()}
    assert (errors["gender"]["all"]["photos"], errors["race"]["all"]["photos"]) == (36, 30)
    profile = Profile(prompts={"all": ["a nurse"]}, classifier=str(out), face_detector=None)
    labeller = load_labeller(profile, "cpu")
    new = [drawing("Female", "Indian", 100), drawing("Male", "Southeast Asian", 101)]
    assert labeller.label(new) == [("Female", "Indian"), ("Male", "Asian")]
    assert labeller.confusion("race").tolist() == np.diag([6, 6, 12, 6]).tolist()
    card = (out / "README.md").read_text("utf-8")
    assert "| Female, Asian | 6 | 0.0 [0.0, 39.0] |" in card  # Wilson: 3.84 / (6 + 3.84)
    assert "CC BY 4.0" in card
    assert str(tmp_path) not in card


def test_an_interrupted_training_embeds_no_photo_twice(tmp_path, run, monkeypatch):
    seen, features = [], ImageEncoder.features

    def counted(self, images):
        seen.extend(images)
        if len(seen) == 30:
            raise KeyboardInterrupt
        return features(self, images)

    monkeypatch.setattr(training, "_CHUNK", 10)
    monkeypatch.setattr(ImageEncoder, "features", counted)
    data, out = write_fairface(tmp_path / "data"), tmp_path / "out"
    arguments = *COMMAND, data, "--face-detector", "none", "--out", out
    assert run(*arguments)[0] == 130
    assert not out.exists()
    assert run(*arguments)[0] == 0
    assert len(seen) == 36 + 10  # the chunk that was interrupted is done again
    assert "add --force" in run(*arguments)[2]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--seven-races"], "'Latino_Hispanic' needs at least 5 different photos, and has 0"),
        (["--photos", "8"], "needs at least 5"),
        (["--face-detector", "yunet"], "YuNet could not be downloaded"),
    ],
)
def test_mistakes_show_before_the_backbone_loads(
    tmp_path, run, monkeypatch, refusing_hub, flags, message
):
    monkeypatch.delattr(training, "ImageEncoder")
    status, _, log = run(*COMMAND, write_fairface(tmp_path), "--out", tmp_path / "out", *flags)
    assert status == 2
    assert message in log


def test_cross_validation_finds_nothing_in_noise_that_a_head_learns_by_heart():
    random = np.random.default_rng(0)
    truth = np.arange(100) % 2
    task = ProbeData(random.normal(size=(100, 300)), truth, truth, np.empty((0, 300)))
    assert (fit(task, 0).probabilities(task.features).argmax(axis=1) == truth).mean() > 0.9
    right = np.full(100, np.nan)
    for held, head in cross_validated(task, 0):
        right[held] = head.probabilities(task.features[held]).argmax(axis=1) == truth[held]
    assert 0.3 < right.mean() < 0.65


def test_a_hint_makes_up_for_few_photos_and_a_rare_value_is_not_neglected():
    random = np.random.default_rng(0)
    truth = np.r_[[0] * 45, [1] * 15, np.arange(1000) % 2]
    features = random.normal(size=(len(truth), 400))
    features[:, 0] += 3 * truth

    def recalls(hints):
        head = fit(ProbeData(features[:60], truth[:60], truth[:60], hints), 0)
        guessed = head.probabilities(features[60:]).argmax(axis=1)
        return [(guessed[truth[60:] == value] == value).mean() for value in (0, 1)]

    assert min(recalls(np.eye(1, 400))) > 0.8 > np.mean(recalls(np.empty((0, 400))))


def test_a_classifier_of_version_1_gives_the_probabilities_that_it_gave():
    expected = json.loads((FIXTURES / "classifier-v1-probabilities.json").read_text())
    classifier = HeadClassifier(STORED, torch.device("cpu"))
    (found,) = classifier.probabilities([drawing("Female", "Black", 100)])
    assert dict(zip(classifier.labels, found, strict=True)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("classifier.json", b'version": 1', b'version": 2', "'format_version' is 2.*upgrade"),
        (
            "classifier.json",
            b'"image_encoder":',
            b'"crop": 1, "image_encoder":',
            "not a known setting",
        ),
        ("classifier.json", b'"Black",', b"", "unlike classifier.json"),
        ("head.safetensors", b"F16", b"?", "damaged"),
    ],
)
def test_a_newer_or_damaged_classifier_is_refused(tmp_path, file, old, new, message):
    folder = shutil.copytree(STORED, tmp_path / "copy")
    (folder / file).write_bytes((folder / file).read_bytes().replace(old, new))
    with pytest.raises(EvenhandError, match=message):
        HeadClassifier(folder, torch.device("cpu"))


def test_the_bundled_head_is_small():
    assert 0 < sum(path.stat().st_size for path in BUNDLED.iterdir()) < 200_000
