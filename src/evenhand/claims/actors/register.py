"""Where an article names people, indexed so that a long one is searched as fast as a short one."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from evenhand.claims.actors.spelling import folded
from evenhand.claims.text.sentences import Span

Parts = tuple[str, ...]  # the words of a name, folded
_FOLLOWING = 3  # characters by which the word after a name is looked up


@dataclass(frozen=True)
class Entry:
    span: Span
    name: str


class Register:
    """Every list of entries is in the order of the text."""

    def __init__(self, text: str, entries: Sequence[Entry]) -> None:
        self._text, self.entries = text, entries
        self._named: dict[Parts, list[Entry]] = defaultdict(list)
        self._ending: dict[Parts, list[Entry]] = defaultdict(list)
        self._beginning: dict[Parts, list[Entry]] = defaultdict(list)
        self._followed_by: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            parts, end = tuple(folded(entry.name)), entry.span[1]
            self._named[parts].append(entry)
            for size in range(1, len(parts)):
                self._ending[parts[-size:]].append(entry)
                self._beginning[parts[:size]].append(entry)
            if " " not in entry.name:
                self._followed_by[text[end : end + _FOLLOWING]].append(entry)
        self._whole = {entry.name for entry in entries if " " in entry.name}
        self._lengths = set(map(len, self._whole))

    def has(self, name: str) -> bool:
        return tuple(folded(name)) in self._named

    def longer_than(self, name: str) -> list[Entry]:
        """Those that end in it, or else begin with it: "Ban" is Ban Ki-moon."""
        parts = tuple(folded(name))
        found = self._ending.get(parts) or self._beginning.get(parts, [])
        # One that holds another whole name has a title, or a neighbour, stuck to it.
        stuck = {each for each in {e.name for e in found} if self._inside(each) - {name, each}}
        return [entry for entry in found if entry.name not in stuck] or found

    def spans_of(self, name: str) -> list[Span]:
        """Where it stands, in full or as its last words."""
        parts = tuple(folded(name))
        endings = (parts[first:] for first in range(len(parts)))
        return sorted(entry.span for each in endings for entry in self._named.get(each, []))

    def single_name_before(self, word: str) -> str | None:
        following = f" {word}"
        near = self._followed_by.get(following[:_FOLLOWING], [])
        return next((e.name for e in near if self._text.startswith(following, e.span[1])), None)

    def _inside(self, name: str) -> set[str]:
        pieces = (name[at : at + n] for n in self._lengths for at in range(len(name) - n + 1))
        return self._whole.intersection(pieces)


def count_up_to(entries: Sequence[Entry], offset: int) -> int:
    return bisect_right(entries, offset, key=lambda entry: entry.span[0])


def nearest(entries: Sequence[Entry], span: Span) -> Entry:
    """The last one before `span`, or else the first one after it."""
    return entries[max(0, count_up_to(entries, span[0]) - 1)]
