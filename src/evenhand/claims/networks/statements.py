"""A corpus's statements as an array of numbers, so that millions of them fit in memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from evenhand.claims.corpora.articles import Article, Claim, Coding
from evenhand.claims.networks.codings import counted
from evenhand.claims.networks.concepts import Concepts
from evenhand.claims.networks.settings import Settings, clock_time
from evenhand.claims.networks.variables import getter
from evenhand.progress import progress

Statements = NDArray[np.void]
Mask = NDArray[np.bool_]

MISSING = -1
STATEMENT = np.dtype(
    [
        ("article", "i4"),  # its place in the corpus
        ("claim", "i4"),  # its place in the article
        ("category", "i4"),  # its place in the claim
        ("start", "i4"),
        ("group", "i4"),
        ("time", "datetime64[s]"),
        ("polarity", "i1"),  # 0 where it is unknown
        ("unreviewed", "?"),
        ("row", "i4"),
        ("column", "i4"),
    ]
)
_NO_TIME = np.datetime64("NaT", "s")


@dataclass(frozen=True)
class Variable:
    labels: list[str]  # sorted
    codes: NDArray[np.int32]  # for each statement, an index into the labels, or MISSING


@dataclass(frozen=True)
class Collection:
    statements: Statements  # with no rows and columns yet
    variables: dict[str, Variable]
    dates: NDArray[np.datetime64]  # of all dated articles, with statements or without
    coders: set[str]
    set_aside: int  # statements of codings that don't count


def collect(corpus: Iterable[Article], settings: Settings, concepts: Concepts) -> Collection:
    """One statement for each category of each claim that counts, with the variables in use."""
    names = settings.rows, settings.columns, *settings.only, *settings.exclude
    values: dict[str, list[int]] = {name: [] for name in names}
    numbers = {name: _numbering() for name in values}
    getters = [(None if n == "concept" else getter(n), numbers[n], values[n]) for n in values]
    groups, dates, all_coders, set_aside = _numbering(), [], set[str](), 0

    def records() -> Iterator[tuple[object, ...]]:
        nonlocal set_aside
        for place, article in enumerate(_with_progress(corpus)):
            time = np.datetime64(clock_time(article.date), "s") if article.date else _NO_TIME
            dates.append(time)
            group = groups[article.group or article.id]
            codings, claims = article.all_codings(), article.coded_claims()
            all_coders.update(name for coding in codings for name in coding.names)
            for index, counts in enumerate(counted(codings, claims, settings)):
                coding, claim = claims[index]
                if not counts:
                    set_aside += len(concepts.of(claim))
                    continue
                unreviewed, polarity = coding.kind == "predicted", claim.polarity or 0
                for nth, concept in enumerate(concepts.of(claim)):
                    for get, number, codes in getters:
                        value = get(article, claim) if get else concept
                        codes.append(MISSING if value in (None, "") else number[str(value)])
                    yield place, index, nth, claim.start, group, time, polarity, unreviewed, 0, 0

    statements = np.fromiter(records(), STATEMENT)
    known = np.array(dates, dtype="datetime64[s]")
    return Collection(
        statements,
        {name: _variable(list(numbers[name]), values[name]) for name in values},
        known[~np.isnat(known)],
        all_coders,
        set_aside,
    )


def sources(
    corpus: Iterable[Article], statements: Statements
) -> Iterator[tuple[int, Article, Coding, Claim]]:
    """Read the corpus again for the texts: each statement's index and origin, in corpus order."""
    wanted = defaultdict(list)
    for index, (place, claim) in enumerate(statements[["article", "claim"]].tolist()):
        wanted[place].append((index, claim))
    for place, article in enumerate(_with_progress(corpus)):
        if place in wanted:
            claims = article.coded_claims()
            for index, claim in wanted[place]:
                yield index, article, claims[claim][0], claims[claim][1]


def _with_progress(corpus: Iterable[Article]) -> Iterator[Article]:
    with progress("Reading articles", len(corpus) if isinstance(corpus, Sized) else 0) as advance:
        for article in corpus:
            yield article
            advance(1)


def _numbering() -> defaultdict[str, int]:
    """Gives each key that it hasn't seen the next number."""
    return defaultdict(count().__next__)


def _variable(labels: list[str], codes: list[int]) -> Variable:
    rank = {label: place for place, label in enumerate(sorted(labels))}
    recode = np.array([*map(rank.get, labels), MISSING], dtype=np.int32)
    return Variable(list(rank), recode[np.array(codes, dtype=np.intp)])
