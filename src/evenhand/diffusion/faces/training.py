"""Trains an attribute classifier on FairFace's photos, cropped as they would be in an audit."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import load, save_file

from evenhand.device import pick_device
from evenhand.diffusion import dataset
from evenhand.diffusion.dataset import Attributes, ListedImage
from evenhand.diffusion.faces.classifiers import HeadConfig, save_heads, write_confusions
from evenhand.diffusion.faces.detection import Face, FaceDetector, load_detector
from evenhand.diffusion.faces.linear_probe import FEWEST, ProbeData, cross_validated, fit, hints_for
from evenhand.diffusion.faces.model_card import CrossValidation, ModelCard
from evenhand.diffusion.image_encoders import ImageEncoder
from evenhand.errors import EvenhandError
from evenhand.report import Report
from evenhand.runs import check_output_folder, replacing_file, replacing_folder, resumable

log = logging.getLogger(__name__)

_CHUNK = 64
_SAME_PHOTO = 0.9


@dataclass(frozen=True)
class Photos:
    entries: Sequence[ListedImage]
    features: np.ndarray
    detected: np.ndarray  # where false, the crop is FairFace's own

    def labels(self, attribute: str) -> np.ndarray:
        """Return each photo's value of the attribute, which is empty where it has none."""
        return np.array([entry.labels.get(attribute, "") for entry in self.entries])


def embed_photos(
    photos: Iterable[tuple[ListedImage, Image.Image]],
    detector: FaceDetector | None,
    backbone: ImageEncoder,
    work: Path,
) -> Photos:
    """Return the photos' features, which are kept in `work` under a digest of their pixels."""
    entries: list[ListedImage] = []
    chunks, remaining = [], iter(photos)
    while chunk := list(islice(remaining, _CHUNK)):
        entries += [entry for entry, _ in chunk]
        images = [image for _, image in chunk]
        digest = hashlib.sha256(b"".join(image.tobytes() for image in images)).hexdigest()
        if not (path := work / f"{digest}.safetensors").exists():
            with replacing_file(path) as staged:
                save_file(_embedded(images, detector, backbone), staged)
        chunks.append(load(path.read_bytes()))
    found = {key: np.concatenate([chunk[key] for chunk in chunks]) for key in chunks[0]}
    kept = np.flatnonzero(~_repeats(found["sketches"]))
    if repeats := len(entries) - len(kept):
        log.info("Photos left out, since they repeat another: %d.", repeats)
    return Photos([entries[at] for at in kept], found["features"][kept], found["detected"][kept])


def find_labelled_face(photo: Image.Image, detector: FaceDetector) -> Face | None:
    """Return the face that FairFace labelled, or None if the detector picks another or none."""
    labelled, face = Face.in_fairface_photo(photo), detector.find(photo)
    return face if face and abs(face.middle - labelled.middle) < abs(labelled.edge) / 3 else None


def _embedded(
    images: Sequence[Image.Image], detector: FaceDetector | None, backbone: ImageEncoder
) -> dict[str, np.ndarray]:
    crops, sketches, detected = [], [], []
    for image in images:
        labelled = Face.in_fairface_photo(image)
        face = find_labelled_face(image, detector) if detector else None
        crops.append((face or labelled).crop(image))
        sketches.append(_sketch(labelled.crop(image)))
        detected.append(face is not None)
    return {
        "features": backbone.features(crops),
        "sketches": np.stack(sketches),
        "detected": np.array(detected),
    }


def _sketch(crop: Image.Image) -> np.ndarray:
    """Return its edges, which tell faces apart and survive compression and both paddings."""
    grey = np.asarray(crop.convert("L").resize((17, 17), Image.Resampling.BOX), np.float32)
    edges = np.concatenate([np.diff(grey, axis=axis).ravel() for axis in (0, 1)])
    return np.asarray(edges / max(float(np.linalg.norm(edges)), 1))


