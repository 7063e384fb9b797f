"""Load pretrained models by hub name or folder, quietly and with errors that help."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils.tqdm import enable_progress_bars
from safetensors import SafetensorError
from transformers.utils import logging as transformers_logging

from evenhand.errors import EvenhandError, first_line


def load_pretrained(
    kind: Any, name: str, *, where: str = "--encoder FOLDER, --tagger FOLDER", **options: Any
) -> Any:
    """Return `kind.from_pretrained(name)`. What is cached is used without asking the hub.

    `where` tells the user how to pass a folder, should the download fail.
    """
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()  # unused pre-training heads are expected
    transformers_logging.disable_progress_bar()
    if not constants.HF_HUB_DISABLE_PROGRESS_BARS:
        enable_progress_bars()  # for downloads, which the line above silences too
    # Of a model that has only a .bin, such as CLIP, transformers would have the hub convert it,
    # and fetch that copy too, in a thread that keeps the process from ending.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    try:
        if not Path(name).is_dir() and (cached := _from_cache(kind, name, options)) is not None:
            return cached
        return kind.from_pretrained(name, **options)
    except (OSError, ValueError, SafetensorError) as error:
        cause = _explain(error)
        if Path(name).is_dir():
            raise EvenhandError(f"{name}: this folder holds no usable model ({cause})") from error
        raise EvenhandError(
            f"The model '{name}' is not a folder and could not be downloaded ({cause}) "
            "Check the name and the connection. Or download it on another machine, and pass its "
            f"folder in place of the name ({where})."
        ) from error
    finally:
        transformers_logging.set_verbosity(verbosity)


def load_whole(kind: Any, name: str, **options: Any) -> Any:
    """Load a model, and refuse one that lacks weights, which transformers would make up."""
    model, loading = load_pretrained(kind, name, output_loading_info=True, **options)
    if missing := sorted(loading["missing_keys"]):
        raise EvenhandError(
            f"{name} lacks weights that are needed, such as {missing[0]}. Choose another model."
        )
    return model


def lacks_words(loaded: Any) -> bool:
    """Tell whether it is a tokenizer without its files, which loads and knows only a few marks."""
    return hasattr(loaded, "all_special_ids") and len(loaded) <= 2 * len(loaded.all_special_ids)


def download_file(name: str, file: str) -> Path:
    """Return one file of a hub repository, from the cache if it is there, or raise OSError."""
    try:
        return Path(hf_hub_download(name, file))
    except OSError as error:
        raise OSError(_explain(error)) from error


def _from_cache(kind: Any, name: str, options: dict[str, Any]) -> Any:
    """Load by folder: by name and with no connection, transformers retries for minutes."""
    config = try_to_load_from_cache(name, "config.json")
    if not isinstance(config, str):
        return None
    with suppress(OSError, ValueError, TypeError):
        loaded = kind.from_pretrained(Path(config).parent, **options)
        if not lacks_words(loaded):
            return loaded
    return None


def _explain(error: BaseException) -> str:
    """Return why a download failed. The hub's client reports a refusal as a lost connection."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, HfHubHTTPError):
        cause = cause.__cause__
    if isinstance(cause, HfHubHTTPError) and cause.response.status_code == 403:
        return "The hub refuses it. If it is gated, accept its terms first."
    return first_line(error)
