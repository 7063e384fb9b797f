"""How the stance model's two networks are built, run and exported."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor

from evenhand.cache import Files
from evenhand.claims.int8.network import Network
from evenhand.claims.stance.adapters import merge_adapter
from evenhand.claims.stance.packing import Packed, pack
from evenhand.claims.stance.passages import Passage
from evenhand.claims.tokenizer import Vocabulary, Window
from evenhand.errors import EvenhandError

if TYPE_CHECKING:  # transformers takes seconds to import, and a cached conversion doesn't need it
    from evenhand.claims.stance.cross_encoder import Deberta
    from evenhand.claims.stance.retriever import Retriever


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

    def feed(self, files: Files, batch: Sequence[Window]) -> dict[str, Any]:
        return {"rows": np.array(batch, np.int64)}


def require_encoder(model: "Deberta", name: str, fingerprint: str) -> None:
    if model.fingerprint != fingerprint:
        raise EvenhandError(
            f"'{name}' is not the encoder that this model was trained on. Give --stance-encoder a "
            "folder with the one that its stance.json or model.json names."
        )


class CrossEncoderNetwork(Network[Packed]):
    """From a packed passage to the three logits of each of its concepts."""

    def build(self) -> "Deberta":
        require_encoder(model := self.unadapted(), self.pretrained, self.fingerprint)
        merge_adapter(model, self.adapter)
        return model

    def unadapted(self) -> "Deberta":
        from evenhand.claims.stance.cross_encoder import CrossEncoder

        return CrossEncoder(self.pretrained)

    def outputs(self, model: "Deberta", batch: Sequence[Packed]) -> Sequence[Tensor]:
        return list(model(batch).split([len(each.verdicts) for each in batch]))

    def probes(self, vocabulary: Vocabulary, lines: list[str]) -> list[Packed]:
        def concepts(number: int) -> list[str]:
            return [" ".join(line.split()[-7:]) for line in lines[number - 2 : number + 1]]

        return [
            pack(vocabulary.tokenizer, Passage(lines[n], lines[n - 1], (0, 1)), concepts(n))
            for n in range(2, len(lines), 3)
        ]

    def export(self, model: "Deberta", samples: Any) -> Files:
        from evenhand.claims.stance.onnx_export import deberta_files

        return deberta_files(model, samples)

    def feed(self, files: Files, batch: Sequence[Packed]) -> dict[str, Any]:
        (given,) = batch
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
