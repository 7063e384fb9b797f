"""Read a pipeline from a diffusers folder, part by part, running no code from it."""

import inspect
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import diffusers
import torch
import transformers
from diffusers.pipelines import stable_diffusion
from safetensors import SafetensorError

from evenhand.diffusion.models.families import Pipeline, check_parts
from evenhand.diffusion.models.folders import (
    CODE,
    INDEX,
    has_weights,
    parts_of,
    read_index,
    read_json,
    weight_files,
)
from evenhand.errors import EvenhandError, first_line

_LIBRARIES = {
    "diffusers": diffusers,
    "transformers": transformers,
    "stable_diffusion": stable_diffusion,
}
_RENAMED = {"CLIPFeatureExtractor": "CLIPImageProcessor"}
LOADING_ERRORS = (OSError, ValueError, TypeError, KeyError, RuntimeError, SafetensorError)


@contextmanager
def quietly() -> Iterator[None]:
    """Without the libraries' progress bars and advice. What matters in it is checked here."""
    logs: list[Any] = [diffusers.utils.logging, transformers.utils.logging]
    before = [(each.get_verbosity(), each.is_progress_bar_enabled()) for each in logs]
    for each in logs:
        each.set_verbosity_error()
        each.disable_progress_bar()
    try:
        yield
    finally:
        for each, (verbosity, bars) in zip(logs, before, strict=True):
            each.set_verbosity(verbosity)
            if bars:
                each.enable_progress_bar()


def read_folder(folder: Path, dtype: torch.dtype) -> Pipeline:
    family, index = read_index(folder)
    check_parts(parts_of(index), str(folder))
    kind = getattr(diffusers, family.pipeline)
    accepted = inspect.signature(kind).parameters
    classes = {
        name: family.network
        if (name, entry[0]) == (family.part, CODE)
        else stock_class(folder, *entry)
        for name, entry in parts_of(index).items()
        if name in accepted
    }
    for name in classes:
        if has_weights(name) and not weight_files(folder / name)[0]:
            raise EvenhandError(
                f"{folder / name} has no weights, or only some of their files. Download the "
                "whole model. (`evenhand diffusion blocks` works without them.)"
            )
    arguments = {name: None for name, each in accepted.items() if each.default is each.empty}
    arguments |= {k: v for k, v in index.items() if k in accepted and not isinstance(v, list)}
    arguments |= {name: _read_part(each, folder / name, dtype) for name, each in classes.items()}
    return kind(**arguments)


def stock_class(folder: Path, library: str, name: str) -> Any:
    found = getattr(_LIBRARIES.get(library), _RENAMED.get(name, name), None)
    if not hasattr(found, "from_pretrained"):
        raise EvenhandError(
            f"{folder / INDEX} names {library}.{name}, which is no part of diffusers or "
            "transformers, and Evenhand runs no code from a model's folder. If you trust it, load "
            "the model with diffusers, and pass the pipeline in Python."
        )
    return found


def _read_part(kind: Any, folder: Path, dtype: torch.dtype) -> Any:
    try:
        if not folder.is_dir():
            raise OSError("the folder is missing")
        if not has_weights(folder.name):
            part = kind.from_pretrained(folder)
            if hasattr(part, "all_special_ids") and len(part) <= len(part.all_special_ids) + 1:
                raise OSError("its vocabulary is missing")
            return part
        files, variant = weight_files(folder)
        part, report = kind.from_pretrained(
            folder,
            dtype=dtype,
            variant=variant,
            use_safetensors=files[0].endswith(".safetensors"),
            output_loading_info=True,
        )
        if missing := sorted(report["missing_keys"]):  # the libraries would only warn
            raise OSError(f"{len(missing)} tensors are missing, such as {missing[0]}")
        return part
    except (*LOADING_ERRORS, ImportError, pickle.UnpicklingError) as error:
        if (config := folder / "config.json").is_file() and read_json(config).get(
            "quantization_config"
        ):
            raise EvenhandError(
                f"{folder} is quantised, and can't be loaded here ({first_line(error)}). Prune the "
                "model that it was made from, or audit a folder of its images."
            ) from error
        raise EvenhandError(
            f"{folder} can't be loaded ({first_line(error)}). Copy or download the model again."
        ) from error
