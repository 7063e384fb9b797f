"""Mark the copies of each story in a corpus, and give them one `group`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from evenhand.claims.corpora.articles import Article
from evenhand.claims.corpora.corpus import Corpus
from evenhand.claims.importing.duplicates import copies
from evenhand.claims.importing.excerpts import is_excerpts
from evenhand.progress import progress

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
