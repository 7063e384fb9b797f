"""Labelled photos as a backbone sees them, cropped as they would be in an audit."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import load, save_file

from evenhand.diffusion.faces.alignment import Face
from evenhand.diffusion.faces.detectors import Detector
from evenhand.diffusion.images.listings import Entry
from evenhand.diffusion.vision.encoders import ImageEncoder
from evenhand.runs import replacing_file

log = logging.getLogger(__name__)

_CHUNK = 64
_SAME_PHOTO = 0.9


@dataclass(frozen=True)
class Photos:
    entries: Sequence[Entry]
    features: np.ndarray
    detected: np.ndarray  # where false, the crop is FairFace's own

    def labels(self, attribute: str) -> np.ndarray:
        """Empty where a photo has no value of it."""
        return np.array([entry.labels.get(attribute, "") for entry in self.entries])


def embed_photos(
    photos: Iterable[tuple[Entry, Image.Image]],
    detector: Detector | None,
    backbone: ImageEncoder,
    work: Path,
) -> Photos:
    """What is done is kept in `work`, under a digest of the photos' pixels."""
    entries: list[Entry] = []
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


def find_labelled_face(photo: Image.Image, detector: Detector) -> Face | None:
    """None also if the detector picks a bystander."""
    labelled, face = Face.in_fairface_photo(photo), detector.find(photo)
    return face if face and abs(face.middle - labelled.middle) < abs(labelled.edge) / 3 else None


def _embedded(
    images: Sequence[Image.Image], detector: Detector | None, backbone: ImageEncoder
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
    """Its edges, which tell faces apart and survive compression and FairFace's two paddings."""
    grey = np.asarray(crop.convert("L").resize((17, 17), Image.Resampling.BOX), np.float32)
    edges = np.concatenate([np.diff(grey, axis=axis).ravel() for axis in (0, 1)])
    return np.asarray(edges / max(float(np.linalg.norm(edges)), 1))


def _repeats(sketches: np.ndarray) -> np.ndarray:
    """Whether each is like an earlier one, and so could stand on both sides of a fold."""
    repeats = []
    for start in range(0, len(sketches), 1024):
        likeness = sketches[start : start + 1024] @ sketches[: start + 1024].T
        repeats.append(np.tril(likeness > _SAME_PHOTO, start - 1).any(axis=1))
    return np.concatenate(repeats)