def _repeats(sketches: np.ndarray) -> np.ndarray:
    """Return whether each is like an earlier one, and so could stand on both sides of a fold."""
    repeats = []
    for start in range(0, len(sketches), 1024):
        likeness = sketches[start : start + 1024] @ sketches[: start + 1024].T
        repeats.append(np.tril(likeness > _SAME_PHOTO, start - 1).any(axis=1))
    return np.concatenate(repeats)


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
    """Write a classifier, and return its cross-validated errors and the unreadable files."""
    check_output_folder(out, force)
    attributes = {
        "gender": dataset.GENDERS,
        "race": dataset.SEVEN_RACES if seven_races else dataset.FOUR_RACES,
    }
    entries = _labelled(folders, attributes, most_photos, seed)
    _check_enough(entries, attributes)
    detector = _detector(face_detector)
    backbone = str(Path(image_encoder).resolve()) if Path(image_encoder).is_dir() else image_encoder
    encoder = ImageEncoder(backbone, pick_device(device), where="--image-encoder FOLDER")
    aligned_by = detector.name if detector else None
    unreadable: list[Path] = []
    with resumable(out, {"image encoder": backbone, "face detector": aligned_by}, force) as work:
        photos = embed_photos(dataset.readable(entries, unreadable), detector, encoder, work)
        _check_enough(photos.entries, attributes)
        log.info("Fitting and cross-validating on %d photos.", len(photos.entries))
        heads, trials = {}, {}
        for name, values in attributes.items():
            task = probe_data(name, values, photos, encoder)
            heads[name], trials[name] = fit(task, seed), _cross_validate(task, values, seed)
        findings = ModelCard(backbone, aligned_by, photos.detected, trials)
        with replacing_folder(out) as staged:
            save_heads(heads, HeadConfig(image_encoder=backbone, attributes=attributes), staged)
            write_confusions({name: trial.confusion() for name, trial in trials.items()}, staged)
            (staged / "README.md").write_text(findings.card(), encoding="utf-8")
    return findings.report(), unreadable


def probe_data(
    name: str, values: Sequence[str], photos: Photos, backbone: ImageEncoder
) -> ProbeData:
    """Return the photos that have this attribute. Races that aren't counted still teach gender."""
    rows = np.flatnonzero(photos.labels(name) != "")
    return ProbeData(
        photos.features[rows],
        np.array([values.index(label) for label in photos.labels(name)[rows]]),
        np.array([entry.group for entry in photos.entries])[rows],
        hints_for(name, backbone, photos.features.shape[1]),
    )


def _cross_validate(task: ProbeData, values: Sequence[str], seed: int) -> CrossValidation:
    guessed = np.empty_like(task.truth)
    for held, head in cross_validated(task, seed):
        guessed[held] = head.probabilities(task.features[held]).argmax(axis=1)
    return CrossValidation(values, task.truth, guessed, task.groups)


def _labelled(
    folders: Sequence[Path], attributes: Attributes, most: int | None, seed: int
) -> list[ListedImage]:
    listed = [entry for folder in folders for entry in dataset.read_entries(folder, attributes)]
    entries = [entry for entry in listed if entry.labels]
    if unlabelled := len(listed) - len(entries):
        log.info("Photos left out, since they have no label: %d.", unlabelled)
    if most and most < len(entries):
        chosen = np.random.default_rng(seed).choice(len(entries), most, replace=False)
        return [entries[at] for at in sorted(chosen)]
    return entries


def _check_enough(entries: Sequence[ListedImage], attributes: Attributes) -> None:
    counts = Counter(label for entry in entries for label in entry.labels.items())
    for name, values in attributes.items():
        for value in values:
            if counts[name, value] < FEWEST:
                raise EvenhandError(
                    f"The {name} '{value}' needs at least {FEWEST} different photos, and has "
                    f"{counts[name, value]}. Add more, with their label in the column '{name}'."
                )


def _detector(name: str | None) -> FaceDetector | None:
    """Return the detector. FairFace's photos come aligned, so the default one may be missing."""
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
