"""Run a pretrained network with its adapter: in int8 on a CPU, or else in float32 with torch."""

import json
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evenhand import bundled
from evenhand.cache import Files, cached
from evenhand.claims.int8.runtime import describe_conversion, session, usable_threads
from evenhand.claims.languages import RULES
from evenhand.claims.methods import PLACEHOLDER
from evenhand.claims.tokenizer import Vocabulary
from evenhand.device import claims_device
from evenhand.threads import one_thread, thread_pool

log = logging.getLogger(__name__)

Array = NDArray[np.float32]
Input = TypeVar("Input")

_BATCH_SIZE = 16  # for torch
_MOST_ERROR = 0.15  # of int8, as a share of the outputs' size


@dataclass(frozen=True)
class Backend(Generic[Input]):
    vocabulary: Vocabulary
    run: Callable[[Sequence[Input]], list[Array]]
    arithmetic: str
    adapted: bool  # false for an embedder other than the one that the adapter was trained on


@dataclass(frozen=True)
class Network(ABC, Generic[Input]):
    """A pretrained model with its adapter. Subclasses say how it is built, run and exported."""

    pretrained: str
    fingerprint: str  # of the pretrained model that the adapter was trained on
    adapter: Mapping[str, Tensor]
    adapter_fingerprint: str

    def load(self, device: str | None, exact: bool) -> Backend[Input]:
        """Return the backend. MPS is passed over, as it can't serve several threads."""
        target = claims_device(device)
        if target.type != "cuda" and not exact:
            key = {type(self).__name__: self.adapter_fingerprint}
            files = cached(key | describe_conversion(self.pretrained), self._converted)
            if "fault" not in files:
                return self._in_int8(files)
            log.warning("%s runs in float32, which is slower: %s.", self, files["fault"].decode())
        return self._in_float32(self.build().to(target if target.type == "cuda" else "cpu"))

    def __str__(self) -> str:
        return f"'{self.pretrained}'"

    def _in_float32(self, model: Any) -> Backend[Input]:
        @torch.inference_mode()
        def run(inputs: Sequence[Input]) -> list[Array]:
            batches = (inputs[n : n + _BATCH_SIZE] for n in range(0, len(inputs), _BATCH_SIZE))
            return [each.cpu().numpy() for batch in batches for each in self.outputs(model, batch)]

        return Backend(model.vocabulary, run, "float32", model.fingerprint == self.fingerprint)

    def _in_int8(self, files: Files) -> Backend[Input]:
        about, running = json.loads(files["about.json"]), session(files.pop("graph.onnx"))

        def one(batch: Sequence[Input]) -> Array:
            output: Array = running.run(None, self.feed(files, batch))[0]
            return output

        def run(inputs: Sequence[Input]) -> list[Array]:
            with thread_pool(usable_threads()) as pool:
                return [each for own in pool.map(one, self.batches(inputs)) for each in own]

        return Backend(Vocabulary(**about["vocabulary"]), run, "int8", about["adapted"])

    @torch.no_grad()
    @one_thread()  # or the last bits of its sums, and so its rounding, would depend on the cores
    def _converted(self) -> Files:
        from evenhand.claims.int8.graph import sampling

        exact = self._in_float32(model := self.build())
        log.info("Converting %s for this processor. That is done only once.", self)
        texts = (bundled.FOLDER / f"probes-{each}.txt" for each in RULES)
        lines = "".join(each.read_text(encoding="utf-8") for each in texts)
        probes = self.probes(exact.vocabulary, lines.replace(PLACEHOLDER, "X").splitlines())
        with sampling(model) as samples:
            for each in probes[::2]:  # one by one, to sample no padding
                self.outputs(model, [each])
        true = np.concatenate(exact.run(probes[1::2]))
        if not (files := self.export(model, samples)):
            return {"fault": b"it has no int8 form"}
        about = {"vocabulary": asdict(exact.vocabulary), "adapted": exact.adapted}
        files["about.json"] = json.dumps(about).encode()
        del model, exact, samples
        fast = np.concatenate(self._in_int8(dict(files)).run(probes[1::2]))
        if (error := np.linalg.norm(fast - true) / np.linalg.norm(true)) <= _MOST_ERROR:
            return files
        return {"fault": f"in int8, its output is off by {error:.0%}".encode()}

    def batches(self, inputs: Sequence[Input]) -> Iterator[Sequence[Input]]:
        """Yield the inputs in order, as int8 is to run them."""
        return ([each] for each in inputs)

    @abstractmethod
    def build(self) -> Any: ...

    @abstractmethod
    def outputs(self, model: Any, batch: Sequence[Input]) -> Sequence[Tensor]: ...

    @abstractmethod
    def probes(self, vocabulary: Vocabulary, lines: list[str]) -> list[Input]: ...

    @abstractmethod
    def export(self, model: Any, samples: Any) -> Files: ...

    @abstractmethod
    def feed(self, files: Files, batch: Sequence[Input]) -> dict[str, Any]: ...
