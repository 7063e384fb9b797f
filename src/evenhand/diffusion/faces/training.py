"""Train an attribute classifier from FairFace's photos, on a frozen backbone."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evenhand.device import pick_device
from evenhand.diffusion.faces.card import Findings, Trial
from evenhand.diffusion.faces.confusion import write_confusions
from evenhand.diffusion.faces.detectors import Detector, load_detector
from evenhand.diffusion.faces.fitting import FEWEST, Task, cross_validated, fit, hints_for
from evenhand.diffusion.faces.heads import Settings, save_heads
from evenhand.diffusion.faces.photos import Photos, embed_photos
from evenhand.diffusion.images.labels import FOUR_RACES, GENDERS, SEVEN_RACES
from evenhand.diffusion.images.listings import Attributes, Entry, read_entries, readable
from evenhand.diffusion.vision.encoders import ImageEncoder
from evenhand.errors import EvenhandError
from evenhand.report import Report
from evenhand.runs import check_output_folder, replacing_folder, resumable

log = logging.getLogger(__name__)


def train_classifier(
    folders: Sequence[Path],
    out: Path,
    *,
    image_encoder: str,
    face_detector: str | None = None,
    seven_races: bool = False,
    most_photos: int | None = None,
    seed: int = 0,
    device: str | None = None,
    force: bool = False,
) -> tuple[Report, list[Path]]:
    """The cross-validated figures, and the files that could not be read."""
    check_output_folder(out, force)
    attributes = {"gender": GENDERS, "race": SEVEN_RACES if seven_races else FOUR_RACES}
    entries = _labelled(folders, attributes, most_photos, seed)
    _check_enough(entries, attributes)
    detector = _detector(face_detector)
    backbone = str(Path(image_encoder).resolve()) if Path(image_encoder).is_dir() else image_encoder
    encoder = ImageEncoder(backbone, pick_device(device), where="--image-encoder FOLDER")
    aligned_by = detector.name if detector else None
    unreadable: list[Path] = []
    with resumable(out, {"image encoder": backbone, "face detector": aligned_by}, force) as work:
        photos = embed_photos(readable(entries, unreadable), detector, encoder, work)
        _check_enough(photos.entries, attributes)
        log.info("Fitting and cross-validating on %d photos.", len(photos.entries))
        heads, trials = {}, {}
        for name, values in attributes.items():
            task = task_of(name, values, photos, encoder)
            heads[name], trials[name] = fit(task, seed), _trial(task, values, seed)
        findings = Findings(backbone, aligned_by, photos.detected, trials)
        with replacing_folder(out) as staged:
            save_heads(heads, Settings(image_encoder=backbone, attributes=attributes), staged)
            write_confusions({name: trial.confusion() for name, trial in trials.items()}, staged)
            (staged / "README.md").write_text(findings.card(), encoding="utf-8")
    return findings.report(), unreadable


def task_of(name: str, values: Sequence[str], photos: Photos, backbone: ImageEncoder) -> Task:
    """Photos of races that aren't counted still teach gender."""
    rows = np.flatnonzero(photos.labels(name) != "")
    return Task(
        photos.features[rows],
        np.array([values.index(label) for label in photos.labels(name)[rows]]),
        np.array([entry.group for entry in photos.entries])[rows],
        hints_for(name, backbone, photos.features.shape[1]),
    )


def _trial(task: Task, values: Sequence[str], seed: int) -> Trial:
    guessed = np.empty_like(task.truth)
    for held, head in cross_validated(task, seed):
        guessed[held] = head.probabilities(task.features[held]).argmax(axis=1)
    return Trial(values, task.truth, guessed, task.groups)


def _labelled(
    folders: Sequence[Path], attributes: Attributes, most: int | None, seed: int
) -> list[Entry]:
    listed = [entry for folder in folders for entry in read_entries(folder, attributes)]
    entries = [entry for entry in listed if entry.labels]
    if unlabelled := len(listed) - len(entries):
        log.info("Photos left out, since they have no label: %d.", unlabelled)
    if most and most < len(entries):
        chosen = np.random.default_rng(seed).choice(len(entries), most, replace=False)
        return [entries[at] for at in sorted(chosen)]
    return entries


def _check_enough(entries: Sequence[Entry], attributes: Attributes) -> None:
    counts = Counter(label for entry in entries for label in entry.labels.items())
    for name, values in attributes.items():
        for value in values:
            if counts[name, value] < FEWEST:
                raise EvenhandError(
                    f"The {name} '{value}' needs at least {FEWEST} different photos, and has "
                    f"{counts[name, value]}. Add more, with their label in the column '{name}'."
                )


def _detector(name: str | None) -> Detector | None:
    """FairFace's photos come aligned, so training can do without the default detector."""
    if name:
        return None if name.lower() == "none" else load_detector(name)
    try:
        return load_detector("yunet")
    except EvenhandError:
        log.warning(
            "YuNet could not be downloaded, so the photos keep FairFace's own alignment. To crop "
            "them exactly as an audit does, pass --face-detector FILE."
        )
        return None
