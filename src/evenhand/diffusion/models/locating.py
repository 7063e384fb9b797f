"""From a model's name to its files."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

from evenhand.diffusion.models.families import SUPPORTED, Pipeline
from evenhand.diffusion.models.folders import (
    INDEX,
    choose_weights,
    has_weights,
    parts_of,
    read_index,
    weight_files,
)
from evenhand.errors import EvenhandError

BUNDLED = Path(__file__).parents[2] / "bundled"
TEXT_FILES = (".json", ".txt", ".md", ".csv", ".model")
_FORMS = "Give a diffusers folder, a .safetensors checkpoint, a hub name or `miniature`."


def locate(name: str | PathLike[str], *, weights: bool = True) -> Path:
    """A folder or a single file. A hub's model is downloaded, with or without its weights."""
    path = Path(name).expanduser()
    if name == "miniature":
        path = BUNDLED / "miniature"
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
    on_hub = isinstance(name, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name)
    if not on_hub or path.suffix in (".safetensors", ".ckpt"):
        raise EvenhandError(f"There is no model at {name}. {_FORMS}")
    return _from_cache(str(name), weights) or _download(str(name), weights)


def source_path(pipe: Pipeline) -> Path | None:
    """The folder or file that a pipeline came from, whoever loaded it."""
    name = str(pipe.config.get("_name_or_path") or "")
    if name and Path(name).exists():
        return Path(name).absolute()
    try:
        return _from_cache(name, weights=False)
    except ValueError:  # it is no hub name either
        return None


def source_folder(pipe: Pipeline) -> Path | None:
    path = source_path(pipe)
    return path if path and path.is_dir() else None


def _from_cache(name: str, weights: bool) -> Path | None:
    index = hub.try_to_load_from_cache(name, INDEX) if name else None
    if not isinstance(index, str):
        return None
    folder = Path(index).parent
    for part in parts_of(read_index(folder)[1]):
        if not any((folder / part).glob("*.json")):
            return None
        if weights and has_weights(part) and not weight_files(folder / part)[0]:
            return None
    return folder


def _download(name: str, weights: bool) -> Path:
    by_hand = "Or download it on another machine, and pass its folder in place of the name."
    try:
        # One quick question first: with no connection, each download would retry for minutes.
        info = hub.model_info(name, timeout=30)
        files = [each.rfilename for each in info.siblings or []]
        if INDEX not in files:
            raise EvenhandError(
                f"'{name}' on the hub has no {INDEX}. {SUPPORTED} If it holds one as a single "
                ".safetensors file, download that and pass its path."
            )
        folder = Path(hub.hf_hub_download(name, INDEX)).parent
        wanted = _wanted(files, list(parts_of(read_index(folder)[1])), weights)
        return Path(hub.snapshot_download(name, allow_patterns=wanted))
    except EvenhandError:
        raise
    except GatedRepoError as error:
        raise EvenhandError(
            f"The model '{name}' is gated. Accept its terms on its hub page, and log in with "
            f"`hf auth login`. {by_hand}"
        ) from error
    except RepositoryNotFoundError as error:
        raise EvenhandError(
            f"'{name}' is neither a folder nor a model on the hub. Check the name; for a private "
            f"model, log in with `hf auth login`. {by_hand}"
        ) from error
    except Exception as error:  # the types are those of whichever HTTP library the hub client uses
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise EvenhandError(
            f"The model '{name}' is not a folder and could not be downloaded ({cause}). "
            f"Check the name and the connection. {by_hand}"
        ) from error


def _wanted(files: Sequence[str], parts: Sequence[str], weights: bool) -> list[str]:
    """A repository often holds the same weights in four or five forms. One is enough."""
    wanted = [file for file in files if file.endswith(TEXT_FILES) or file.startswith("LICENSE")]
    if weights:
        folders = {file.rpartition("/")[0] for file in files} - {""}
        for folder in sorted(folders if "profile.json" in files else parts):  # with its classifier
            names = [file.removeprefix(f"{folder}/") for file in files if "/" in file]
            wanted += [f"{folder}/{file}" for file in choose_weights(names)[0]]
    return wanted
