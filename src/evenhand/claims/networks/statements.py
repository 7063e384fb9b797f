"""A corpus's statements as an array of numbers, so that millions of them fit in memory."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from evenhand.claims.checked import is_finished, predictions
from evenhand.claims.codebook import Codebook
from evenhand.claims.formats.dna.contents import STANDARD_TYPE, TYPE_KEY
from evenhand.claims.gold import some
from evenhand.claims.networks.settings import Settings, clock_time
from evenhand.claims.schema import Article, Claim, Coding, sampling_info
from evenhand.errors import EvenhandError
from evenhand.progress import progress

log = logging.getLogger(__name__)

# Whose statements count, where an article has been coded more than once.

Claims = Sequence[tuple[Coding, Claim]]


def counted(codings: Sequence[Coding], claims: Claims, settings: Settings) -> list[bool]:
    """For each claim of an article, whether it counts."""
    if named := settings.coders:
        counts = [coding.coder in named or claim.coder in named for coding, claim in claims]
    elif len(codings) > 1:
        counts = _most_trusted(codings, claims)
    else:
        counts = [True] * len(claims)
    is_shared = sum(len(coding.names) for coding in codings) > 1
    return _without_echoes(claims, counts) if is_shared and not settings.dna_compatible else counts


def _most_trusted(codings: Sequence[Coding], claims: Claims) -> list[bool]:
    """Each coding in order of trust adds the passages that none before it has marked."""
    counts = [False] * len(claims)
    for trusted in _by_trust(codings):
        marked = [claim for (_, claim), taken in zip(claims, counts, strict=True) if taken]
        for index, (coding, claim) in enumerate(claims):
            if coding.coder == trusted.coder:
                rivals = [other for other in marked if _overlap(claim, other)]
                if rivals and coding.kind == "predicted" and _has_company(index, claims):
                    rivals = [other for other in rivals if _answers(other, claim)]
                counts[index] = not rivals
    return counts


def _has_company(index: int, claims: Claims) -> bool:
    """Whether its coder found several claims in the passage, which people decide one by one."""
    coding, claim = claims[index]
    return sum(by.coder == coding.coder and _overlap(claim, other) for by, other in claims) > 1


def _answers(one: Claim, other: Claim) -> bool:
    """Whether two claims are about the same actor and concept, as far as they say."""
    ours, theirs = set(one.categories or ()), set(other.categories or ())
    same_actor = one.actor == other.actor or not (one.actor and other.actor)
    return same_actor and bool(ours & theirs or not (ours and theirs))


def _by_trust(codings: Sequence[Coding]) -> list[Coding]:
    """People first. The latest model fills in, unless a person has coded the whole article."""
    complete = [each for each in codings if each.kind == "reference" and each.complete]
    partial = [each for each in codings if each.kind == "reference" and not each.complete]
    models = [each for each in codings if each.kind == "predicted"]
    return complete[:1] + partial if complete else partial + models[-1:]


def _without_echoes(claims: Claims, counts: list[bool]) -> list[bool]:
    """Where two coders found the same statement in a passage, it counts once, and as a person's."""
    counts = counts.copy()
    heard: defaultdict[object, list[tuple[str, Claim]]] = defaultdict(list)
    for index in sorted(range(len(claims)), key=lambda n: claims[n][0].kind == "predicted"):
        coding, claim = claims[index]
        coder = claim.coder or coding.coder
        same = heard[claim.actor, frozenset(claim.categories or []), claim.polarity]
        counts[index] &= not any(by != coder and _overlap(claim, other) for by, other in same)
        if counts[index]:
            same.append((coder, claim))
    return counts


def _overlap(one: Claim, other: Claim) -> bool:
    return one.start < other.end and other.start < one.end


# A claim's categories as concepts, at one level of the codebook.


@dataclass(frozen=True)
class Concepts:
    codebook: Codebook  # empty if the user has named none
    major: bool

    def __post_init__(self) -> None:
        if self.major and not self.codebook.parents:
            raise EvenhandError(
                "--major needs a --codebook with a column 'parent', which gives each "
                "subcategory's major category."
            )

    def of(self, claim: Claim) -> Sequence[str | None]:
        """A major category beside its subcategory only says the same again."""
        codes, parents = claim.categories or [], self.codebook.parents
        if self._codes:
            codes = [self._codes.get(code, code) for code in codes]
        if self.major:
            codes = [parents.get(code, code) for code in codes]
        elif parents:
            implied = {parents.get(code) for code in codes}
            codes = [code for code in codes if code not in implied]
        return list(dict.fromkeys(codes)) if codes else [None]

    @cached_property
    def _codes(self) -> dict[str, str]:
        """People may give a concept by its label where a model gives its code."""
        labels = self.codebook.labels
        return {label: code for code, label in labels.items() if label not in labels}

    def label(self, code: str) -> str:
        return self.codebook.labels.get(code, code)

    def names(self, code: str) -> set[str]:
        """What a filter may call it: its code or label, or those of its major category."""
        parent = self.codebook.parents.get(code, code)
        return {code, self.label(code), parent, self.label(parent)}

    def warn(self, place: str, codes: Sequence[str], share_with_several: float) -> None:
        labels = self.codebook.labels
        if labels and (unknown := [code for code in codes if code not in labels]):
            log.warning("%s: not in the codebook, and shown as coded: %s.", place, some(unknown))
        if not labels and share_with_several > 0.5:
            log.warning(
                "%s: most claims have several categories, and each counts as a statement. If "
                "some are major categories, add --codebook FILE to count just one level.",
                place,
            )


# What can be a network's rows, its columns or a filter, and where its value is found.

Getter = Callable[[Article, Claim], object]

