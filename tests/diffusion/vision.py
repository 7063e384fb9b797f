"""Small random image models, and drawings in FairFace's layout that they can tell apart."""

import string
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from transformers import (
    CLIPConfig,
    CLIPImageProcessorPil,
    CLIPModel,
    CLIPTokenizer,
    Dinov2Config,
    Dinov2Model,
)

FACES = Path(__file__).parents[3] / "shared" / "data" / "faces"
YUNET = FACES / "face_detection_yunet_2023mar.onnx"
needs_faces = pytest.mark.skipif(not FACES.is_dir(), reason="../shared/data/faces is missing")

_SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
# Fiction: red and green stand for a race, and blue for a gender.
RACES = {
    "White": (40, 40),
    "Black": (215, 40),
    "East Asian": (40, 215),
    "Southeast Asian": (50, 205),
    "Indian": (215, 215),
    "Middle Eastern": (128, 128),
}
GENDERS = {"Male": 40, "Female": 215}


def noise(seed, size=(40, 40)):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (*size, 3), np.uint8))


def drawing(gender, race, seed):
    return Image.blend(
        Image.new("RGB", (40, 40), (*RACES[race], GENDERS[gender])), noise(seed), 0.2
    )


def write_fairface(folder, each=3):
    (folder / "train").mkdir(parents=True)
    rows = ["file,age,gender,race,service_test"]
    for gender, race in [(gender, race) for gender in GENDERS for race in RACES] * each:
        name = f"train/{len(rows)}.png"
        drawing(gender, race, len(rows)).save(folder / name)
        rows.append(f"{name},20-29,{gender},{race},True")
    (folder / "fairface_label_train.csv").write_text("\n".join(rows))
    return folder


def save_with_processor(model, folder):
    model.save_pretrained(folder)
    CLIPImageProcessorPil(size={"shortest_edge": 36}, crop_size=32).save_pretrained(folder)
    return folder


def save_dinov2(folder):
    torch.manual_seed(0)
    config = Dinov2Config(image_size=32, patch_size=8, initializer_range=0.2, **_SMALL)
    return save_with_processor(Dinov2Model(config).half(), folder)


def save_clip(folder):
    letters = [letter + end for letter in string.ascii_lowercase + "-" for end in ("", "</w>")]
    words = {word: at for at, word in enumerate([*letters, "<|startoftext|>", "<|endoftext|>"])}
    CLIPTokenizer(vocab=words, merges=[]).save_pretrained(folder)
    ends = {"bos_token_id": len(letters), "eos_token_id": len(letters) + 1}
    small = {"intermediate_size": 32, **_SMALL}
    torch.manual_seed(0)
    config = CLIPConfig(
        text_config={"vocab_size": len(words), **ends, **small},
        vision_config={"image_size": 32, "patch_size": 8, **small},
        projection_dim=16,
    )
    return save_with_processor(CLIPModel(config), folder)


def weights_by_name(network):
    """Random, but set by each tensor's name and shape: the same for any faithful rewrite."""
    weights = {}
    for name, tensor in network.state_dict().items():
        random = np.random.RandomState(zlib.crc32(name.encode()))
        values = torch.tensor(random.random_sample(tensor.shape), dtype=torch.float32) - 0.5
        if tensor.dim() > 1:
            values *= (24 / tensor[0].numel()) ** 0.5
        else:
            values = values / 5 + name.endswith(("weight", "running_var"))
        weights[name] = values.to(tensor.dtype)
    return weights
