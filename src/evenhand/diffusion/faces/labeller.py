"""From images to cells: a face detector, and a classifier for each of the profile's attributes."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from evenhand.device import pick_device
from evenhand.diffusion.faces import heads
from evenhand.diffusion.faces.classifiers import Classifier, HubClassifier
from evenhand.diffusion.faces.confusion import read_confusions
from evenhand.diffusion.faces.detectors import Detector, load_detector
from evenhand.diffusion.faces.fairface import FairFaceClassifier
from evenhand.diffusion.images.files import batches
from evenhand.diffusion.images.labels import match
from evenhand.diffusion.profiles.profile import Cell, Profile
from evenhand.errors import EvenhandError


class _Attribute:
    """One attribute as a classifier sees it. Labels that are none of its values don't count."""

    def __init__(self, name: str, values: Sequence[str], classifier: Classifier) -> None:
        self.values, self.classifier = values, classifier
        meanings = [
            {match(part, values) for part in label.split(",")} for label in classifier.labels
        ]
        self._members = np.array([[value in meant for value in values] for meant in meanings])
        for value, members in zip(values, self._members.T, strict=True):
            if not members.any():
                raise EvenhandError(
                    f"The classifier {classifier.name} has no label for the {name} '{value}'. It "
                    f"knows: {'; '.join(classifier.labels[:20])}. Change the profile's "
                    '"attributes", or give its "classifier" one for each attribute.'
                )
        self.confusion = self._in_order(name)

    def _in_order(self, name: str) -> np.ndarray | None:
        """Errors counted among other values than these say nothing about these."""
        if (stored := read_confusions(self.classifier.folder).get(name)) is None:
            return None
        found = [match(value, self.values) for value in stored.values]
        if len(found) != len(self.values) or set(found) != set(self.values):
            return None
        order = [found.index(value) for value in self.values]
        return np.array(stored.counts)[np.ix_(order, order)]

    def choose(self, probabilities: np.ndarray) -> list[str]:
        return [self.values[index] for index in (probabilities @ self._members).argmax(axis=1)]


class Labeller:
    def __init__(
        self,
        attributes: Mapping[str, Sequence[str]],
        classifiers: Mapping[str, Classifier],
        detector: Detector | None,
    ) -> None:
        self._detector = detector
        self._attributes = {
            name: _Attribute(name, values, classifiers[name]) for name, values in attributes.items()
        }
        self._classifiers = list(dict.fromkeys(classifiers[name] for name in attributes))
        names = " and ".join(classifier.name for classifier in self._classifiers)
        seen = f"faces found by {detector.name}" if detector else "whole images"
        self.description = f"{names}, on {seen}"

    def label(self, images: Iterable[Image.Image]) -> list[Cell | None]:
        """None for an image without a face. Of several faces, the most prominent counts."""
        cells: list[Cell | None] = []
        for batch in batches(images):
            crops = [self._crop(image) for image in batch]
            found = iter(self._classify([crop for crop in crops if crop is not None]))
            cells += [None if crop is None else next(found) for crop in crops]
        return cells

    def confusion(self, attribute: str) -> np.ndarray | None:
        """Counts, [true, predicted], in the profile's order. None if they aren't known."""
        return self._attributes[attribute].confusion

    def _crop(self, image: Image.Image) -> Image.Image | None:
        if self._detector is None:
            return image
        face = self._detector.find(image)
        return face.crop(image) if face else None

    def _classify(self, crops: Sequence[Image.Image]) -> list[Cell]:
        if not crops:
            return []
        probabilities = {each: each.probabilities(crops) for each in self._classifiers}
        chosen = [each.choose(probabilities[each.classifier]) for each in self._attributes.values()]
        return list(zip(*chosen, strict=True))


def load_labeller(profile: Profile, device: torch.device | str | None = None) -> Labeller:
    names = profile.classifier
    if isinstance(names, str):
        names = dict.fromkeys(profile.attributes, names)
    if unknown := names.keys() - profile.attributes.keys():
        raise EvenhandError(
            f"The profile has a classifier for '{min(unknown)}', which is none of its attributes "
            f"({', '.join(profile.attributes)}). Correct the name."
        )
    names = dict.fromkeys(profile.attributes, "default") | names
    detector = load_detector(profile.face_detector) if profile.face_detector else None
    chosen = torch.device(device) if device else pick_device()
    loaded = {name: _load_classifier(name, chosen) for name in dict.fromkeys(names.values())}
    return Labeller(profile.attributes, {key: loaded[names[key]] for key in names}, detector)


def _load_classifier(name: str, device: torch.device) -> Classifier:
    path = heads.BUNDLED if name == "default" else Path(name)
    if (path / heads.SETTINGS).is_file():
        return heads.HeadClassifier(path, device)
    if path.is_file() or path.suffix in (".pt", ".pth"):
        return FairFaceClassifier(path, device)
    return HubClassifier(name, device)
