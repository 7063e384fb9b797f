"""Fetch from the hub just the files that a pipeline needs, or do with those in the cache."""

from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import HfApi, try_to_load_from_cache
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, RepositoryNotFoundError

from evenhand.diffusion.models.families import SUPPORTED
from evenhand.diffusion.models.folders import (
    INDEX,
    choose_weights,
    has_weights,
    is_text,
    parts_of,
    read_index,
    weight_files,
)
from evenhand.diffusion.profiles.finding import PROFILE_FILE
from evenhand.errors import EvenhandError, first_line


def cached_folder(name: str) -> Path | None:
    index = try_to_load_from_cache(name, INDEX)
    return Path(index).parent if isinstance(index, str) else None


def download(name: str, weights: bool) -> Path:
    """The hub is asked first, since a cache that diffusers filled lacks the profile and plan."""
    try:
        return _download(name, weights)
    except EvenhandError:
        raise
    except Exception as error:  # the types are those of whichever HTTP library the hub client uses
        if (folder := cached_folder(name)) and _is_whole(folder, weights):
            return folder
        raise EvenhandError(
            f"{_explain(name, error)} Or download it on another machine, and pass its folder in "
            "place of the name."
        ) from error


def _download(name: str, weights: bool) -> Path:
    hub = HfApi()
    # One quick question first: with no connection, each download would retry for minutes.
    files = [each.rfilename for each in hub.model_info(name, timeout=10).siblings or []]
    if INDEX not in files:
        raise EvenhandError(
            f"'{name}' on the hub has no {INDEX}. {SUPPORTED} If it holds one as a single "
            ".safetensors file, download that and pass its path."
        )
    folder = Path(hub.hf_hub_download(name, INDEX)).parent
    return Path(hub.snapshot_download(name, allow_patterns=_wanted(files, folder, weights)))


def _wanted(files: Sequence[str], cache: Path, weights: bool) -> list[str]:
    """A repository often holds the same weights in four or five forms. One is enough."""
    places = [file.rpartition("/")[::2] for file in files]
    folders = {"", *parts_of(read_index(cache)[1])}
    if PROFILE_FILE in files:  # which may name a classifier beside it
        folders |= {folder for folder, _ in places}
    wanted = []
    for folder in folders:
        names = [name for place, name in places if place == folder]
        chosen = list(filter(is_text, names))
        if weights and folder and not weight_files(cache / folder)[0]:
            chosen += choose_weights(names)[0]
        wanted += [f"{folder}/{name}".removeprefix("/") for name in chosen]
    return wanted


def _is_whole(folder: Path, weights: bool) -> bool:
    family, index = read_index(folder)
    if not weights:
        return (folder / family.part / "config.json").is_file()
    return all(
        weight_files(folder / part)[0] if has_weights(part) else (folder / part).is_dir()
        for part in parts_of(index)
    )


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
