"""Reads a diffusers folder, running no code from it: its index, its weights and its parts."""

import inspect
import json
import pickle
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import diffusers
import torch
import transformers
from diffusers.pipelines import stable_diffusion
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from evenhand.diffusion.models import families
from evenhand.diffusion.models.families import SD, Family, Pipeline
from evenhand.errors import EvenhandError, first_line
from evenhand.hub import lacks_words

INDEX = "model_index.json"
CODE = "pruned"  # the module that a small export names for its denoiser
_WEIGHTS = re.compile(
    r"(?:diffusion_pytorch_model|pytorch_model|model)(?:\.(?P<variant>\w+))?"
    r"(?:-\d+-of-(?P<shards>\d+))?\.(?P<format>safetensors|bin)"
)
_VARIANT_LAST = re.compile(r"(-\d+-of-\d+)(\.\w+)(?=\.)")  # as diffusers once named shards

_LIBRARIES = {
    "diffusers": diffusers,
    "transformers": transformers,
    "stable_diffusion": stable_diffusion,
}
_RENAMED = {"CLIPFeatureExtractor": "CLIPImageProcessor"}
_OLD_ATTENTION = {"query": "to_q", "key": "to_k", "value": "to_v", "proj_attn": "to_out.0"}
LOADING_ERRORS = (OSError, ValueError, TypeError, KeyError, RuntimeError, SafetensorError)
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise EvenhandError(f"{path} is missing. Copy or download the model again.") from None
    except ValueError as error:
        raise EvenhandError(f"{path} is not valid JSON ({error}). Copy it again.") from error
    if not isinstance(content, dict):
        raise EvenhandError(f"{path} should hold a JSON object. Copy it again.")
    return content


def read_index(folder: Path) -> tuple[Family, dict[str, Any]]:
    index = read_json(folder / INDEX)
    kind = index.get("_class_name", "pipeline of no stated class")
    for family in families.FAMILIES:
        if family.pipeline == kind:
            if family.part not in parts_of(index):
                raise EvenhandError(f"{folder / INDEX} names no {family.part}. Copy it again.")
            return family, index
    raise EvenhandError(f"{folder} holds a {kind}, which is not supported. {families.SUPPORTED}")


def parts_of(index: Mapping[str, Any]) -> dict[str, tuple[str, str]]:
    """Return each part's library and class."""
    return {
        name: (entry[0], entry[1])
        for name, entry in index.items()
        if isinstance(entry, list | tuple) and len(entry) == 2 and entry[0] and name[0] != "_"
    }


def has_weights(part: str) -> bool:
    return not part.startswith(("scheduler", "tokenizer", "feature_extractor"))


def is_text(file: str) -> bool:
    """Return whether the file is a configuration, vocabulary, card, licence or list of prompts."""
    return file.endswith((".json", ".txt", ".model", ".md", ".csv")) or file.startswith("LICENSE")


def choose_weights(names: Iterable[str]) -> tuple[list[str], str | None]:
    """Return a whole set of files and its variant: safetensors first, then full precision."""
    sets: dict[tuple[str, str | None, int], list[str]] = {}
    for name in sorted(names):
        found = _WEIGHTS.fullmatch(_VARIANT_LAST.sub(r"\2\1", name))
        if found and found["variant"] in (None, "fp16", "bf16"):
            key = (found["format"], found["variant"], int(found["shards"] or 1))
            sets.setdefault(key, []).append(name)
    whole = [key for key, files in sets.items() if len(files) >= key[2]]
    best = min(whole, key=lambda key: (key[0] == "bin", key[1] is not None), default=None)
    return (sets[best], best[1]) if best else ([], None)


def weight_files(folder: Path) -> tuple[list[str], str | None]:
    return choose_weights(path.name for path in folder.glob("*") if path.is_file())


def read_weights(folder: Path) -> dict[str, Tensor]:
    """Return a part's tensors, mapped from the disk rather than read."""
    weights: dict[str, Tensor] = {}
    for name in weight_files(folder)[0]:
        if name.endswith(".bin"):
            weights |= torch.load(folder / name, "cpu", weights_only=True, mmap=True)
        else:
            weights |= load_file(folder / name)
    return weights


def main_dtype(tensors: Iterable[Tensor]) -> torch.dtype | None:
    """Return the dtype of most of the numbers: some models keep a few layers in float32."""
    sizes: Counter[torch.dtype] = Counter()
    for tensor in tensors:
        if tensor.is_floating_point():
            sizes[tensor.dtype] += tensor.numel()
    return max(sizes, key=sizes.__getitem__, default=None)


@contextmanager
def quietly() -> Iterator[None]:
    """Silence the libraries' progress bars and advice. What matters in it is checked here."""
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
    families.check_parts(parts_of(index), str(folder))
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
            if lacks_words(part):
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


def cached_folder(name: str) -> Path | None:
    index = try_to_load_from_cache(name, INDEX)
    return Path(index).parent if isinstance(index, str) else None


def source_path(pipe: Pipeline) -> Path | None:
    """Return the folder or file that a pipeline came from, whoever loaded it."""
    name = str(pipe.config.get("_name_or_path") or "")
    if name and Path(name).exists():
        return Path(name).absolute()
    return cached_folder(name) if HUB_NAME.fullmatch(name) else None


def source_folder(pipe: Pipeline) -> Path | None:
    path = source_path(pipe)
    return path if path and path.is_dir() else None


def as_stored(pipe: Pipeline, name: str) -> Any:
    """Return a part as it is to be saved: on the CPU, and in its source's precision.

    A weight that was only rounded, to run in half precision, gets its source's digits back.
    """
    part, folder = families.weighted_parts(pipe)[name], source_folder(pipe)
    stored = read_weights(folder / name) if folder else {}
    source = {_current_name(key): weight for key, weight in stored.items()}
    noted = getattr(pipe, "_evenhand_dtypes", {})  # by `load`, where there is no folder to ask
    dtype = main_dtype(source.values()) or noted.get(name, part.dtype)

    def restore(key: str, weight: Tensor) -> Tensor:
        weight = weight.cpu()
        original = source.get(_current_name(key))
        if original is None or original.shape != weight.shape:
            return weight.to(dtype) if weight.is_floating_point() else weight
        same = original.to(weight.dtype) == weight
        return original if same.all() else original.where(same, weight.to(original.dtype))

    return families.sharing_copy(part, restore)


def _current_name(key: str) -> str:
    """Return a weight's name without what the libraries change as they load older files."""
    parts = [part for part in key.split(".") if part not in ("text_model", "vision_model")]
    return ".".join(_OLD_ATTENTION.get(part, part) for part in parts)


def family_at(path: Path) -> Family:
    """Return a folder's family. For a single file it is SD, whose dtypes are also SDXL's."""
    return read_index(path)[0] if path.is_dir() else SD
