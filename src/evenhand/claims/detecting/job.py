"""What is to be done to each chunk, in a form that can be sent to another machine."""

import hashlib
import logging
from collections import Counter
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from evenhand.claims.codebooks import Codebook
from evenhand.claims.corpora.corpus import Corpus
from evenhand.claims.detecting.chunks import Numbered, chunks, packed, tally_of
from evenhand.claims.labelling import Sorter, by_descriptions, categorised
from evenhand.claims.model.info import BUNDLED, ModelInfo
from evenhand.claims.model.recipe import absolute_if_folder

if TYPE_CHECKING:
    from torch import Tensor

    from evenhand.claims.detector import Detector

log = logging.getLogger(__name__)


class Result(NamedTuple):
    number: int  # of the chunk
    articles: bytes
    tally: Counter[str]


Results = Generator[Result, None, None]


@dataclass(frozen=True)
class Job:
    info: ModelInfo
    weights: "dict[str, Tensor]"
    codebook: Codebook | None
    encoder: str | None
    tagger: str | None
    embedder: str | None
    device: str | None
    exact: bool

    @classmethod
    def of(
        cls,
        model: Path | None,
        codebook: Codebook | None,
        pretrained: Iterable[str | Path | None],
        device: str | None,
        exact: bool,
    ) -> Self:
        """`pretrained` holds what replaces the model's encoder, tagger and embedder."""
        from evenhand.claims.model.storage import load_model

        info, weights = load_model(model or BUNDLED)
        if codebook and info.categories:
            log.warning("The detector has learned its categories, so --codebook is not used.")
            codebook = None
        encoder, tagger, embedder = (absolute_if_folder(str(x)) if x else None for x in pretrained)
        return cls(info, weights, codebook, encoder, tagger, embedder, device, exact)

    def manifest(self, corpus: Corpus) -> dict[str, object]:
        """All that the output depends on. The engine, machine and release may change."""
        return {
            "job": "claims detect",
            "input": _digest(map(packed, chunks(corpus))),
            "model": _digest([self.info.model_dump_json().encode()]),
            "codebook": self.codebook and _digest([repr(self.codebook).encode()]),
            "tagger": self.tagger,
            "embedder": self.embedder,
            "exact": self.exact,
        }

    def results(self, numbered: Numbered) -> Results:
        """In this process. The models are loaded for the first call, and kept."""
        from evenhand.claims.detecting.marking import mark_chunks

        detector, sorter = self._models
        for number, marked in mark_chunks(detector, numbered):
            tally = tally_of(marked, self.info.coder)
            if sorter:
                marked = list(categorised(marked, sorter, self.info.coder, tally))
            yield Result(number, packed(marked), tally)

    @cached_property
    def _models(self) -> tuple["Detector", Sorter | None]:
        from evenhand.claims.detector import Detector

        settings = self.device, self.encoder, self.tagger, self.embedder, self.exact
        book = self.codebook
        sorter = by_descriptions(book, self.embedder, self.device) if book else None
        return Detector(self.info, self.weights, *settings), sorter


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:16]
