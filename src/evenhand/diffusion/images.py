"""Reads image files as a viewer shows them, and turns them into tensors."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError, features

from evenhand.errors import EvenhandError, UnreadableFileError
from evenhand.limits import IMAGE_PIXELS

SUFFIXES = ".png .jpg .jpeg .jfif .webp .avif .bmp .gif .tif .tiff .heic".split()
# Some builds of Pillow lack AVIF, and fail when asked to try it.
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", *["AVIF"] * bool(features.check("avif")))


def find_images(folder: Path) -> list[Path]:
    """Return the images in and below the folder, 2.png before 10.png, without hidden files."""
    return images_among(files_in(folder), folder)


def images_among(files: Iterable[Path], folder: Path) -> list[Path]:
    paths = [path for path in files if path.suffix.lower() in SUFFIXES]
    if not paths:
        raise EvenhandError(f"{folder} holds no images. Give a folder of PNG, JPEG or WebP files.")
    return paths


def files_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        fault = "is a file" if folder.exists() else "does not exist"
        raise EvenhandError(f"{folder} {fault}. Give a folder of images.")
    return list(_walk(folder, frozenset()))


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # a link that leads in a circle
        return
    try:
        paths = sorted(folder.iterdir(), key=_natural_order)
    except OSError as error:
        raise EvenhandError(
            f"{folder} can't be read: {error.strerror}. Check its permissions."
        ) from None
    for path in paths:
        if not path.name.startswith((".", "__MACOSX")):
            yield from _walk(path, above | {real}) if path.is_dir() else [path]


def _natural_order(path: Path) -> tuple[str, str]:
    return re.sub(r"\d+", lambda number: number[0].zfill(24), path.name.lower()), path.name


def read_image(path: Path) -> Image.Image:
    """Return the image upright, in sRGB and on white. Of an animation, it is the first frame."""
    try:
        with _own_pixel_limit(), Image.open(path, formats=_FORMATS) as image:
            IMAGE_PIXELS.check(image.width * image.height, path)
            image.load()
            return as_rgb(ImageOps.exif_transpose(image))
    except Image.DecompressionBombError:
        raise IMAGE_PIXELS.refusal(path) from None
    except UnidentifiedImageError:
        cause = "is not an image in a known format. Save it as PNG or JPEG"
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        reason = getattr(error, "strerror", None)
        cause = f"can't be opened: {reason}" if reason else "is damaged or cut off. Copy it again"
    raise UnreadableFileError(f"{path} {cause}.")


def read_texts(path: Path) -> dict[str, str]:
    """Return a readable image's text chunks. A comment in its EXIF data counts as "parameters"."""
    with _own_pixel_limit(), Image.open(path, formats=_FORMATS) as image:
        texts = dict(getattr(image, "text", {}))
        comment = None
        with suppress(OSError, SyntaxError, ValueError, TypeError):  # viewers ignore faulty EXIF
            comment = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.UserComment)
    if isinstance(comment, bytes):
        encoding = "utf-16-be" if comment.startswith(b"UNICODE") else "utf-8"
        texts.setdefault("parameters", comment[8:].decode(encoding, errors="replace"))
    return texts


@contextmanager
def _own_pixel_limit() -> Iterator[None]:
    """Put our limit in place of Pillow's, which would hold even after ours was raised."""
    before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, IMAGE_PIXELS.value
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        Image.MAX_IMAGE_PIXELS = before


def as_image(drawn: object) -> Image.Image:
    """Return what a model drew in RGB: an image, or an array or tensor as diffusers gives them."""
    if isinstance(drawn, torch.Tensor) and drawn.ndim == 3:
        pixels = drawn.detach().cpu().permute(1, 2, 0)
        drawn = (pixels.float() if pixels.is_floating_point() else pixels).numpy()
    if isinstance(drawn, np.ndarray) and drawn.ndim == 3 and drawn.shape[2] == 3:
        if drawn.dtype == np.uint8:
            return Image.fromarray(drawn)
        if drawn.dtype.kind == "f" and not ((drawn < -0.01) | (drawn > 1.01)).any():
            return Image.fromarray((np.nan_to_num(drawn).clip(0, 1) * 255).round().astype(np.uint8))
    if not isinstance(drawn, Image.Image):
        raise EvenhandError(
            f"The model returned a {type(drawn).__name__} that is no image. Return PIL images, or "
            "RGB arrays [height, width, 3] or tensors [3, height, width] of bytes or from 0 to 1."
        )
    return drawn if drawn.mode == "RGB" else as_rgb(drawn)


def as_rgb(image: Image.Image) -> Image.Image:
    colour_profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _eight_bits(image)
    opacity = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        opacity = image.getchannel("A")
    if image.mode not in ("CMYK", "L"):
        image = image.convert("RGB")
    if colour_profile:
        with suppress(ImageCms.PyCMSError, OSError):  # viewers, too, ignore a faulty profile
            profiles = io.BytesIO(colour_profile), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, *profiles, outputMode="RGB") or image
    page = Image.new("RGB", image.size, "white")
    page.paste(image.convert("RGB"), mask=opacity)
    return page


def _eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep greys to 8 bits. Pillow would clip them at 255, leaving nearly all white."""
    values = np.asarray(image)
    if image.mode.startswith("I;16"):
        white = 65_535
    else:  # 32-bit files don't say what white is
        white = next((top for top in (1, 255, 65_535) if values.max() <= top), values.max())
    grey = Image.fromarray((values / white * 255).clip(0, 255).round().astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def to_pixels(images: Iterable[Image.Image], size: tuple[int, int] | None = None) -> torch.Tensor:
    """Return [n, 3, height, width] from 0 to 1, each scaled and cropped to `size` if given."""
    images = (image if image.mode == "RGB" else as_rgb(image) for image in images)
    if size:
        images = (ImageOps.fit(image, size[::-1], Image.Resampling.LANCZOS) for image in images)
    stacked = torch.from_numpy(np.stack([np.asarray(image) for image in images]))
    return stacked.permute(0, 3, 1, 2).contiguous() / 255


def batches(images: Iterable[Image.Image], size: int = 16) -> Iterator[list[Image.Image]]:
    """Yield the images in RGB, with only one batch in memory at a time."""
    remaining = (image if image.mode == "RGB" else as_rgb(image) for image in images)
    while batch := list(islice(remaining, size)):
        yield batch
