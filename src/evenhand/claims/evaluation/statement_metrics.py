"""Score the actors, polarity and categories of the coded claims that a detector has found."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from evenhand.audit import ClusterBootstrap, Resampled, rate
from evenhand.claims.actors.resolver import Actor
from evenhand.claims.actors.spelling import stems
from evenhand.claims.coder import Statement
from evenhand.claims.evaluation.audit_report import Measured
from evenhand.claims.gold import Band, CodedArticle
from evenhand.claims.schema import Claim


@dataclass(frozen=True)
class Found:
    """A coded claim, and what was predicted for the sentences that overlap it."""

    group: str
    claim: Claim
    statements: Sequence[Statement]
    beside: Sequence[Claim]  # all that is coded in those sentences

    def names_the_actor(self) -> bool:
        return any(_has_name(each, self.claim) for each in self.statements)

    def has_the_actor(self) -> bool:
        return any(_has_actor(each, self.claim) for each in self.statements)

    def closest(self) -> Statement:
        return max(self.statements, key=lambda each: _has_actor(each, self.claim))


def _has_name(statement: Statement, claim: Claim) -> bool:
    actor = statement.actor
    return bool(
        isinstance(actor, Actor) and claim.actor and stems(actor.name) == stems(claim.actor)
    )


def _has_actor(statement: Statement, claim: Claim) -> bool:
    """Tell whether it has the coded name or points at the coded words, as spellings vary."""
    if statement.actor and statement.actor.span and claim.actor_span:
        (start, end), coded = statement.actor.span, claim.actor_span
        if start < coded[1] and coded[0] < end:
            return True
    return _has_name(statement, claim)


def found_claims(
    articles: Sequence[CodedArticle], statements: Sequence[Sequence[Statement]]
) -> Iterator[Found]:
    for article, own in zip(articles, statements, strict=True):
        coded = list(zip(article.claims, map(set, article.sentences_of_claims), strict=True))
        for claim, sentences in coded:
            if predicted := [each for each in own if each.sentence in sentences]:
                beside = [other for other, others in coded if others & sentences]
                yield Found(article.group, claim, predicted, beside)


def statement_figures(
    found: Sequence[Found], counts: Mapping[str, int], categories: Mapping[str, str], seed: int
) -> dict[str, dict[str, Measured]]:
    """Return each measure for all claims, and for each band of their actors' `counts`."""
    groups: dict[str, list[Found]] = {"all": list(found)}
    for each in found:
        if each.claim.actor:
            groups.setdefault(Band.of(counts.get(each.claim.actor, 0)), []).append(each)
    gives_polarity = any(statement.polarity for each in found for statement in each.statements)
    figures: dict[str, dict[str, Measured]] = {}
    for group, own in groups.items():
        for name, ratio in statement_measures(own, categories, seed).items():
            if ratio.items and (name != "polarity" or gives_polarity):
                figures.setdefault(name, {})[group] = Measured(round(ratio.items), rate(ratio))
    return figures


def statement_measures(
    found: Sequence[Found], categories: Mapping[str, str], seed: int
) -> dict[str, Resampled]:
    if not found:
        return {}
    bootstrap = ClusterBootstrap([each.group for each in found], seed)

    def share(right: Callable[[Found], bool], among: Callable[[Claim], object]) -> Resampled:
        counts = [bool(among(each.claim)) for each in found]
        return bootstrap.ratio([n and right(f) for f, n in zip(found, counts, strict=True)], counts)

    def has_polarity(each: Found) -> bool:
        return each.closest().polarity == each.claim.polarity

    supporting = share(has_polarity, lambda claim: claim.polarity == 1)
    opposing = share(has_polarity, lambda claim: claim.polarity == -1)
    measures = {
        "actor_local": share(Found.has_the_actor, lambda c: c.actor and c.is_local),
        "actor_elsewhere": share(Found.has_the_actor, lambda c: c.actor_span and not c.is_local),
        "actor_any": share(Found.has_the_actor, lambda c: c.actor),
        "actor_name": share(Found.names_the_actor, lambda c: c.actor),
        "actor_precision": bootstrap.ratio(*zip(*map(_right_actors, found), strict=True)),
    }
    if supporting.items and opposing.items:
        measures["polarity"] = _mean(supporting, opposing)
    if categories:
        counts = [_shared_majors(each, categories) for each in found]
        shared_twice, sizes = zip(*counts, strict=True)
        claims = sum(map(bool, sizes))
        measures["categories"] = replace(bootstrap.ratio(shared_twice, sizes), items=claims)
    return measures


def _right_actors(found: Found) -> tuple[float, float]:
    """Count right and named actors, so that naming several is no free way to be right."""
    named = [each for each in found.statements if each.actor and found.claim.actor]
    right = sum(any(_has_actor(each, claim) for claim in found.beside) for each in named)
    return right / len(found.beside), len(named) / len(found.beside)


def _shared_majors(found: Found, parents: Mapping[str, str]) -> tuple[int, int]:
    coded, predicted = (
        {parents.get(code, code) for code in codes or []}
        for codes in (found.claim.categories, found.closest().categories)
    )
    return 2 * len(coded & predicted), len(coded) + len(predicted) if coded else 0


def _mean(one: Resampled, other: Resampled) -> Resampled:
    return Resampled(
        value=(one.value + other.value) / 2,
        draws=(one.draws + other.draws) / 2,
        clusters=min(one.clusters, other.clusters),
        items=one.items + other.items,
    )
