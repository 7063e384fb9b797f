"""A collection of articles that stays on disk, so that its size doesn't matter."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path

from evenhand.claims.formats.destination import Destination
from evenhand.claims.schema import (
    Article,
    sampling_info,
)
from evenhand.claims.store import Store
from evenhand.errors import Question

log = logging.getLogger(__name__)


class Corpus:
    """Articles that stay on disk. `read`, `label` and `Detector.detect` return one.

    Iterate over it as often as you like. Articles and their claims have the keys of the corpus
    format as attributes, and `to_dict()`. `unreadable` has a message for each file left out,
    and `questions` says which of `read`'s options would settle a refusal or a doubt.
    """

    def __init__(
        self,
        articles: Callable[[], Iterator[Article]],
        size: int,
        files: Sequence[Path] = (),
        unreadable: Sequence[str] = (),
        questions: Sequence[Question] = (),
    ) -> None:
        self._articles = articles
        self._size = size
        self.files = tuple(files)
        self.unreadable = tuple(unreadable)
        self.questions = tuple(questions)

    def __iter__(self) -> Iterator[Article]:
        return self._articles()

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<Corpus of {self._size:,} articles>"

    def save(self, path: str | PathLike[str], *, force: bool = False, delimiter: str = ",") -> None:
        """Write the articles in the format that the file's extension names.

        Args:
            path: A corpus (.jsonl), a DNA database (.dna) or a table (.csv, .tsv, .xlsx, .parquet).
            force: Whether to replace a file that exists.
            delimiter: What stands between the cells of a .csv. German Excel expects `;`.
        """
        Destination(Path(path), force, delimiter, self.files).write(self)


def spool(articles: Iterable[Article]) -> Corpus:
    """Keep a stream on disk for as long as the corpus is in use."""
    store = Store()
    with store.transaction():
        for article in articles:
            store.add(article)
    return Corpus(store.__iter__, len(store))


def describe(articles: Iterable[Article]) -> str:
    """Return what to call some articles in a message."""
    files = articles.files if isinstance(articles, Corpus) else ()
    if not files:
        return "the corpus"
    return str(files[0]) + (f" and {len(files) - 1:,} more files" if len(files) > 1 else "")


def for_training(corpus: Corpus) -> Corpus:
    """Leave out a project's random sample, which after training would not show a model's errors."""

    def articles() -> Iterator[Article]:
        return (each for each in corpus if not (found := sampling_info(each)) or not found.held_out)

    size = sum(1 for _ in articles())
    if size < len(corpus):
        log.info("Articles kept out of training for the random sample: %d.", len(corpus) - size)
    return Corpus(articles, size, corpus.files, corpus.unreadable)
