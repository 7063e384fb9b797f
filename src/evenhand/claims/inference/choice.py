"""Choose how a detector's classifier runs on this machine."""

import logging
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import torch
from torch import Tensor

from evenhand import __version__
from evenhand.cache import Files, cached
from evenhand.claims.inference.checking import disagreement
from evenhand.claims.inference.integers import IntegerStages
from evenhand.claims.inference.stages import Stages
from evenhand.claims.model.info import ModelInfo
from evenhand.device import pick_device
from evenhand.threads import one_thread

log = logging.getLogger(__name__)

_CONVERSION = 4  # raise it when the graphs change
_SLOWER = "This detector will run in float32, which is slower: %s."


def load_stages(
    info: ModelInfo, weights: Mapping[str, Tensor], encoder: str, device: str | None, exact: bool
) -> Stages:
    target, language = pick_device(device), info.recipe.language
    if target.type == "cpu" and not exact:
        key = {
            "model": [info.weights_fingerprint, info.encoder_fingerprint, language],
            "pauses": [list(info.exits), list(info.shortcuts)],
            **describe_conversion(encoder),
        }
        files = cached(key, lambda: _converted(info, weights, encoder))
        if "fault" not in files:
            return IntegerStages(files)
        log.warning(_SLOWER, files["fault"].decode())
    from evenhand.claims.inference.floats import FloatStages  # transformers takes seconds

    full = FloatStages.load(info, weights, encoder, target)
    if target.type == "cpu" or exact:
        return full
    half = FloatStages(full.classifier, full.vocabulary, half=True)
    if fault := disagreement(half, full, language):
        log.warning(_SLOWER, fault)
    return full if fault else half


def describe_conversion(pretrained: str) -> dict[str, object]:
    """All that a conversion and its check depend on, besides what was trained."""
    folder = Path(pretrained)
    stats = {file.name: file.stat() for file in folder.glob("*") if file.is_file()}
    return {
        "pretrained": str(folder.resolve()) if folder.is_dir() else pretrained,
        "files": {name: [each.st_size, each.st_mtime_ns] for name, each in stats.items()},
        "versions": [_CONVERSION, __version__, version("onnxruntime")],
        "processor": [
            platform.machine(),
            *sorted(name for name, has in torch.cpu.get_capabilities().items() if has is True),
        ],
    }


@one_thread()  # or the last bits of its sums, and so its rounding, would depend on the cores
def _converted(info: ModelInfo, weights: Mapping[str, Tensor], encoder: str) -> Files:
    from evenhand.claims.inference.conversion import convert
    from evenhand.claims.inference.floats import FloatStages

    exact = FloatStages.load(info, weights, encoder, torch.device("cpu"), shortcuts=True)
    log.info("Converting the detector for this processor. That is done only once.")
    return convert(exact, info.recipe.language)
