"""Measures quality, and distance from the base's images: the paper's Table 2."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import torch
from PIL.Image import Image

from evenhand.audit import Estimate
from evenhand.audit.guard import mean_of
from evenhand.device import enough_memory
from evenhand.diffusion.evaluation.samples import Picture, Samples, pair, spread
from evenhand.diffusion.image_encoders import ImageEncoder
from evenhand.diffusion.images import read_image
from evenhand.diffusion.inception_v3 import Inception
from evenhand.diffusion.metrics import DINOV2, frechet, kid, ssim
from evenhand.diffusion.profiles import Profile
from evenhand.errors import EvenhandError
from evenhand.progress import progress
from evenhand.report import Amount, Cell, Table

log = logging.getLogger(__name__)

_ENCODED_PIXELS = 224**2
_FEWEST, _MOST_ON_CPU, _MOST = 32, 256, 5000
_MOST_SSIM = 500
_LABELS = {
    "clip_score": "CLIP score",
    "ssim": "SSIM to the base",
    "fid": "FID to the base",
    "kid": "KID to the base",
    "dinov2_frechet": "Fréchet distance on DINOv2",
    "dinov2_kid": "KID on DINOv2",
}


@dataclass
class Quality:
    clip_score: dict[str, Estimate | None]  # by role
    distances: dict[str, Estimate | float | None] = field(default_factory=dict)
    images: dict[str, int] = field(default_factory=dict)  # that each distance used of each model
    not_computed: dict[str, str] = field(default_factory=dict)  # with the reason


def measure_quality(samples: Samples, no_clip: str | None, device: torch.device) -> Quality:
    """Return the CLIP scores and the distances, with the reason for each that is missing."""
    scores = {
        role: mean_of([each.clip_score for each in sample.pictures if each.clip_score is not None])
        for role, sample in samples.items()
    }
    quality = Quality(scores)
    if not all(scores.values()):
        quality.not_computed["clip_score"] = no_clip or "It takes images with known prompts."
    if "base" not in samples:
        return quality
    pairs = [
        (before, after)
        for group in pair(samples["base"], samples["model"])
        for before, after in group
        if before and after and not (before.black or after.black)
    ]
    shown = [[each for each in sample.pictures if not each.black] for sample in samples.values()]
    paired = 2 * len(pairs) > max(map(len, shown))
    sides = list(map(list, zip(*pairs, strict=True))) if paired else shown

    def attempt(
        names: Sequence[str], measure: Callable[[], tuple[int, list[Estimate] | list[float]]]
    ) -> None:
        try:
            with enough_memory("Audit the saved images in place of the models."):
                used, figures = measure()
        except EvenhandError as error:
            quality.distances |= dict.fromkeys(names)
            quality.not_computed |= dict.fromkeys(names, str(error))
        else:
            quality.distances |= dict(zip(names, figures, strict=True))
            quality.images |= dict.fromkeys(names, used)

    named = samples["model"].profile.image_encoder
    attempt(["ssim"], lambda: _ssim(pairs))
    attempt(["fid", "kid"], lambda: _distances(Inception(device), sides, paired))
    attempt(
        ["dinov2_frechet", "dinov2_kid"], lambda: _distances(_dinov2(named, device), sides, paired)
    )
    return quality


def fetch_encoders(profile: Profile) -> None:
    """Download the encoders before any drawing, so that a missing one shows at once."""
    cpu = torch.device("cpu")
    loaders = {"FID": Inception, "distance on DINOv2": partial(_dinov2, profile.image_encoder)}
    for measure, load in loaders.items():
        try:
            load(cpu)  # type: ignore[operator]
        except EvenhandError as error:
            log.warning("The report will have no %s. %s", measure, error)


def _dinov2(named: str, device: torch.device) -> ImageEncoder:
    """Return the profile's encoder if it is a DINOv2, so that a folder can stand in for the hub."""
    return ImageEncoder(named if "dinov2" in Path(named).name.lower() else DINOV2, device)


def _ssim(pairs: Sequence[tuple[Picture, Picture]]) -> tuple[int, list[Estimate]]:
    chosen = spread(pairs, _MOST_SSIM)
    if mean := mean_of([ssim(read_image(a.path), read_image(b.path)) for a, b in chosen]):
        return len(chosen), [mean]
    raise EvenhandError("It takes images of the same seeds or file names.")


def _distances(
    encoder: Inception | ImageEncoder, sides: Sequence[Sequence[Picture]], paired: bool
) -> tuple[int, list[float]]:
    if (count := min(map(len, sides))) < 2:
        raise EvenhandError("It takes two images of each model.")
    if encoder.device.type == "cpu":  # enlarging small images mustn't cost more than drawing them
        width, height = read_image(sides[0][0].path).size
        count = min(count, max(_FEWEST, count * width * height // _ENCODED_PIXELS), _MOST_ON_CPU)
    count = min(count, _MOST)
    with progress("Measuring distances", 2 * count) as advance:

        def read(picture: Picture) -> Image:
            advance(1)
            return read_image(picture.path)

        x, y = (encoder.features(map(read, spread(side, count))) for side in sides)
    return count, [frechet(x, y), kid(x, y, paired=paired)]


def quality_table(quality: Quality) -> Table:
    def shown(name: str, figure: Estimate | float | None) -> Cell:
        if isinstance(figure, Estimate):
            return Amount(figure.value, figure.low, figure.high)
        return "not computed" if name in quality.not_computed else figure

    scores = [shown("clip_score", each) for each in quality.clip_score.values()]
    rows: list[list[Cell]] = [[_LABELS["clip_score"], *scores]]
    for name, figure in quality.distances.items():
        used = f", {quality.images[name]:,} images" if name in quality.images else ""
        rows.append([_LABELS[name] + used, None, shown(name, figure)])
    note = (
        "A fairer model differs from its base on purpose, so distance is no fault in itself. FID "
        "and the Fréchet distance grow as images get fewer; KID does not."
    )
    columns = ["Measure", *map(str.capitalize, quality.clip_score)]
    return Table("Quality", columns, rows, note * bool(quality.distances))


def reasons_table(quality: Quality) -> Table:
    names: dict[str, list[str]] = {}
    for name, reason in quality.not_computed.items():
        names.setdefault(reason, []).append(_LABELS[name])
    rows = [[", ".join(labels), reason] for reason, labels in names.items()]
    return Table("Not computed", ["Measure", "Why"], rows, detail=True)
