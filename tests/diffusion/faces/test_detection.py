import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants
from PIL import Image

from evenhand import EvenhandError
from evenhand.diffusion.faces.detection import Face, load_detector
from evenhand.diffusion.images import read_image
from tests.diffusion.vision import FACES, YUNET, needs_faces, noise


@pytest.fixture(scope="module")
def photo():
    return read_image(FACES / "pad125" / "images" / "V1_Black_Female_20s.jpg")


def test_a_crop_is_exact_to_the_pixel_also_when_turned():
    image = noise(0, (300, 400))
    region = image.crop((100, 50, 324, 274))
    assert np.array_equal(Face(212 + 162j, 224).crop(image), region)
    assert np.array_equal(Face(212 + 162j, 224j).crop(image), np.rot90(region))


@needs_faces
@pytest.mark.parametrize("name", [str(YUNET), "haar"])
def test_a_detector_crops_as_fairface_does(name, photo):
    face, own = load_detector(name).find(photo), Face.in_fairface_photo(photo)
    assert own == Face(224 + 224j, 192)
    assert abs(face.middle - own.middle) < 30
    assert abs(face.edge - own.edge) < 30


@needs_faces
def test_yunet_follows_a_face_that_is_tilted_or_fills_a_large_picture(photo):
    yunet = load_detector(str(YUNET))
    upright = yunet.find(photo).edge
    assert np.angle(yunet.find(photo.rotate(-20)).edge / upright, deg=True) == pytest.approx(
        20, abs=6
    )
    close_up = photo.crop((112, 112, 336, 336)).resize((1120, 1120))
    assert abs(yunet.find(close_up).edge / upright) == pytest.approx(5, rel=0.15)


@needs_faces
def test_the_largest_face_counts_and_a_tiny_one_does_not(photo):
    yunet, scene = load_detector(str(YUNET)), Image.new("RGB", (700, 448), "grey")
    scene.paste(photo.resize((60, 60)), (640, 0))
    assert yunet.find(scene) is None
    scene.paste(photo.resize((200, 200)), (448, 120))
    assert yunet.find(scene).middle.real > 448
    scene.paste(photo)
    assert yunet.find(scene).middle.real < 448


@pytest.mark.parametrize("name", [pytest.param(str(YUNET), marks=needs_faces), "haar"])
@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (64, 64), (333, 517)])
def test_a_blank_picture_of_any_size_has_no_face(name, size):
    assert load_detector(name).find(Image.new("RGB", size)) is None


@needs_faces
def test_yunet_is_taken_from_the_repository_that_the_docs_name(photo, tmp_path, monkeypatch):
    """Through the hub's own client, offline, from a cache that holds only that repository."""
    page = (Path(__file__).parents[3] / "docs" / "diffusion" / "faces.md").read_text("utf-8")
    owner, name = re.search(r"from the hub's `(.+?)/(.+?)`", page).groups()
    cached, commit = tmp_path / f"models--{owner}--{name}", "0" * 40
    for folder in "refs", f"snapshots/{commit}":
        (cached / folder).mkdir(parents=True)
    (cached / "refs" / "main").write_text(commit)
    shutil.copy(YUNET, cached / "snapshots" / commit)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert abs(load_detector("yunet").find(photo).middle - (224 + 224j)) < 30


def test_without_yunet_the_message_gives_both_ways_out(refusing_hub):
    with pytest.raises(EvenhandError, match=r"refuses.*--face-detector FILE.*--face-detector haar"):
        load_detector("yunet")


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs"])
def test_a_wrong_file_or_name_is_refused(tmp_path, content):
    (tmp_path / "a.onnx").write_bytes(content)
    with pytest.raises(EvenhandError, match="is not the YuNet face detector"):
        load_detector(str(tmp_path / "a.onnx"))
    with pytest.raises(EvenhandError, match="no face detector 'mtcnn'"):
        load_detector("mtcnn")
