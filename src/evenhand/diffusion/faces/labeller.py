"""Labels images, with a face detector and a classifier for each of the profile's attributes."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from PIL import Image

from evenhand.device import pick_device
from evenhand.diffusion.dataset import match_label
from evenhand.diffusion.faces.classifiers import (
    AttributeClassifier,
    load_classifier,
    read_confusions,
)
from evenhand.diffusion.faces.detection import FaceDetector, load_detector
from evenhand.diffusion.images import batches
from evenhand.diffusion.profiles import AttributeCell, Profile
from evenhand.errors import EvenhandError


class _Attribute:
    """Reads one attribute from a classifier. Labels that are none of its values don't count."""

    def __init__(self, name: str, values: Sequence[str], classifier: AttributeClassifier) -> None:
        self.values, self.classifier = values, classifier
        meanings = [
            {match_label(part, values) for part in label.split(",")} for label in classifier.labels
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
        """Return the stored confusion matrix, unless it was counted among other values."""
        if (stored := read_confusions(self.classifier.folder).get(name)) is None:
            return None
        found = [match_label(value, self.values) for value in stored.values]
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
        classifiers: Mapping[str, AttributeClassifier],
        detector: FaceDetector | None,
    ) -> None:
        self._detector = detector
        self._attributes = {
            name: _Attribute(name, values, classifiers[name]) for name, values in attributes.items()
        }
        self._classifiers = list(dict.fromkeys(classifiers[name] for name in attributes))
        names = " and ".join(classifier.name for classifier in self._classifiers)
        seen = f"faces found by {detector.name}" if detector else "whole images"
        self.description = f"{names}, on {seen}"

    def label(self, images: Iterable[Image.Image]) -> list[AttributeCell | None]:
        """Return the cell of each image's most prominent face, or None if it has no face."""
        cells: list[AttributeCell | None] = []
        for batch in batches(images):
            crops = [self._crop(image) for image in batch]
            found = iter(self._classify([crop for crop in crops if crop is not None]))
            cells += [None if crop is None else next(found) for crop in crops]
        return cells

    def confusion(self, attribute: str) -> np.ndarray | None:
        """Return counts by [true, predicted] in the profile's order, if they are known."""
        return self._attributes[attribute].confusion

    def _crop(self, image: Image.Image) -> Image.Image | None:
        if self._detector is None:
            return image
        face = self._detector.find(image)
        return face.crop(image) if face else None

    def _classify(self, crops: Sequence[Image.Image]) -> list[AttributeCell]:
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
    loaded = {name: load_classifier(name, chosen) for name in dict.fromkeys(names.values())}
    return Labeller(profile.attributes, {key: loaded[names[key]] for key in names}, detector)
