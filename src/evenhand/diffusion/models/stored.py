"""A pipeline's parts as they are to be saved: on the CPU, and in their source's precision."""

from pathlib import Path
from typing import Any

from torch import Tensor

from evenhand.diffusion.models.families import Pipeline, sharing_copy, weighted_parts
from evenhand.diffusion.models.folders import main_dtype, read_weights
from evenhand.diffusion.models.locating import source_folder


def as_stored(pipe: Pipeline, name: str) -> Any:
    """A weight that was only rounded, to run in half precision, gets its source's digits back."""
    part, folder = weighted_parts(pipe)[name], source_folder(pipe)
    source = read_weights(folder / name) if folder else {}
    noted = getattr(pipe, "_evenhand_dtypes", {})  # by `load`, where there is no folder to ask
    dtype = main_dtype(source.values()) or noted.get(name, part.dtype)

    def restore(key: str, weight: Tensor) -> Tensor:
        weight = weight.cpu()
        original = source.get(key, source.get(f"text_model.{key}"))  # transformers 4 had a prefix
        if original is None or original.shape != weight.shape:
            return weight.to(dtype) if weight.is_floating_point() else weight
        same = original.to(weight.dtype) == weight
        return original if same.all() else original.where(same, weight.to(original.dtype))

    return sharing_copy(part, restore)


def unchanged_tokenizer(pipe: Pipeline, name: str) -> Path | None:
    """That part's folder in the source, if it is a tokenizer and still reads text as that does."""
    part, source = getattr(pipe, name), source_folder(pipe)
    if not (name.startswith("tokenizer") and source and (source / name).is_dir()):
        return None
    read = [
        (each.get_vocab(), each.special_tokens_map, each.model_max_length)
        for each in (part, type(part).from_pretrained(source / name))
    ]
    return source / name if read[0] == read[1] else None
