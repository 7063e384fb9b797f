"""Run int8 graphs with ONNX Runtime, and say what their conversion depends on."""

import os
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from evenhand import __version__, bundled
from evenhand.claims.languages import Language
from evenhand.claims.methods import PLACEHOLDER
from evenhand.claims.tokenizer import Vocabulary, Window

_MOST_THREADS = 8  # the main thread, which masks and resolves names, can't keep more busy


def usable_threads() -> int:
    return min(torch.get_num_threads(), _MOST_THREADS)


def session(graph: bytes) -> Any:
    """Return a session with this processor's kernels: AVX2, VNNI, AMX or Arm's dot products."""
    # Unless told before it is imported, ONNX Runtime reports its use to Microsoft.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a core for each batch beats all cores on one
    options.enable_mem_pattern = False  # it would plan anew for each shape of batch
    options.log_severity_level = 3
    running = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    running._model_bytes = None  # a second copy of the weights, kept only to change the provider
    return running


_CONVERSION = 4  # raise it when the graphs change


def describe_conversion(pretrained: str) -> dict[str, object]:
    """Return all that a conversion and its check depend on, besides what was trained."""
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


# Root mean squares, well above what int8 does to the bundled detector: 0.03 and 2%.
MOST_IN_LOG_ODDS = 0.2


def probes(
    vocabulary: Vocabulary, language: Language, name: str | None = None
) -> tuple[list[Window], list[Window]]:
    """Return fictional sentences: some to fit the conversion to, and others to check it on."""
    text = (bundled.FOLDER / f"probes-{language}.txt").read_text(encoding="utf-8")
    lines = text.replace(PLACEHOLDER, name or vocabulary.placeholder).splitlines()
    windows = [tuple(vocabulary.encode(line)[0].ids) for line in lines]
    return windows[::2], windows[1::2]
