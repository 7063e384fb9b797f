"""An article as the model sees it: numbered lines, in as many excerpts as its context needs."""

import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from evenhand.claims.coder import SplitArticle
from evenhand.claims.llm.placeholders import Placeholders
from evenhand.claims.sentences import Span, normalise

_BYTES_IN_A_TOKEN = 3.5  # most models take more, in German and English
_OPENING, _BEFORE, _AFTER = 2, 4, 1  # sentences that are shown beside an excerpt's own
_SHARE_OF_OVERLAP = 0.3


def tokens(text: str) -> int:
    """Return about how many tokens a text is. Each model has a tokenizer of its own."""
    return math.ceil(len(text.encode()) / _BYTES_IN_A_TOKEN)


@dataclass(frozen=True)
class Excerpt:
    """The text of one request. Each sentence is its `own` to one excerpt, and context to others."""

    text: str
    own: frozenset[int]
    shown: frozenset[int]


class ShownArticle:
    """An article's sentences, its title and author, and any further lines, masked as one text."""

    def __init__(
        self,
        article: SplitArticle,
        masked: bool,
        tagger: str | None,
        actors: Sequence[tuple[str, bool]] = (),
    ) -> None:
        """Find the people. `actors` are names that are to be shown too, and if each is a person."""
        self.article, self.is_masked, count = article, masked, len(article.sentences)
        title, author = article.header.title or "", article.header.speaker or article.header.author
        title = "" if title in article.text else title
        self.lines = [*map(article.sentence, range(count)), title, author or ""]
        self._first_actor = len(self.lines)
        self.lines += [name for name, _ in actors]
        known = [n for n, (_, is_person) in enumerate(actors, self._first_actor) if is_person]
        self.people = Placeholders(self.lines, tagger, known)

    def line(self, number: int, part: Span | None = None) -> str:
        """Return a line without the breaks and chat marks by which it could pose as more."""
        text = self.lines[number][slice(*part or (None,))]
        if self.is_masked:
            text = self.people.masked(number, part)
        return " ".join(normalise(text)[0].split()).replace("<|", "< |")

    def actor(self, number: int) -> str:
        return self.line(self._first_actor + number)

    def excerpts(self, room: int) -> Iterator[Excerpt]:
        """Yield excerpts of at most about `room` tokens: the whole article, if it fits."""
        count = len(self.article.sentences)
        pieces = [(number, self.line(number)) for number in range(count)]
        if sum(_cost(text) for _, text in pieces) + tokens(self._heading()) <= room:
            if any(text for _, text in pieces):
                yield self._excerpt(pieces, range(count), [])
            return
        overlap = int(room * _SHARE_OF_OVERLAP)
        room -= overlap + tokens(self._heading())
        # Text without full stops is one sentence, of any length.
        pieces = [(n, part) for n, text in pieces for part in textwrap.wrap(text, overlap)]
        first_piece = {number: at for at, (number, _) in reversed(list(enumerate(pieces)))}
        start = 0
        while start < len(pieces):
            end, used = start + 1, _cost(pieces[start][1])
            while end < len(pieces) and (used := used + _cost(pieces[end][1])) <= room:
                end += 1
            # A person's party or office is usually given only where they are first named.
            named = (name for n, _ in pieces[start:end] for name in self.people.in_line(n))
            introductions = (self.people.of_person[name.person][0].line for name in named)
            wanted = [
                *range(start - 1, start - 1 - _BEFORE, -1),
                *range(end, end + _AFTER),
                *(first_piece[line] for line in introductions),
                *range(_OPENING),
            ]
            beside = [
                at for at in dict.fromkeys(wanted) if 0 <= at < start or end <= at < len(pieces)
            ]
            costs = accumulate(_cost(pieces[at][1]) for at in beside)
            fitting = [at for at, cost in zip(beside, costs, strict=True) if cost <= overlap]
            yield self._excerpt(pieces, range(start, end), fitting)
            start = end

    def _heading(self) -> str:
        count = len(self.article.sentences)
        known = {"Title": self.line(count), "Author": self.line(count + 1)}
        return "".join(f"{key}: {text[:200]}\n" for key, text in known.items() if text)

    def _excerpt(
        self, pieces: Sequence[tuple[int, str]], own: range, beside: Sequence[int]
    ) -> Excerpt:
        lines, previous, spans = [], None, self.article.sentences
        for at in sorted([*own, *beside]):
            number, text = pieces[at]
            if previous is not None and at > previous + 1:
                lines.append("[...]")
            elif previous is not None and number:
                between = self.article.text[spans[number - 1][1] : spans[number][0]]
                lines += [""] * bool(re.search(r"[\r\n]", between))
            lines.append(f"{number + 1}: {text}")
            previous = at
        return Excerpt(
            self._heading() + "\n".join(lines),
            frozenset(pieces[at][0] for at in own),
            frozenset(pieces[at][0] for at in [*own, *beside]),
        )


def _cost(line: str) -> int:
    return tokens(line) + 3  # with its number
