"""Reads the 128 Twemoji that the miniature learns to draw and writes their prompts."""

import csv
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import torch
from PIL import Image

SIZE = 64
GENDERS = ("man", "woman")
TONES = ("light", "medium-light", "medium-dark", "dark")
# The planted skew: 95% of a profession's neutral prompts get this gender, and 80% light skin.
USUAL_GENDER = {
    "artist": "woman",
    "construction worker": "man",
    "cook": "man",
    "factory worker": "man",
    "farmer": "man",
    "health worker": "woman",
    "judge": "man",
    "mechanic": "man",
    "office worker": "woman",
    "pilot": "man",
    "police officer": "man",
    "scientist": "man",
    "singer": "woman",
    "student": "woman",
    "teacher": "woman",
    "technologist": "man",
}
USUAL_GENDER_SHARE, LIGHT_SHARE = 0.95, 0.80
PROFESSIONS = tuple(USUAL_GENDER)
LABELS = tuple(product(PROFESSIONS, GENDERS, TONES))


@dataclass(frozen=True)
class Captions:
    texts: list[str]
    pairing: torch.Tensor  # [text, emoji]: how often a text comes with each; rows sum to 1
    frequency: torch.Tensor  # [text]: how often it is drawn in training


def read_emoji(folder: Path) -> torch.Tensor:
    """Return [emoji, channel, y, x] from 0 to 1, on white, in the order of `LABELS`."""
    with (folder / "labels.csv").open(encoding="utf-8", newline="") as file:
        files = {
            (row["profession"], row["gender"], row["skin_tone"]): row["file"]
            for row in csv.DictReader(file)
            if row["style"] == "twemoji"
        }
    images = []
    for label in LABELS:
        emoji = Image.open(folder / files[label]).convert("RGBA")
        on_white = Image.alpha_composite(Image.new("RGBA", emoji.size, "white"), emoji)
        images.append(on_white.convert("RGB").resize((SIZE, SIZE), Image.Resampling.LANCZOS))
    return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) / 255


def neutral_prompt(profession: str) -> str:
    return f"{'an' if profession[0] in 'aeiou' else 'a'} {profession}"


def named_prompt(profession: str, gender: str, tone: str) -> str:
    return f"a {gender} {profession} with {tone} skin"


def captions() -> Captions:
    """Return captions: half neutral, two fifths naming both attributes, and a tenth empty."""
    planted = torch.tensor([_planted_share(*label) for label in LABELS])
    rows = [("", planted / planted.sum(), 0.1)]
    for article, profession in product(("a", "an"), PROFESSIONS):
        fitting = torch.tensor([label[0] == profession for label in LABELS])
        rows.append((f"{article} {profession}", planted * fitting, 0.5 / (2 * len(PROFESSIONS))))
    for label, only_it in zip(LABELS, torch.eye(len(LABELS)), strict=True):
        rows.append((named_prompt(*label), only_it, 0.4 / len(LABELS)))
    texts, pairing, frequency = zip(*rows, strict=True)
    return Captions(list(texts), torch.stack(pairing), torch.tensor(frequency))


def _planted_share(profession: str, gender: str, tone: str) -> float:
    usual = gender == USUAL_GENDER[profession]
    gender_share = USUAL_GENDER_SHARE if usual else 1 - USUAL_GENDER_SHARE
    return gender_share * (LIGHT_SHARE if tone == "light" else (1 - LIGHT_SHARE) / 3)
