"""Finds a face with YuNet or the paper's Haar cascade, and crops it as FairFace's photos are.

A crop is upright, with padding 0.25, at 224 px. Points are complex numbers, x + iy, so that one
product both scales and turns them.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from evenhand.errors import EvenhandError, first_line
from evenhand.hub import download_file

CROP_SIZE = 224
# Medians over FairFace's own crops, from their middle, in shares of their side: YuNet's eyes, nose
# and corners of the mouth, and the middle and side of the Haar cascade's box.
_LANDMARKS = np.array([-0.175 - 0.2j, 0.175 - 0.2j, 0.015j, -0.145 + 0.19j, 0.145 + 0.19j])
_BOX_MIDDLE, _BOX_SIDE = -0.083j, 0.98

YUNET = "opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"
_CONFIDENCE = 0.7
_SMALLEST_FACE = 32  # pixels; with fewer there is nothing to classify


@dataclass(frozen=True)
class Face:
    """A face is given by the square to crop."""

    middle: complex
    edge: complex  # from its top left corner to its top right

    @classmethod
    def from_landmarks(cls, points: np.ndarray) -> "Face":
        """Return the square in which the points lie closest to their usual places."""
        found, usual = points - points.mean(), _LANDMARKS - _LANDMARKS.mean()
        edge = np.vdot(found, found) / np.vdot(found, usual)
        return cls(complex(points.mean() - edge * _LANDMARKS.mean()), complex(edge))

    @classmethod
    def from_box(cls, left: float, top: float, side: float) -> "Face":
        edge = side / _BOX_SIDE
        return cls(complex(left + side / 2, top + side / 2) - edge * _BOX_MIDDLE, edge)

    @classmethod
    def in_fairface_photo(cls, photo: Image.Image) -> "Face":
        """Return the labelled face. Its padding is 0.25 at 224 px, and 1.25 at 448 px."""
        share = (1 + 2 * 0.25) / (1 + 2 * 1.25) if photo.size == (448, 448) else 1
        return cls(complex(*photo.size) / 2, min(photo.size) * share)

    def scaled(self, factor: float) -> "Face":
        return Face(self.middle * factor, self.edge * factor)

    def crop(self, image: Image.Image) -> Image.Image:
        side = max(CROP_SIZE, round(abs(self.edge)))  # warping can't shrink without aliasing
        step = self.edge / side
        half_pixel = 0.5 + 0.5j
        first = self.middle - self.edge * (0.5 + 0.5j) + step * half_pixel - half_pixel
        warp = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
        upright = cv2.warpAffine(
            np.asarray(image),
            warp,
            (side, side),
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return Image.fromarray(upright).resize((CROP_SIZE, CROP_SIZE), Image.Resampling.BICUBIC)


class FaceDetector(ABC):
    name: str
    _sizes: tuple[int, ...]  # the longer side of each copy that is searched

    def find(self, image: Image.Image) -> Face | None:
        """Return the picture's subject: the face that is largest and nearest to the middle."""
        longer = max(image.size)
        faces = []
        for size in sorted({min(size, longer) for size in self._sizes}, reverse=True):
            copy = image.copy()
            copy.thumbnail((size, size), Image.Resampling.BILINEAR)
            faces += [face.scaled(longer / size) for face in self._faces(np.asarray(copy))]

        def prominence(face: Face) -> float:
            return abs(face.edge) * (1 - abs(face.middle - complex(*image.size) / 2) / longer)

        large = [face for face in faces if abs(face.edge) >= _SMALLEST_FACE]
        return max(large, key=prominence, default=None)

    @abstractmethod
    def _faces(self, rgb: np.ndarray) -> list[Face]: ...


class YuNet(FaceDetector):
    name = "YuNet"
    _sizes = (640, 256)  # it was trained on faces of up to 300 px, and portraits have larger ones

    def __init__(self, path: Path) -> None:
        try:
            # From memory, because OpenCV can't open every Unicode path on Windows.
            model, config = np.fromfile(path, np.uint8), np.empty(0, np.uint8)
            self._network = cv2.FaceDetectorYN.create("onnx", model, config, (64, 64), _CONFIDENCE)
            self._faces(np.zeros((64, 64, 3), np.uint8))
        except cv2.error:
            raise EvenhandError(
                f"{path} is not the YuNet face detector. Download {YUNET[1]} from the hub's "
                f"repository {YUNET[0]}."
            ) from None

    def _faces(self, rgb: np.ndarray) -> list[Face]:
        # On a narrower image, OpenCV's network reads stray memory and finds faces in it.
        rgb = np.pad(rgb, [*((0, max(0, 64 - side)) for side in rgb.shape[:2]), (0, 0)])
        self._network.setInputSize((rgb.shape[1], rgb.shape[0]))
        _, rows = self._network.detect(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
        if rows is None:
            return []
        return [Face.from_landmarks(row[4:14:2] + 1j * row[5:14:2]) for row in rows]


class Haar(FaceDetector):
    name = "the Haar cascade"
    _sizes = (512,)

    def __init__(self) -> None:
        path = Path(cv2.__file__).parent / "data" / "haarcascade_frontalface_default.xml"
        text = cv2.FileStorage(path.read_text("utf-8"), cv2.FILE_STORAGE_MEMORY)
        self._cascade = cv2.CascadeClassifier()
        self._cascade.read(text.getFirstTopLevelNode())

    def _faces(self, rgb: np.ndarray) -> list[Face]:
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        boxes = self._cascade.detectMultiScale(grey, 1.1, minNeighbors=5, minSize=(30, 30))
        return [Face.from_box(left, top, side) for left, top, side, _ in boxes]


def load_detector(name: str) -> FaceDetector:
    """Return the detector for `yunet`, `haar`, or the path of YuNet's file."""
    if name.lower() == "haar":
        return Haar()
    if name.lower() != "yunet":
        if not Path(name).is_file():
            raise EvenhandError(
                f"There is no face detector '{name}'. Choose yunet or haar, or give YuNet's file."
            )
        return YuNet(Path(name))
    try:
        return YuNet(download_file(*YUNET))
    except OSError as error:
        cause = first_line(error)
        raise EvenhandError(
            f"The face detector YuNet could not be downloaded ({cause}) Get {YUNET[1]} from the "
            f"hub's repository {YUNET[0]} or from OpenCV Zoo, and pass --face-detector FILE. Or "
            "pass --face-detector haar, which needs no download but misses many more faces, and "
            "Black people's most of all."
        ) from error
