"""From a model's name to its files."""

import re
from os import PathLike
from pathlib import Path

from evenhand import bundled
from evenhand.diffusion.models.downloading import cached_folder, download
from evenhand.diffusion.models.families import Pipeline
from evenhand.diffusion.models.folders import INDEX
from evenhand.errors import EvenhandError

MINIATURE = bundled.FOLDER / "miniature"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_FORMS = "Give a diffusers folder, a .safetensors checkpoint, a hub name or `miniature`."


def locate(name: str | PathLike[str], *, weights: bool = True) -> Path:
    """A folder or a single file. A hub's model is downloaded, with or without its weights."""
    path = Path(name).expanduser()
    if name == "miniature":
        path = MINIATURE
    if path.is_file():
        if path.suffix.lower() == ".safetensors":
            return path.absolute()
        pickle = " A pickle can run code: convert it." * (path.suffix in (".ckpt", ".pt", ".bin"))
        raise EvenhandError(f"{path} is not a .safetensors file.{pickle} {_FORMS}")
    if path.is_dir():
        for folder in (path, path / "model", path / "compatible"):
            if (folder / INDEX).is_file():
                return folder.absolute()
        raise EvenhandError(f"{path} has no {INDEX}, so it is no whole pipeline. {_FORMS}")
    on_hub = isinstance(name, str) and _HUB_NAME.fullmatch(name)
    if not on_hub or path.suffix in (".safetensors", ".ckpt"):
        raise EvenhandError(f"There is no model at {name}. {_FORMS}")
    return download(str(name), weights)


def source_path(pipe: Pipeline) -> Path | None:
    """The folder or file that a pipeline came from, whoever loaded it."""
    name = str(pipe.config.get("_name_or_path") or "")
    if name and Path(name).exists():
        return Path(name).absolute()
    return cached_folder(name) if _HUB_NAME.fullmatch(name) else None


def source_folder(pipe: Pipeline) -> Path | None:
    path = source_path(pipe)
    return path if path and path.is_dir() else None
