"""An article as the detector reads it: masked tokens, with the way back to its text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from evenhand.claims.masking.masker import Masker, pronoun_spans
from evenhand.claims.sentences import Span
from evenhand.claims.tokenizer import Aligned, Tokenizer, Vocabulary, Window

_SENTENCES_AT_ONCE = 1500


class Role(IntEnum):
    """What a token stands for. Only the actor head is told, and never whose name it is."""

    NOTHING = 0  # such as [CLS]
    WORD = 1
    NAME = 2
    PRONOUN = 3


@dataclass(frozen=True, slots=True)
class Piece:
    """A sentence, or as much of a long one as the encoder reads at once."""

    sentence: int
    offset: int  # of the sentence, in the article
    ids: Window
    roles: Sequence[Role]
    spans: Sequence[Span | None]  # in the sentence

    def tokens_in(self, span: Span | None) -> list[int]:
        """Return the tokens that overlap a span of the article."""
        start, end = (each - self.offset for each in span or (0, 0))
        return [n for n, own in enumerate(self.spans) if own and own[0] < end and start < own[1]]


def pieces_of(
    text: str, sentences: Sequence[Span], vocabulary: Vocabulary, masker: Masker
) -> list[Piece]:
    tokenizer, pieces = Tokenizer(vocabulary, masker), list[Piece]()
    for first in range(0, len(sentences), _SENTENCES_AT_ONCE):
        texts = [text[start:end] for start, end in sentences[first : first + _SENTENCES_AT_ONCE]]
        for number, aligned in enumerate(tokenizer.align(texts, by_token=True), first):
            pronouns = set(pronoun_spans(texts[number - first], masker.language))
            pieces += _pieces(number, sentences[number][0], aligned, pronouns)
    return pieces


def _pieces(number: int, offset: int, aligned: Aligned, pronouns: set[Span]) -> Iterator[Piece]:
    known: dict[Span | None, Role] = {None: Role.NOTHING}
    known |= {each: Role.PRONOUN if each in pronouns else Role.NAME for each in aligned.hidden}
    for ids, tokens in aligned.windows:
        spans = [None if each is None else aligned.spans[each] for each in tokens]
        yield Piece(number, offset, ids, [known.get(each, Role.WORD) for each in spans], spans)
