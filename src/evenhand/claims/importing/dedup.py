"""Find the copies of a story, as an agency's is in every paper, and give them one `group`."""

import re
import tempfile
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from evenhand.claims.corpus import Corpus
from evenhand.claims.importing.alignment import is_excerpts
from evenhand.claims.schema import Article
from evenhand.progress import progress

# Find articles that are nearly the same, as an agency's story is in every paper that ran it.
#
# Two are copies if at least half of the shorter one's four-word phrases are in the other, and it is
# at least a third as long. Only articles that share one of their lowest phrase hashes are compared,
# so the work grows with the corpus and not with its square.

_WORD = re.compile(r"\w+")
_WORDS_IN_A_PHRASE = 4
_SHARED = 0.5
_LENGTH_RATIO = 3
# Half of a teaser can be a paywall's notice, so short texts must agree further.
_FEWEST_SHARED, _SHARED_IF_SHORT = 30, 0.8
_TINY = 10  # phrases, which must all agree
_ANCHORS = 24
_MOST_COMPARED = 8
_MIX = np.uint64(0x9E3779B97F4A7C15)

Hashes = NDArray[np.uint64]


def copies(texts: Iterable[str]) -> Iterator[tuple[int, int]]:
    """Pairs of positions, the earlier first. Chained, they join all copies of a story."""
    with tempfile.TemporaryFile() as file:
        ends, anchors = [0], []
        for text in texts:
            hashes = _phrases(text)
            ends.append(ends[-1] + file.write(hashes.tobytes()))
            anchors.append(hashes[:_ANCHORS].copy())
        for later, candidates in _candidates(anchors):
            own = _load(file, ends, later)
            yield from ((c, later) for c in candidates if _are_copies(own, _load(file, ends, c)))


def _phrases(text: str) -> Hashes:
    """Sorted, each once."""
    words = _WORD.findall(unicodedata.normalize("NFC", text).casefold().replace("\xad", ""))
    codes = np.fromiter(map(zlib.crc32, map(str.encode, words)), np.uint64, len(words))
    width = min(_WORDS_IN_A_PHRASE, len(words))
    hashes: Hashes = np.zeros(len(words) - width + bool(words), np.uint64)
    for shift in range(width):
        hashes = (hashes ^ (hashes >> np.uint64(29)) ^ codes[shift : shift + len(hashes)]) * _MIX
    hashes.sort()
    is_new: NDArray[np.bool_] = np.append(True, hashes[1:] != hashes[:-1])[: len(hashes)]
    return hashes[is_new]


def _candidates(anchors: list[Hashes]) -> Iterator[tuple[int, list[int]]]:
    """For each anchor, the first and the latest earlier article with it; the likeliest first."""
    lengths = [len(each) for each in anchors]
    values = np.concatenate([np.empty(0, np.uint64), *anchors])
    order = np.argsort(values, kind="stable")
    values, owners = values[order], np.repeat(np.arange(len(anchors)), lengths)[order]
    repeats = np.flatnonzero(values[1:] == values[:-1]) + 1
    firsts = np.searchsorted(values, values[repeats])
    later, earlier = np.tile(owners[repeats], 2), np.append(owners[firsts], owners[repeats - 1])
    pairs, shared = np.unique(later * len(anchors) + earlier, return_counts=True)
    later, earlier = np.divmod(pairs[np.lexsort((-shared, pairs // len(anchors)))], len(anchors))
    articles, starts = np.unique(later, return_index=True)
    for article, candidates in zip(articles.tolist(), np.split(earlier, starts[1:]), strict=False):
        yield article, candidates[:_MOST_COMPARED].tolist()


def _load(file: IO[bytes], ends: list[int], position: int) -> Hashes:
    file.seek(ends[position])
    return np.frombuffer(file.read(ends[position + 1] - ends[position]), np.uint64)


def _are_copies(one: Hashes, other: Hashes) -> bool:
    shorter, longer = sorted((len(one), len(other)))
    if longer > _LENGTH_RATIO * shorter:
        return False
    shared = len(np.intersect1d(one, other, assume_unique=True))
    needed = min(max(_SHARED * shorter, _FEWEST_SHARED), _SHARED_IF_SHORT * shorter)
    return shared == longer if shorter < _TINY else shared >= needed


# Mark the copies of each story in a corpus, and give them one `group`.

Node = TypeVar("Node")


class _Entry(NamedTuple):
    id: str
    group: str | None
    rank: tuple[bool, str, int]  # the lowest is the original: coded, then earliest, then longest


class Stories:
    def __init__(self, corpus: Corpus) -> None:
        entries: list[_Entry] = []

        def texts() -> Iterator[str]:
            with progress("Looking for duplicates", len(corpus)) as advance:
                for article in corpus:
                    rank = (article.claims is None, (article.date or "9")[:10], -len(article.text))
                    entries.append(_Entry(article.id, article.group, rank))
                    # That two articles quote the same words doesn't make them copies.
                    yield "" if is_excerpts(article) else article.text
                    advance(1)

        stories = [
            sorted((entries[at] for at in sorted(story)), key=lambda entry: entry.rank)
            for story in _connected(copies(texts()))
        ]
        self.copies = {first.id: [copy.id for copy in rest] for first, *rest in stories}
        self._originals = {copy.id: first.id for first, *rest in stories for copy in rest}
        # Where copies are in different groups already, those groups become one.
        names = [[entry.group or entry.id for entry in story] for story in stories]
        given = {entry.group for entry in entries}
        joined = _connected((story[0], name) for story in names for name in story)
        self._groups = {
            name: next((each for each in together if each in given), together[0])
            for together in joined
            for name in together
        }

    def marked(self, articles: Iterable[Article], drop: bool) -> Iterator[Article]:
        for article in articles:
            update = {}
            if group := self._groups.get(article.group or article.id):
                update["group"] = group
            if original := self._originals.get(article.id):
                update["duplicate_of"] = original
            if not (drop and original):
                yield Article.model_validate(article.to_dict() | update) if update else article


def _connected(pairs: Iterable[tuple[Node, Node]]) -> list[list[Node]]:
    """The sets that the pairs join, each in the order of first mention."""
    leaders: dict[Node, Node] = {}

    def leader(node: Node) -> Node:
        while leaders.setdefault(node, node) != node:
            leaders[node] = leaders[leaders[node]]
            node = leaders[node]
        return node

    for one, other in pairs:
        first = leader(one)
        leaders[leader(other)] = first
    sets: dict[Node, list[Node]] = defaultdict(list)
    for node in leaders:
        sets[leader(node)].append(node)
    return list(sets.values())
