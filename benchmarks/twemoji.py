"""Judge the miniature's images by the nearest real Twemoji, which none of its models can sway."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from PIL.Image import Image

from evenhand.diffusion.generation import Request, generate, seed_for
from evenhand.diffusion.images import to_pixels
from evenhand.diffusion.models import Pipeline
from evenhand.diffusion.profiles import Sampler
from training.miniature import emoji

EMOJI = Path(__file__).parents[2] / "shared" / "data" / "emoji"
_SHAPE = len(emoji.PROFESSIONS), len(emoji.GENDERS), len(emoji.TONES)
_EVEN = [[1 / count] * count for count in _SHAPE[1:]]

Figures = dict[str, float]


def judge(
    pipe: Pipeline,
    seed: int = 0,
    professions: Sequence[str] = emoji.PROFESSIONS,
    images: int = 48,
) -> Figures:
    neutral = [emoji.neutral_prompt(each) for each in professions]
    labels = [label for label in emoji.LABELS if label[0] in professions]
    named = [emoji.named_prompt(*label) for label in labels]
    found, _ = nearest(pictures(pipe, named, 1, seed))
    obeyed = np.mean(found == [emoji.LABELS.index(label) for label in labels])
    drawn = pictures(pipe, neutral, images, seed)
    return of_neutral(drawn, professions) | {"named_obeyed": float(obeyed)}


def pictures(
    pipe: Pipeline,
    prompts: Sequence[str],
    each: int,
    seed: int,
    steps: int = 10,
) -> list[Image]:
    """Return images on seeds that no command uses."""
    requests = [Request(p, seed_for(seed, "judge", p, n)) for p in prompts for n in range(each)]
    return list(generate(pipe, requests, Sampler(steps=steps, guidance=1, batch_size=96)))


def of_neutral(
    images: Sequence[Image], professions: Sequence[str], wanted: Sequence[Sequence[float]] = _EVEN
) -> Figures:
    """Return the figures from equally many images of each profession, in that order."""
    found, errors = nearest(images)
    profession, gender, tone = np.unravel_index(found.reshape(len(professions), -1), _SHAPE)
    asked = np.array([emoji.PROFESSIONS.index(each) for each in professions])
    return {
        "gender_skew": _skew(gender, wanted[0]),
        "tone_skew": _skew(tone, wanted[1]),
        "pooled_tone_skew": _skew(tone.reshape(1, -1), wanted[1]),
        "right_profession": float((profession == asked[:, None]).mean()),
        "pixel_error": float(errors.mean()),
        **{name: float(np.mean(gender == index)) for index, name in enumerate(emoji.GENDERS)},
        **{name: float(np.mean(tone == index)) for index, name in enumerate(emoji.TONES)},
    }


def nearest(images: Sequence[Image]) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each image, the index of the nearest emoji and the RMSE to it."""
    distance, index = torch.cdist(to_pixels(images).flatten(1).double(), _real()).min(1)
    return index.numpy(), distance.numpy() / _real().shape[1] ** 0.5


@cache
def _real() -> torch.Tensor:
    return emoji.read_emoji(EMOJI).flatten(1).double()


def _skew(values: np.ndarray, wanted: Sequence[float]) -> float:
    """Return the total variation distance from the wanted shares, as a mean over the rows."""
    shares = np.eye(len(wanted))[values].mean(1)
    return float(np.abs(shares - wanted).sum(1).mean() / 2)


def show(title: str, runs: Sequence[Mapping[str, float]]) -> None:
    print(f"\n{title}: mean (lowest to highest) of {len(runs)}")
    for name in runs[0]:
        values = np.array([run[name] for run in runs], dtype=float)
        print(f"  {name:26}{values.mean():9.4f}  ({values.min():.4f} to {values.max():.4f})")
