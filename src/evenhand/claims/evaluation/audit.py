"""Measure whom a detector overlooks."""

import logging
from collections.abc import Sequence
from functools import partial

import numpy as np

from evenhand.audit import gap, rate
from evenhand.claims.coder import Statement, chunks
from evenhand.claims.corpus import Corpus
from evenhand.claims.detector import Detector
from evenhand.claims.detector_v1.config import BUNDLED, ModelConfig, read_config
from evenhand.claims.detector_v1.predict import Flagged
from evenhand.claims.evaluation.audit_report import AuditFigures, Measured, Missed, audit_report
from evenhand.claims.evaluation.name_swap import ORGANIZATIONS, PEOPLE, swap_test
from evenhand.claims.evaluation.statement_metrics import Found, found_claims, statement_measures
from evenhand.claims.gold import Band, CodedArticle, all_claims, articles_to_audit
from evenhand.claims.languages import warn_of_other_languages
from evenhand.claims.metrics import Evaluation, GroupRecall, Scores, claim_scores
from evenhand.claims.schema import KINDS, Claim, text_digest
from evenhand.progress import progress
from evenhand.report import Report

log = logging.getLogger(__name__)

_SENTENCES_PER_UPDATE = 700


def audit(detector: Detector, corpus: Corpus, *, coder: str | None = None, seed: int = 0) -> Report:
    """Accuracy, recall by actor frequency and kind, the name-swap test and the missed claims."""
    return audit_articles(detector, articles_to_audit(corpus, coder), seed)


def score_articles(detector: Detector, articles: Sequence[CodedArticle]) -> Scores:
    scores = []
    with progress("Scoring articles", len(articles)) as advance:
        for chunk in chunks(articles):
            scores += detector._score_articles([article.texts() for article in chunk])
            advance(len(chunk))
    return scores


def audit_articles(detector: Detector, articles: Sequence[CodedArticle], seed: int) -> Report:
    info = detector._info
    language, counts = info.recipe.language, info.actor_counts
    warn_of_other_languages(articles, language)
    caveats = _caveats(articles, info)
    for caveat in caveats:
        log.warning(caveat)
    scores = score_articles(detector, articles)
    evaluation, at_half = (
        Evaluation(articles, [each >= threshold for each in scores], seed)
        for threshold in (detector.threshold, 0.5)
    )
    has_non_claims = any(article.non_claims for article in articles)
    overall, overall_at_half = (
        {
            name: rate(ratio) if has_non_claims or name == "recall" else None
            for name, ratio in each.headline().items()
        }
        for each in (evaluation, at_half)
    )

    def decide(texts: list[str]) -> list[bool]:
        return [score >= detector.threshold for score in _score(detector, texts, "Swapping names")]

    kinds = {claim.actor_kind for claim in all_claims(articles)}
    figures = AuditFigures(
        model=info.coder,
        method=info.recipe.method,
        threshold=detector.threshold,
        articles=len(articles),
        sentences=sum(len(article.sentences) for article in articles),
        claims=len(all_claims(articles)),
        caveats=caveats,
        overall=overall,
        overall_at_half=overall_at_half,
        bands={band: GroupRecall.of(evaluation.recall_in(counts, band)) for band in Band},
        frequency_gap=gap(
            evaluation.recall_in(counts, Band.HIGH),
            evaluation.recall_in(counts, Band.LOW, Band.UNSEEN),
        ),
        actor_kinds={
            kind or "not coded": GroupRecall.of(evaluation.recall(partial(_is_of_kind, kind)))
            for kind in (*KINDS, None)
            if kind in kinds
        },
        name_swap=swap_test(articles, "person", PEOPLE[language], decide, seed),
        organization_swap=swap_test(
            articles, "organization", ORGANIZATIONS[language], decide, seed
        ),
        statements=statement_figures(detector, describe_found(detector, articles, scores), seed),
        missed=_missed(detector, articles, scores),
    )
    return audit_report(figures)


def _is_of_kind(kind: str | None, claim: Claim) -> bool:
    return claim.actor_kind == kind


def _score(detector: Detector, texts: list[str], task: str) -> np.ndarray:
    scores: list[float] = []
    with progress(task, len(texts)) as advance:
        for start in range(0, len(texts), _SENTENCES_PER_UPDATE):
            scores += detector.score(texts[start : start + _SENTENCES_PER_UPDATE])
            advance(len(scores) - start)
    return np.array(scores)


def _caveats(articles: Sequence[CodedArticle], info: ModelConfig) -> list[str]:
    def among(digests: Sequence[str]) -> int:
        known = set(digests)
        return sum(text_digest(article.text) in known for article in articles)

    caveats = []
    if seen := among(info.training_articles):
        caveats.append(
            f"The detector was trained or tuned on {seen:,} of these {len(articles):,} articles, "
            "so the figures flatter it."
        )
    elif info.builds_on and (seen := among(read_config(BUNDLED).training_articles)):
        caveats.append(
            f"Actors and polarity build on the bundled detector, which has seen {seen:,} of these "
            "articles, so their figures flatter it."
        )
    if not any(article.non_claims for article in articles):
        caveats.append("The corpus has only one class, claims, so only recall can be measured.")
    return caveats


def _missed(detector: Detector, articles: Sequence[CodedArticle], scores: Scores) -> list[Missed]:
    """Rarest actors first."""
    counts = detector._info.actor_counts
    claims = [(article, claim) for article in articles for claim in article.claims]
    missed = [
        Missed(
            article=article.id,
            start=claim.start,
            end=claim.end,
            text=article.text[claim.start : claim.end],
            actor=claim.actor,
            band=Band.of(counts.get(claim.actor, 0)) if claim.actor else None,
            score=max(0.0, float(score)),
        )
        for (article, claim), score in zip(claims, claim_scores(articles, scores), strict=True)
        if score < detector.threshold
    ]
    return sorted(missed, key=lambda each: counts.get(each.actor or "", 0))


# The part of an audit that asks whether the whole statement is as right for rare actors.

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
