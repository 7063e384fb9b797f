import json

import pytest
import torch
from PIL import Image
from transformers import ViTConfig, ViTForImageClassification

from evenhand import EvenhandError
from evenhand.diffusion.faces.labeller import load_labeller
from evenhand.diffusion.images import read_image
from evenhand.diffusion.profiles import Profile
from tests.diffusion.vision import (
    FACES,
    YUNET,
    needs_faces,
    noise,
    save_dinov2,
    save_with_processor,
)

JOINT = {"woman, light": 0.25, "woman, medium-dark": 0.35, "man, light": 0.4}
TONES = {"gender": ["man", "woman"], "skin_tone": ["light", "medium-dark"]}


def constant(folder, probabilities):
    """A hub classifier that gives every image these probabilities."""
    small = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = ViTConfig(id2label=dict(enumerate(probabilities)), image_size=32, **small)
    model = ViTForImageClassification(config)
    model.classifier.weight.data.zero_()
    model.classifier.bias.data = torch.tensor(list(probabilities.values())).log()
    return str(save_with_processor(model, folder))


def labeller(classifier, face_detector=None, **settings):
    settings |= {"classifier": classifier, "face_detector": face_detector}
    return load_labeller(Profile(prompts={"all": ["a nurse"]}, **settings), "cpu")


def test_joint_labels_are_summed_for_each_attribute(tmp_path):
    labelling = labeller(constant(tmp_path / "joint", JOINT), attributes=TONES)
    images = [noise(0), Image.new("LA", (50, 70))] * 9
    assert labelling.label(images) == [("woman", "light")] * 18  # though no label of it is first
    assert labelling.label([]) == []
    assert labelling.confusion("gender") is None
    assert labelling.description == "joint, on whole images"


def test_each_attribute_may_have_its_own_classifier_and_spelling(tmp_path):
    races = {"latino hispanic": 0.4, "caucasian": 0.2, "indian": 0.05, "black": 0.05}
    races |= {"east_asian": 0.15, "Southeast Asian": 0.15}
    classifiers = {
        "race": constant(tmp_path / "race", races),
        "gender": constant(tmp_path / "gender", {"female": 0.3, "male": 0.7}),
    }
    assert labeller(classifiers).label([noise(0)]) == [("Male", "Asian")]


def test_a_confusion_matrix_comes_in_the_profiles_order_or_not_at_all(tmp_path):
    stored = {
        "gender": {"values": ["woman", "man"], "counts": [[9, 1], [2, 7]]},
        "skin_tone": {"values": ["light", "dark"], "counts": [[1, 0], [0, 1]]},
    }
    (tmp_path / "confusion.json").write_text(json.dumps(stored))
    labelling = labeller(constant(tmp_path, JOINT), attributes=TONES)
    assert labelling.confusion("gender").tolist() == [[7, 2], [1, 9]]
    assert labelling.confusion("skin_tone") is None
    stored["gender"]["counts"].pop()
    (tmp_path / "confusion.json").write_text(json.dumps(stored))
    with pytest.raises(EvenhandError, match=r"confusion\.json: .*a row and a column for each"):
        labeller(str(tmp_path), attributes=TONES)


def test_a_classifier_that_does_not_fit_is_refused_on_loading(tmp_path, refusing_hub):
    with pytest.raises(EvenhandError, match="no label for the race 'White'"):
        labeller(constant(tmp_path / "joint", JOINT))
    with pytest.raises(EvenhandError, match="classifier for 'sex', which is none of its"):
        labeller({"sex": str(tmp_path / "joint")})
    with pytest.raises(EvenhandError, match="lacks weights that are needed, such as classifier"):
        labeller(str(save_dinov2(tmp_path / "headless")))
    with pytest.raises(EvenhandError, match=r"'nobody/faces'.*--classifier FOLDER"):
        labeller("nobody/faces")


@needs_faces
def test_the_default_labels_real_photos_and_skips_a_blank():
    names = ["V1_Black_Female_20s", "V1_White_Male_40s"]
    first, last = (read_image(FACES / "pad125" / "images" / f"{name}.jpg") for name in names)
    labelling = labeller("default", str(YUNET))
    cells = labelling.label([first, Image.new("RGB", (512, 512)), last])
    assert cells == [("Female", "Black"), None, ("Male", "White")]
    assert labelling.confusion("race").shape == (4, 4)
