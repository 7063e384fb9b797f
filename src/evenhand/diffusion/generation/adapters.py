"""A user's LoRA, on a pipeline only while it draws."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import is_offline_mode, snapshot_download

from evenhand.errors import EvenhandError


@contextmanager
def with_lora(pipe: Any, name: str, scale: float) -> Iterator[None]:
    if pipe.get_list_adapters():
        raise EvenhandError("The pipeline has a LoRA loaded already. Fuse it, or give no other.")
    modules = [part for part in pipe.components.values() if isinstance(part, torch.nn.Module)]
    trainable = [each for part in modules for each in part.parameters() if each.requires_grad]
    try:
        try:
            source, file = _find_lora(name)
            pipe.load_lora_weights(source, "audit", weight_name=file)
            pipe.set_adapters(["audit"], [scale])
        except Exception as error:  # diffusers, peft, safetensors and the hub each have their own
            cause = " ".join(str(error).split())[:300]
            raise EvenhandError(
                f"The LoRA '{name}' can't be applied to this model ({cause}) "
                "Give --lora a .safetensors file that was made for its family."
            ) from error
        yield
    finally:
        pipe.unload_lora_weights()
        for parameter in trainable:
            parameter.requires_grad_(True)


def _find_lora(name: str) -> tuple[str, str | None]:
    """Its folder or hub name, and its file if that is known."""
    if (path := Path(name)).is_file():
        return str(path.parent), path.name
    if is_offline_mode() and not path.is_dir():  # diffusers would ask the hub for the file's name
        return snapshot_download(name, local_files_only=True, allow_patterns=[]), None
    return name, None
