"""The part of an audit that asks whether the whole statement is as right for rare actors."""

from collections.abc import Sequence

from evenhand.audit import rate
from evenhand.claims.corpora.reference import CodedArticle
from evenhand.claims.detector import Detector
from evenhand.claims.evaluation.audit_report import Measured
from evenhand.claims.evaluation.bands import Band
from evenhand.claims.statements.describer import Flagged, Statement
from evenhand.claims.statements.evaluation import Found, found_claims, statement_measures
from evenhand.claims.training.thresholds import Scores
from evenhand.progress import progress

_ARTICLES_AT_ONCE = 50


def describe_found(
    detector: Detector, articles: Sequence[CodedArticle], scores: Scores
) -> list[Found]:
    """The coded claims that are detected, each with its predicted statements."""
    statements: list[list[Statement]] = []
    with progress("Finding actors and polarity", len(articles)) as advance:
        for start in range(0, len(articles), _ARTICLES_AT_ONCE):
            part = slice(start, start + _ARTICLES_AT_ONCE)
            flagged = [
                Flagged.from_scores(
                    each.text, each.sentences, own * each.is_claim, detector.threshold
                )
                for each, own in zip(articles[part], scores[part], strict=True)
            ]
            statements += detector._describer.describe(flagged)
            advance(len(flagged))
    return list(found_claims(articles, statements))


def statement_figures(
    detector: Detector, found: Sequence[Found], seed: int
) -> dict[str, dict[str, Measured]]:
    info = detector._info
    groups: dict[str, list[Found]] = {"all": list(found)}
    for each in found:
        if each.claim.actor:
            groups.setdefault(Band.of(info.actor_counts.get(each.claim.actor, 0)), []).append(each)
    figures: dict[str, dict[str, Measured]] = {}
    for group, own in groups.items():
        for name, ratio in statement_measures(own, info.categories, seed).items():
            if ratio.items and (name != "polarity" or detector._describer.heads.polarity):
                figures.setdefault(name, {})[group] = Measured(round(ratio.items), rate(ratio))
    return figures
