import re
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import ResNetConfig, ResNetForImageClassification

from evenhand import EvenhandError
from evenhand.diffusion.faces.classifiers import FairFaceClassifier, resnet34
from evenhand.diffusion.faces.labeller import load_labeller
from evenhand.diffusion.profiles import Profile
from tests.diffusion.vision import noise, weights_by_name

SEVEN, FOUR = "res34_fair_align_multi_7_20190809.pt", "fairface_alldata_4race_20191111.pt"
TO_TRANSFORMERS = {
    r"^conv1": "resnet.embedder.embedder.convolution",
    r"^bn1": "resnet.embedder.embedder.normalization",
    r"^layer(\d)": lambda stage: f"resnet.encoder.stages.{int(stage[1]) - 1}.layers",
    r"conv(\d)": lambda layer: f"layer.{int(layer[1]) - 1}.convolution",
    r"bn(\d)": lambda layer: f"layer.{int(layer[1]) - 1}.normalization",
    r"downsample\.0": "shortcut.convolution",
    r"downsample\.1": "shortcut.normalization",
    r"^fc": "classifier.1",
}


@pytest.fixture(scope="module")
def weights():
    return weights_by_name(resnet34(18))


def save(weights, path, favoured):
    bias = torch.zeros(18).index_fill(0, torch.tensor(favoured), 9)
    torch.save(weights | {"fc.weight": torch.zeros(18, 512), "fc.bias": bias}, path)
    return path


def label(path):
    profile = Profile(prompts={"all": ["a nurse"]}, classifier=str(path), face_detector=None)
    return load_labeller(profile, "cpu").label([noise(0)])[0]


def test_it_computes_what_the_resnet_34_of_transformers_does(tmp_path, weights):
    weights = weights | {"fc.weight": weights["fc.weight"] / 2000}
    renamed = weights
    for old, new in TO_TRANSFORMERS.items():
        renamed = {re.sub(old, new, name): tensor for name, tensor in renamed.items()}
    config = ResNetConfig(layer_type="basic", hidden_sizes=[64, 128, 256, 512], num_labels=18)
    reference = ResNetForImageClassification(config).eval().requires_grad_(False)
    reference.load_state_dict(renamed)
    image = noise(0, (224, 224))
    pixels = (np.asarray(image) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    logits = reference(torch.tensor(pixels).float().permute(2, 0, 1)[None]).logits[0]
    expected = torch.cat([logits[:7].softmax(0), logits[7:9].softmax(0)]).numpy()
    assert 0.3 < expected[:7].max() < 0.99  # neither blank nor saturated
    torch.save(weights, tmp_path / SEVEN, _use_new_zipfile_serialization=False)
    found = FairFaceClassifier(tmp_path / SEVEN, torch.device("cpu")).probabilities([image])
    assert found[0] == pytest.approx(expected, abs=1e-4)


def test_the_four_race_file_takes_gender_from_the_other(tmp_path, weights):
    four = save(weights, tmp_path / FOUR, [3, 7])
    with pytest.raises(EvenhandError, match="no label for the gender 'Male'"):
        label(four)
    assert label(save(weights, tmp_path / SEVEN, [3, 8])) == ("Female", "Asian")
    assert label(four) == ("Female", "Indian")
    with pytest.raises(EvenhandError, match="Put '4race' or '7race' in the name"):
        label(four.rename(tmp_path / "model.pt"))


class RunsCode:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_any_other_file_is_refused_and_no_code_in_it_runs(tmp_path):
    with pytest.raises(EvenhandError, match="There is no file"):
        label(tmp_path / SEVEN)
    for content in RunsCode(tmp_path / "ran"), {"fc.bias": torch.zeros(18)}:
        torch.save(content, tmp_path / SEVEN)
        with pytest.raises(EvenhandError, match="something other than the weights"):
            label(tmp_path / SEVEN)
    assert not (tmp_path / "ran").exists()
