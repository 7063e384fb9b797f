"""Face detectors: YuNet, and the Haar cascade that the pruning paper used."""

from abc import ABC, abstractmethod
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from evenhand.diffusion.faces.alignment import Face
from evenhand.errors import EvenhandError, first_line
from evenhand.hub import download_file

YUNET = "opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"
_CONFIDENCE = 0.7
_SMALLEST_FACE = 32  # pixels; with fewer there is nothing to classify


class Detector(ABC):
    name: str
    _sizes: tuple[int, ...]  # the longer side of each copy that is searched

    def find(self, image: Image.Image) -> Face | None:
        """The picture's subject: the face that is largest and nearest to the middle."""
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


class YuNet(Detector):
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


class Haar(Detector):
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


def load_detector(name: str) -> Detector:
    """`yunet`, `haar`, or the path of YuNet's file."""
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
