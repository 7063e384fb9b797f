"""A diffusers folder: its index, and which of its files hold each part's weights."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from evenhand.diffusion.models.families import FAMILIES, SUPPORTED, Family
from evenhand.errors import EvenhandError

INDEX = "model_index.json"
CODE = "pruned"  # the module that a small export names for its denoiser
_WEIGHTS = re.compile(
    r"(?:diffusion_pytorch_model|pytorch_model|model)(?:\.(?P<variant>\w+))?"
    r"(?:-\d+-of-(?P<shards>\d+))?\.(?P<format>safetensors|bin)"
)
_VARIANT_LAST = re.compile(r"(-\d+-of-\d+)(\.\w+)(?=\.)")  # as diffusers once named shards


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
    for family in FAMILIES:
        if family.pipeline == kind:
            if family.part not in parts_of(index):
                raise EvenhandError(f"{folder / INDEX} names no {family.part}. Copy it again.")
            return family, index
    raise EvenhandError(f"{folder} holds a {kind}, which is not supported. {SUPPORTED}")


def parts_of(index: Mapping[str, Any]) -> dict[str, tuple[str, str]]:
    """Each part's library and class."""
    return {
        name: (entry[0], entry[1])
        for name, entry in index.items()
        if isinstance(entry, list | tuple) and len(entry) == 2 and entry[0] and name[0] != "_"
    }


def has_weights(part: str) -> bool:
    return not part.startswith(("scheduler", "tokenizer", "feature_extractor"))


def is_text(file: str) -> bool:
    """A configuration, vocabulary, card, licence or list of prompts."""
    return file.endswith((".json", ".txt", ".model", ".md", ".csv")) or file.startswith("LICENSE")


def choose_weights(names: Iterable[str]) -> tuple[list[str], str | None]:
    """A whole set of files, and its variant: safetensors before pickles, then full precision."""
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
    """A part's tensors, mapped from the disk rather than read."""
    weights: dict[str, Tensor] = {}
    for name in weight_files(folder)[0]:
        if name.endswith(".bin"):
            weights |= torch.load(folder / name, "cpu", weights_only=True, mmap=True)
        else:
            weights |= load_file(folder / name)
    return weights


def main_dtype(tensors: Iterable[Tensor]) -> torch.dtype | None:
    """That of most of the numbers: some models keep a few layers in float32."""
    sizes: Counter[torch.dtype] = Counter()
    for tensor in tensors:
        if tensor.is_floating_point():
            sizes[tensor.dtype] += tensor.numel()
    return max(sizes, key=sizes.__getitem__, default=None)
