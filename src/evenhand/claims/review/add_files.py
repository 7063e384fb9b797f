"""Add whatever a user gives: articles, coded files, colleagues' copies, or a table of names."""

import logging
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from evenhand import tables
from evenhand.claims.actors.aliases import COLUMNS
from evenhand.claims.codebook import read_codebook
from evenhand.claims.corpus import Corpus
from evenhand.claims.formats import jsonl
from evenhand.claims.formats.hints import Hints
from evenhand.claims.gold import some
from evenhand.claims.importing.alignment import is_excerpts
from evenhand.claims.importing.inputs import find_files
from evenhand.claims.importing.read import read_each
from evenhand.claims.project.article import ArticleState
from evenhand.claims.project.copies import merge_copy
from evenhand.claims.project.database import Project, is_project_file
from evenhand.claims.project.history import Step, file_digest
from evenhand.claims.project.index import rank_rare_actors
from evenhand.claims.project.opening import read_project
from evenhand.claims.quotations import Finder
from evenhand.claims.review.actors import add_actors
from evenhand.claims.review.add_articles import add_articles
from evenhand.claims.review.codebook import add_codebook
from evenhand.claims.schema import Article
from evenhand.errors import UnreadableFileError
from evenhand.numerals import counted
from evenhand.tables.headers import plain

Role = Literal["articles", "copy", "actors", "codebook"]

_HEADINGS: dict[Role, tuple[set[str], set[str]]] = {  # one of these, and none but these
    "actors": (
        set(map(plain, COLUMNS["actor"])),
        {plain(name) for names in COLUMNS.values() for name in names} | {"claims", "stated"},
    ),
    "codebook": (
        {"code", "label"},
        set("code label description example examples major parent claims".split()),
    ),
}


@dataclass(frozen=True)
class Delivery:
    """Files that are read and sorted, of which nothing is in a project yet."""

    paths: Sequence[Path]  # of the articles
    hints: Hints
    corpus: Corpus | None
    warnings: Sequence[logging.LogRecord]  # held back, since they may not hold for the project
    others: Sequence[tuple[Role, Path]]


def read_files(paths: Sequence[Path], hints: Hints, codebook: Path | None = None) -> Delivery:
    files = [(_role(each.path), each.path) for each in (find_files(paths) if paths else [])]
    others = [(role, path) for role, path in files if role != "articles"]
    # A folder's name is part of its articles' ids.
    paths = [path for role, path in files if role == "articles"] if others else paths
    with _held_warnings() as warnings:
        corpus = read_each([paths], hints)[0] if paths else None
    if codebook:
        read_codebook(codebook)
        others.append(("codebook", codebook))
    return Delivery(paths, hints, corpus, warnings, others)


def add_files(project: Project, delivery: Delivery, author: str, again: bool = True) -> str:
    """Add the files, and say what each changed.

    Without `again`, the same codebook or table of actors as last time is passed over. The command
    that opens a project each day would otherwise take back what was renamed on the page.
    """
    conflicts, news = project.value("SELECT count(*) FROM conflicts"), []
    given = {
        path: file_digest(path.read_bytes()) for role, path in delivery.others if role != "copy"
    }
    others = [
        (role, path)
        for role, path in delivery.others
        if again or role == "copy" or project.setting(f"last_{role}") != given[path]
    ]
    for role, path in others:
        if role == "copy":
            with read_project(path) as copy:
                said = merge_copy(project, copy, Step("copy", author, f"Merged {path.name}"))
            rank_rare_actors(project)
            news.append(f"{path.name}: {' '.join(said) or 'The project has all of it already.'}")
        elif role == "codebook":
            news.append(add_codebook(project, path, author))
    if delivery.corpus:
        news.append(_add_corpus(project, delivery, delivery.corpus, author))
    news += [add_actors(project, p, author) for role, p in others if role == "actors"]
    project.store_settings(
        **{f"last_{role}": given[path] for role, path in others if path in given and not again}
    )
    if (more := project.value("SELECT count(*) FROM conflicts") - conflicts) > 0:
        news.append(f"There {'is' if more == 1 else 'are'} {counted(more, 'conflict')} to settle.")
    return "\n".join(news)


def _role(path: Path) -> Role:
    with suppress(OSError, UnreadableFileError):  # `read` says what is wrong
        if is_project_file(path):
            return "copy"
        if path.suffix.lower() in tables.SUFFIXES:
            headings = set(map(plain, tables.read(path, COLUMNS).headings))
            for role, (needed, allowed) in _HEADINGS.items():
                if headings & needed and headings <= allowed:
                    return role
    return "articles"


def _add_corpus(project: Project, delivery: Delivery, corpus: Corpus, author: str) -> str:
    step = Step("file", author, f"Added {some([path.name for path in corpus.files], 3)}")
    quoted = {each.id: each for each in _quoted_articles(project, corpus)}
    with tempfile.TemporaryDirectory() as folder:
        if quoted:  # a table of claims is read again, beside the articles that it quotes
            jsonl.write(quoted.values(), own := Path(folder) / "articles.jsonl")
            corpus = read_each([[own, *delivery.paths]], delivery.hints)[0]
        for warning in [] if quoted else delivery.warnings:
            logging.getLogger(warning.name).handle(warning)
        return add_articles(project, corpus, step, quoted)


def _quoted_articles(project: Project, corpus: Corpus) -> Iterator[Article]:
    for excerpts in filter(is_excerpts, corpus):
        for number in project.numbers("id = ?", excerpts.id)[:1]:
            with project.transaction() as db:
                article = Article.model_validate(ArticleState(db, number).record)
            quotations = (excerpts.text[c.start : c.end] for c in excerpts.claims or [])
            if any(map(Finder(article.text).find, quotations)):
                # To be placed in it, statements must take it for a whole article.
                yield (
                    article.model_copy(update={"excerpts": False})
                    if is_excerpts(article)
                    else article
                )


@contextmanager
def _held_warnings() -> Iterator[list[logging.LogRecord]]:
    held, thread = list[logging.LogRecord](), threading.get_ident()

    def passes(record: logging.LogRecord) -> bool:
        held.extend([record] * (record.thread == thread))
        return record.thread != thread

    logging.getLogger(read_each.__module__).addFilter(passes)
    try:
        yield held
    finally:
        logging.getLogger(read_each.__module__).removeFilter(passes)