ACTORS = ("actor", "person", "organization")
OF_ARTICLES = ("article", "source", "section", "author", "title")


def _person(claim: Claim) -> str | None:
    # Where the kind is not recorded, having an affiliation shows a person.
    affiliated = claim.actor_kind is None and claim.organization not in (None, claim.actor)
    return claim.actor if claim.actor_kind == "person" or affiliated else None


def _organization(claim: Claim) -> str | None:
    collective = claim.actor_kind in ("organization", "group")
    return claim.organization or (claim.actor if collective else None)


_GETTERS: dict[str, Getter] = {
    "actor": lambda _, claim: claim.actor,
    "person": lambda _, claim: _person(claim),
    "organization": lambda _, claim: _organization(claim),
    "polarity": lambda _, claim: claim.polarity,
    TYPE_KEY: lambda _, claim: (claim.variables or {}).get(TYPE_KEY, STANDARD_TYPE),
    "article": lambda article, _: article.id,
    "source": lambda article, _: article.source,
    "section": lambda article, _: article.section,
    "author": lambda article, _: article.author,
    "title": lambda article, _: article.title,
}
BUILT_IN = ("concept", *_GETTERS)


def getter(name: str) -> Getter:
    """For any variable but `concept`, of which a claim can have several values."""
    return _GETTERS.get(name) or (lambda article, claim: further(article, claim).get(name))


def further(article: Article, claim: Claim) -> dict[str, object]:
    """The user's own variables: the further keys and `variables` of the article and the claim."""
    found = dict(article.model_extra or {})
    if isinstance(found.get("variables"), dict):
        found |= found["variables"]
    found |= (claim.model_extra or {}) | (claim.variables or {})
    return {name: value for name, value in found.items() if isinstance(value, str | int | float)}


def names_in(articles: Iterable[Article]) -> list[str]:
    own = {name for a in articles for claim in a.claims or [] for name in further(a, claim)}
    return [*BUILT_IN, *sorted(own.difference(BUILT_IN))]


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
        ("trial", "?"),  # the model's, in a checked article: it only shows how good the model is
        ("doubtful", "?"),  # under the lowest score
        ("weight", "f8"),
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
class Check:
    """An article that a person has finished, and that a model has read but not learned from."""

    article: int
    group: int
    is_drawn: bool  # for a review project's random sample
    saw_suggestions: bool


@dataclass(frozen=True)
class Collection:
    statements: Statements  # with no rows and columns yet
    variables: dict[str, Variable]
    dates: NDArray[np.datetime64]  # of all dated articles, with statements or without
    coders: set[str]
    set_aside: int  # statements of codings that don't count
    checks: list[Check] | None  # None if the model's statements are not to be weighted


def collect(corpus: Iterable[Article], settings: Settings, concepts: Concepts) -> Collection:
    """One statement for each category of each claim that counts, with the variables in use."""
    names = settings.rows, settings.columns, *settings.only, *settings.exclude
    values: dict[str, list[int]] = {name: [] for name in names}
    numbers = {name: _numbering() for name in values}
    getters = [(None if n == "concept" else getter(n), numbers[n], values[n]) for n in values]
    groups, dates, all_coders, set_aside = _numbering(), [], set[str](), 0
    checks: list[Check] = []
    may_weigh = settings.weighted and not settings.coders
    is_weighed = may_weigh and settings.checked

    def records() -> Iterator[tuple[object, ...]]:
        nonlocal set_aside, is_weighed
        for place, article in enumerate(_with_progress(corpus)):
            time = np.datetime64(clock_time(article.date), "s") if article.date else _NO_TIME
            dates.append(time)
            group = groups[article.group or article.id]
            codings, claims = article.all_codings(), article.coded_claims()
            all_coders.update(name for coding in codings for name in coding.names)
            taken = []
            for index, counts in enumerate(counted(codings, claims, settings)):
                coding, claim = claims[index]
                if counts:
                    taken.append((index, claim, coding.kind == "predicted", False))
                else:
                    set_aside += len(concepts.of(claim))
            design = sampling_info(article) if may_weigh else None
            if may_weigh and (design or settings.checked):
                is_weighed = True
                if (trials := _trials(article)) is not None:
                    how = (bool(design.draw), design.saw_suggestions) if design else (False, False)
                    checks.append(Check(place, group, *how))
                    taken += [(MISSING, claim, True, True) for claim in trials]
            for index, claim, unreviewed, trial in taken:
                # A claim that a person has accepted keeps its score, but no longer depends on it.
                doubtful = (unreviewed or not article.codings) and is_under(
                    claim, settings.min_score
                )
                about = claim.start, group, time, claim.polarity or 0, unreviewed, trial, doubtful
                for nth, concept in enumerate(concepts.of(claim)):
                    for get, number, codes in getters:
                        value = get(article, claim) if get else concept
                        codes.append(MISSING if value in (None, "") else number[str(value)])
                    yield place, index, nth, *about, 1.0, 0, 0

    statements = np.fromiter(records(), STATEMENT)
    known = np.array(dates, dtype="datetime64[s]")
    return Collection(
        statements,
        {name: _variable(list(numbers[name]), values[name]) for name in values},
        known[~np.isnat(known)],
        all_coders,
        set_aside,
        checks if is_weighed else None,
    )


def is_under(claim: Claim, min_score: float | None) -> bool:
    return min_score is not None and claim.score is not None and claim.score < min_score


def _trials(article: Article) -> list[Claim] | None:
    """Return the latest model's claims, if people's coding of the article can test it."""
    models = list(predictions(article)) if is_finished(article) else []
    if not models or models[-1][0].kind != "predicted":
        return None
    coding, claims = models[-1]
    return None if (coding.model_extra or {}).get("trained_on") else claims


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
