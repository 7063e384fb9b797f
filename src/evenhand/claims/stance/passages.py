"""What the stance model reads of an article: a passage and its context, without people's names."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from evenhand.claims.masking.masker import Masker
from evenhand.claims.sentences import Span, normalise, replace_spans

_NAME = "X"


@dataclass(frozen=True)
class Passage:
    """What an actor says, after the sentence before it."""

    text: str
    context: str = ""
    actor: Span | None = None  # where `text` names the actor, if it does


def passages_of(
    text: str, sentences: Sequence[Span], places: Sequence[tuple[Span, Span | None]], masker: Masker
) -> list[Passage]:
    """Return a passage for each place, which is a span of the article and that of its actor."""
    sentences = sorted(sentences)
    starts = [start for start, _ in sentences]
    reaches = [
        range(max(bisect_left(starts, start) - 1, 0), bisect_right(starts, end - 1))
        for (start, end), _ in places
    ]
    needed = sorted(set(chain(*reaches)))
    found = masker.spans([text[slice(*sentences[number])] for number in needed])
    names = {
        number: [(starts[number] + start, starts[number] + end) for start, end in own]
        for number, own in zip(needed, found, strict=True)
    }
    return [
        _masked(text, span, actor, [name for number in reach for name in names[number]], begin)
        for (span, actor), reach in zip(places, reaches, strict=True)
        for begin in [min(span[0], starts[reach[0]]) if reach else span[0]]
    ]


def _masked(text: str, span: Span, actor: Span | None, names: list[Span], begin: int) -> Passage:
    def between(first: int, last: int) -> str:
        inside = [(max(a, first), min(b, last)) for a, b in names if a < last and first < b]
        hidden = [(a - first, b - first) for a, b in inside]
        return normalise(replace_spans(text[first:last], hidden, _NAME))[0]

    mention = None
    if actor and span[0] <= actor[0] < actor[1] <= span[1]:
        first = min([actor[0], *(a for a, b in names if a < actor[0] < b)])
        mention = len(between(span[0], first)), len(between(span[0], actor[1]))
    return Passage(between(*span), between(begin, span[0]).strip(), mention)
