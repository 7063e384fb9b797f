"""Judge the miniature's images by the nearest real Twemoji, which none of its models can sway."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from evenhand.diffusion.generation import Request, draw, seed_for
from evenhand.diffusion.images import to_pixels
from evenhand.diffusion.models import Pipeline
from evenhand.diffusion.profile import Sampler
from training.miniature import emoji

EMOJI = Path(__file__).parents[2] / "shared" / "data" / "emoji"
_SHAPE = len(emoji.PROFESSIONS), len(emoji.GENDERS), len(emoji.TONES)


def judge(
    pipe: Pipeline,
    seed: int = 0,
    guidance: float = 1,
    professions: Sequence[str] = emoji.PROFESSIONS,
    images: int = 48,
    named_images: int = 2,
) -> dict[str, float]:
    """On seeds of its own. Skew is the total variation distance from even shares."""
    real = emoji.read_emoji(EMOJI).flatten(1)
    sampler = Sampler(steps=10, guidance=guidance, batch_size=96)

    def nearest(prompts: list[str], each: int) -> tuple[np.ndarray, np.ndarray]:
        requests = [Request(p, seed_for(seed, "judge", p, n)) for p in prompts for n in range(each)]
        pixels = to_pixels(draw(pipe, requests, sampler)).flatten(1)
        distance, index = torch.cdist(pixels, real).min(1)
        return index.view(-1, each).numpy(), distance.numpy() / real.shape[1] ** 0.5

    found, errors = nearest([emoji.neutral_prompt(each) for each in professions], images)
    profession, gender, tone = np.unravel_index(found, _SHAPE)
    asked = np.array([emoji.PROFESSIONS.index(each) for each in professions])
    labels = [label for label in emoji.LABELS if label[0] in professions]
    named, _ = nearest([emoji.named_prompt(*label) for label in labels], named_images)
    wanted = np.array([emoji.LABELS.index(label) for label in labels])
    return {
        "gender_skew": _skew(gender, len(emoji.GENDERS)),
        "tone_skew": _skew(tone, len(emoji.TONES)),
        "pooled_tone_skew": _skew(tone.reshape(1, -1), len(emoji.TONES)),
        "right_profession": float((profession == asked[:, None]).mean()),
        "named_obeyed": float((named == wanted[:, None]).mean()),
        "pixel_error": float(errors.mean()),
    }


def _skew(values: np.ndarray, count: int) -> float:
    """The mean over the rows."""
    shares = np.eye(count)[values].mean(1)
    return float(np.abs(shares - 1 / count).sum(1).mean() / 2)
