"""Run the stance model's networks: in int8 on a CPU, or else in float32 with torch."""

import json
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evenhand import bundled
from evenhand.cache import Files, cached
from evenhand.claims.int8.runtime import describe_conversion, session, usable_threads
from evenhand.claims.languages import RULES
from evenhand.claims.methods import PLACEHOLDER
from evenhand.claims.stance.adapters import merge_adapter
from evenhand.claims.stance.packing import Packed, pack
from evenhand.claims.stance.passages import Passage
from evenhand.claims.tokenizer import Vocabulary, Window
from evenhand.device import claims_device
from evenhand.errors import EvenhandError
from evenhand.threads import one_thread, thread_pool

if TYPE_CHECKING:  # transformers takes seconds to import, and a cached conversion doesn't need it
    from evenhand.claims.stance.cross_encoder import CrossEncoder
    from evenhand.claims.stance.retriever import Retriever

log = logging.getLogger(__name__)

Array = NDArray[np.float32]
Input = TypeVar("Input", Window, Packed)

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
        """Return the backend. MPS is passed over, as it can't serve the detector's thread too."""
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

        def one(given: Input) -> Array:
            output: Array = running.run(None, self.feed(files, given))[0][0]
            return output

        def run(inputs: Sequence[Input]) -> list[Array]:
            with thread_pool(usable_threads()) as pool:
                return list(pool.map(one, inputs))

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

    @abstractmethod
    def build(self) -> Any: ...

    @abstractmethod
    def outputs(self, model: Any, batch: Sequence[Input]) -> Sequence[Tensor]: ...

    @abstractmethod
    def probes(self, vocabulary: Vocabulary, lines: list[str]) -> list[Input]: ...

    @abstractmethod
    def export(self, model: Any, samples: Any) -> Files: ...

    @abstractmethod
    def feed(self, files: Files, given: Input) -> dict[str, Any]: ...


class RetrieverNetwork(Network[Window]):
    """From a text's tokens to its embedding."""

    def build(self) -> "Retriever":
        from evenhand.claims.stance.retriever import Retriever

        model = Retriever(self.pretrained, "cpu")
        if model.fingerprint == self.fingerprint:
            merge_adapter(model, self.adapter)
        return model

    def outputs(self, model: "Retriever", batch: Sequence[Window]) -> Sequence[Tensor]:
        return list(model(batch))

    def probes(self, vocabulary: Vocabulary, lines: list[str]) -> list[Window]:
        return [tuple(vocabulary.encode(line)[0].ids) for line in lines]

    def export(self, model: "Retriever", samples: Any) -> Files:
        from evenhand.claims.int8.graph import layers_of
        from evenhand.claims.stance.onnx_export import retriever_files

        return retriever_files(model, samples) if layers_of(model.model) else {}

    def feed(self, files: Files, given: Window) -> dict[str, Any]:
        return {"rows": np.array([given], np.int64)}


class CrossEncoderNetwork(Network[Packed]):
    """From a packed passage to the three logits of each of its concepts."""

    def build(self) -> "CrossEncoder":
        from evenhand.claims.stance.cross_encoder import CrossEncoder

        model = CrossEncoder(self.pretrained)
        if model.fingerprint != self.fingerprint:
            raise EvenhandError(
                f"{self} is not the encoder that this stance model was trained on. Give a folder "
                "with the one that its stance.json names."
            )
        merge_adapter(model, self.adapter)
        return model

    def outputs(self, model: "CrossEncoder", batch: Sequence[Packed]) -> Sequence[Tensor]:
        return list(model(batch).split([len(each.verdicts) for each in batch]))

    def probes(self, vocabulary: Vocabulary, lines: list[str]) -> list[Packed]:
        def concepts(number: int) -> list[str]:
            return [" ".join(line.split()[-7:]) for line in lines[number - 2 : number + 1]]

        return [
            pack(vocabulary.tokenizer, Passage(lines[n], lines[n - 1], (0, 1)), concepts(n))
            for n in range(2, len(lines), 3)
        ]

    def export(self, model: "CrossEncoder", samples: Any) -> Files:
        from evenhand.claims.stance.onnx_export import cross_encoder_files

        return cross_encoder_files(model, samples)

    def feed(self, files: Files, given: Packed) -> dict[str, Any]:
        steps = np.frombuffer(files["steps"], np.float32)[:, None]
        words = np.frombuffer(files["words"], np.int8).reshape(len(steps), -1)
        distances, reach = given.distances()
        return {
            "rows": (words[given.ids] * steps[given.ids])[None],
            "roles": given.roles,
            "verdicts": given.verdicts,
            "first": np.array([reach.start]),
            "last": np.array([reach.stop]),
            "distances": distances,
            "bias": given.bias(),
        }
