"""Finds a model's files by its name, and fetches from the hub just those that it needs."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from huggingface_hub import get_cached_repo_tree, snapshot_download
from huggingface_hub.errors import (
    CachedRepoTreeNotFoundError,
    GatedRepoError,
    HfHubHTTPError,
    IncompleteSnapshotError,
    RepositoryNotFoundError,
)

from evenhand import bundled
from evenhand.diffusion.models import folders
from evenhand.diffusion.models.families import SUPPORTED
from evenhand.diffusion.models.folders import HUB_NAME, INDEX
from evenhand.diffusion.profiles import PROFILE_FILE
from evenhand.errors import EvenhandError, first_line

MINIATURE = bundled.FOLDER / "miniature"
_FORMS = "Give a diffusers folder, a .safetensors checkpoint, a hub name or `miniature`."


def locate(name: str | PathLike[str], *, weights: bool = True) -> Path:
    """Return the model's folder or single file, downloading it with or without its weights."""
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
    on_hub = isinstance(name, str) and HUB_NAME.fullmatch(name)
    if not on_hub or path.suffix in (".safetensors", ".ckpt"):
        raise EvenhandError(f"There is no model at {name}. {_FORMS}")
    return download(str(name), weights)


def download(name: str, weights: bool) -> Path:
    """Return a hub model's folder. The hub is asked first: a cache may lack profile and plan."""
    try:
        return _download(name, weights)
    except EvenhandError:
        raise
    except Exception as error:  # the types are those of whichever HTTP library the hub client uses
        raise EvenhandError(
            f"{_explain(name, error)} Or download it on another machine, and pass its folder in "
            "place of the name."
        ) from error


def _download(name: str, weights: bool) -> Path:
    folder = Path(snapshot_download(name, allow_patterns=[INDEX]))
    try:
        files = [each.path for each in get_cached_repo_tree(name)]
    except CachedRepoTreeNotFoundError:  # offline, with what an older client left in the cache
        return folder
    if INDEX not in files:
        raise EvenhandError(
            f"'{name}' on the hub has no {INDEX}. {SUPPORTED} If it holds one as a single "
            ".safetensors file, download that and pass its path."
        )
    wanted = _wanted(files, folder, weights)
    try:
        snapshot_download(name, allow_patterns=wanted)
    except IncompleteSnapshotError:
        if not all(map(folders.is_text, wanted)):  # diffusers caches no card or licence
            raise
    return folder


def _wanted(files: Sequence[str], cache: Path, weights: bool) -> list[str]:
    """Return the files to fetch, with one of the four or five forms that weights often come in."""
    places = [file.rpartition("/")[::2] for file in files]
    needed = {"", *folders.parts_of(folders.read_index(cache)[1])}
    if PROFILE_FILE in files:  # which may name a classifier beside it
        needed |= {folder for folder, _ in places}
    wanted = []
    for folder in needed:
        names = [name for place, name in places if place == folder]
        chosen = list(filter(folders.is_text, names))
        if weights and folder and not folders.weight_files(cache / folder)[0]:
            chosen += folders.choose_weights(names)[0]
        wanted += [f"{folder}/{name}".removeprefix("/") for name in chosen]
    return wanted


def _explain(name: str, error: Exception) -> str:
    log_in = "log in with `hf auth login`"
    if isinstance(error.__cause__, HfHubHTTPError):  # which the client calls a lost connection
        error = error.__cause__
    if isinstance(error, GatedRepoError):
        return f"The model '{name}' is gated. Accept its terms on its hub page, and {log_in}."
    if isinstance(error, RepositoryNotFoundError):
        return (
            f"'{name}' is neither a folder nor a model on the hub. Check the name; for a private "
            f"model, {log_in}."
        )
    if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403):
        return (
            f"The hub refuses '{name}'. If you are logged in, your token may have expired, or not "
            f"be allowed to read gated models: make a new one, and {log_in}."
        )
    cause = first_line(error).rstrip(".")
    return (
        f"The model '{name}' is not a folder and could not be downloaded ({cause}). Check the "
        "name and the connection."
    )
