"""A collection of articles that stays on disk, so that its size doesn't matter."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path

from evenhand.claims.corpora.articles import Article
from evenhand.claims.corpora.store import Store
from evenhand.claims.corpora.writing import Destination


class Corpus:
    """Articles, kept on disk. `read`, `label` and `Detector.detect` make one.

    Iterate over it as often as you like. Articles and their claims have the keys of the corpus
    format as attributes, and `to_dict()`. `unreadable` has a message for each file left out.
    """

    def __init__(
        self,
        articles: Callable[[], Iterator[Article]],
        size: int,
        files: Sequence[Path] = (),
        unreadable: Sequence[str] = (),
    ) -> None:
        self._articles = articles
        self._size = size
        self.files = tuple(files)
        self.unreadable = tuple(unreadable)

    def __iter__(self) -> Iterator[Article]:
        return self._articles()

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<Corpus of {self._size:,} articles>"

    def save(self, path: str | PathLike[str], *, force: bool = False, delimiter: str = ",") -> None:
        """Write a corpus (.jsonl), a DNA database (.dna) or a table (.csv, .xlsx, .parquet)."""
        Destination(Path(path), force, delimiter, self.files).write(self)


def spool(articles: Iterable[Article]) -> Corpus:
    """Keep a stream on disk for as long as the corpus is in use."""
    store = Store()
    with store.transaction():
        for article in articles:
            store.add(article)
    return Corpus(store.__iter__, len(store))


def describe(articles: Iterable[Article]) -> str:
    """What to call some articles in a message."""
    files = articles.files if isinstance(articles, Corpus) else ()
    if not files:
        return "the corpus"
    return str(files[0]) + (f" and {len(files) - 1:,} more files" if len(files) > 1 else "")
