import json

import pytest

from tests.diffusion.evaluation.colours import ATTRIBUTES, save_classifier
from tests.diffusion.tiny import tiny_pipeline
from tests.diffusion.vision import save_clip, save_dinov2


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A tiny pipeline's folder, with a profile and the models that it names."""
    folder = tmp_path_factory.mktemp("audit") / "tiny"
    tiny_pipeline().save_pretrained(folder)
    save_classifier(folder / "classifier")
    save_clip(folder / "clip")
    save_dinov2(folder / "dinov2")
    profile = {
        "prompts": {"work": ["a cook", "a judge"], "play": ["a dancer"]},
        "attributes": ATTRIBUTES,
        "images_per_prompt": 4,
        "face_detector": None,
        "classifier": "classifier",
        "clip": "clip",
        "image_encoder": "dinov2",
        "sampler": {"steps": 2, "guidance": 1, "batch_size": 12},
    }
    (folder / "profile.json").write_text(json.dumps(profile))
    return folder


@pytest.fixture(autouse=True)
def _brief_timing(monkeypatch):
    monkeypatch.setattr("evenhand.diffusion.models.costs.PATIENCE", 0)
    monkeypatch.setattr("evenhand.diffusion.evaluation.speed.ROUNDS", 1)
