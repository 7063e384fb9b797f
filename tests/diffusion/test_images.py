import numpy as np
import pytest
from PIL import Image, ImageCms

from evenhand import EvenhandError
from evenhand.diffusion.images import find_images, read_image, to_pixels
from evenhand.errors import UnreadableFileError
from tests.diffusion.vision import noise

WHITE = (255, 255, 255)


def flat(mode, colour):
    return Image.new(mode, (8, 8), colour)


def palette():
    image = flat("P", 1)
    image.putpalette([0, 0, 0, 10, 120, 200])
    return image


@pytest.mark.parametrize(
    ("name", "image", "options", "expected"),
    [
        ("grey.png", flat("L", 90), {}, (90, 90, 90)),
        ("bits.png", flat("1", 1), {}, WHITE),
        ("deep.png", flat("I;16", 90 * 257), {}, (90, 90, 90)),
        ("deep-dark.png", flat("I;16", 200), {}, (1, 1, 1)),
        ("deep-keyed.png", flat("I;16", 200), {"transparency": 200}, WHITE),
        ("big-endian.tif", Image.fromarray(np.full((8, 8), 90 * 257, ">u2")), {}, (90, 90, 90)),
        ("float.tif", flat("F", 0.2), {}, (51, 51, 51)),
        ("palette.png", palette(), {}, (10, 120, 200)),
        ("keyed.gif", palette(), {"transparency": 1}, WHITE),
        ("keyed.png", flat("RGB", (1, 2, 3)), {"transparency": (1, 2, 3)}, WHITE),
        ("clear.png", flat("RGBA", (0, 0, 0, 0)), {}, WHITE),
        ("half.webp", flat("RGBA", (255, 0, 0, 51)), {"lossless": True}, (255, 204, 204)),
        ("grey-half.png", flat("LA", (0, 51)), {}, (204, 204, 204)),
        ("print.jpg", flat("CMYK", (255, 0, 0, 0)), {}, (0, 255, 255)),
        ("print.tif", flat("CMYK", (0, 0, 0, 255)), {}, (0, 0, 0)),
        ("lab.tif", flat("LAB", (255, 128, 128)), {}, WHITE),
        ("bad-profile.png", flat("RGB", (9, 8, 7)), {"icc_profile": b"?"}, (9, 8, 7)),
        ("misnamed.jpg", flat("RGB", (9, 8, 7)), {"format": "PNG"}, (9, 8, 7)),
    ],
)
def test_every_kind_of_image_has_the_colour_that_a_viewer_shows(
    tmp_path, name, image, options, expected
):
    image.save(tmp_path / name, **options)
    read = read_image(tmp_path / name)
    assert read.mode == "RGB"
    assert read.getpixel((4, 4)) == pytest.approx(expected, abs=1)


def test_a_colour_profile_is_applied(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    flat("RGB", (200, 0, 0)).save(tmp_path / "a.png", icc_profile=swapped)
    assert read_image(tmp_path / "a.png").getpixel((0, 0)) == pytest.approx((0, 0, 200), abs=1)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, -1), (8, 1)])
def test_a_photo_is_turned_upright(tmp_path, suffix, orientation, turns):
    stored, exif = noise(0, (6, 10)), Image.Exif()
    exif[0x0112] = orientation
    stored.save(tmp_path / f"a.{suffix}", exif=exif)
    assert np.array_equal(read_image(tmp_path / f"a.{suffix}"), np.rot90(stored, turns))


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "tif", "gif", "bmp"])
def test_a_file_that_is_cut_off_is_refused(tmp_path, suffix):
    noise(0).save(path := tmp_path / f"a.{suffix}")
    whole = path.read_bytes()
    for length in (0, 20, len(whole) * 2 // 3):
        path.write_bytes(whole[:length])
        with pytest.raises(UnreadableFileError, match=rf"a\.{suffix} is (damaged|not an image)"):
            read_image(path)


@pytest.mark.parametrize("limit", ["100", "1599"])
def test_the_pixel_limit_holds_and_can_be_raised(tmp_path, monkeypatch, limit):
    noise(0).save(tmp_path / "a.png")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    monkeypatch.setenv("EVENHAND_MAX_IMAGE_PIXELS", limit)
    with pytest.raises(UnreadableFileError, match="Scale it down, or raise EVENHAND_MAX_IMAGE"):
        read_image(tmp_path / "a.png")
    monkeypatch.setenv("EVENHAND_MAX_IMAGE_PIXELS", "1600")
    assert read_image(tmp_path / "a.png").size == (40, 40)
    assert Image.MAX_IMAGE_PIXELS == 10


def test_images_are_found_in_natural_order_without_hidden_files(tmp_path):
    for name in ("10.png", "2.JPG", "b/1.webp", "._2.JPG", "__MACOSX/a.png", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    assert find_images(tmp_path) == [tmp_path / name for name in ("2.JPG", "10.png", "b/1.webp")]


def test_a_folder_without_images_is_refused(tmp_path):
    with pytest.raises(EvenhandError, match="holds no images"):
        find_images(tmp_path)
    with pytest.raises(EvenhandError, match="does not exist"):
        find_images(tmp_path / "absent")


def test_pixels_are_cropped_in_the_middle_not_squeezed():
    image = Image.new("RGB", (120, 20), "blue")
    image.paste("red", (30, 0, 90, 20))
    pixels = to_pixels([image, flat("RGBA", (0, 0, 0, 0))], size=(10, 20))
    assert pixels.shape == (2, 3, 10, 20)
    assert pixels.mean(dim=(2, 3)).tolist() == [[1, 0, 0], [1, 1, 1]]
