"""The second stage: a larger network that reads again the sentences that the first is unsure of.

It is the lower layers of the stance model's pretrained encoder, and reads what the first stage's
tokens spell. So both see the same masked words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from torch import Tensor

from evenhand.claims.detector_v2.config import SecondStage
from evenhand.claims.int8.network import Backend
from evenhand.claims.stance.backends import CrossEncoderNetwork
from evenhand.claims.stance.packing import Packed, pack
from evenhand.claims.stance.passages import Passage
from evenhand.claims.tokenizer import Vocabulary, Window

if TYPE_CHECKING:  # transformers takes seconds to import, and a cached conversion doesn't need it
    from evenhand.claims.stance.cross_encoder import Deberta

SECOND_STAGE = "second_stage."  # the names of its weights begin with this


def _packed(sentence: str, vocabulary: Vocabulary) -> Packed:
    return pack(vocabulary.tokenizer, Passage(sentence), [])


def respelt(window: Window, first: Vocabulary, second: Vocabulary) -> Packed:
    """Return the second stage's tokens for those of the first."""
    return _packed(first.tokenizer.decode(list(window)), second)


@dataclass(frozen=True)
class SecondNetwork(CrossEncoderNetwork):
    """From a sentence's tokens to its log odds of being a claim."""

    depth: int

    def unadapted(self) -> "Deberta":
        from evenhand.claims.stance.cross_encoder import SentenceClassifier

        return SentenceClassifier(self.pretrained, self.depth)

    def outputs(self, model: "Deberta", batch: Sequence[Packed]) -> Sequence[Tensor]:
        return list(model(batch))

    def probes(self, vocabulary: Vocabulary, lines: list[str]) -> list[Packed]:
        return [_packed(line, vocabulary) for line in lines]


@dataclass(frozen=True)
class SecondReader:
    settings: SecondStage
    backend: Backend[Packed]
    first_vocabulary: Vocabulary

    def revised(self, windows: Sequence[Window], log_odds: Sequence[float]) -> list[float]:
        """Return the first stage's log odds, with its own weighed into the doubtful ones."""
        settings, pairs = self.settings, list(zip(windows, log_odds, strict=True))
        doubtful = list(dict.fromkeys(window for window, z in pairs if settings.doubts(z)))
        vocabularies = self.first_vocabulary, self.backend.vocabulary
        logits = self.backend.run([respelt(each, *vocabularies) for each in doubtful])
        own = {
            window: each.item() + settings.offset
            for window, each in zip(doubtful, logits, strict=True)
        }
        return [z + settings.share * (own[w] - z) if settings.doubts(z) else z for w, z in pairs]
