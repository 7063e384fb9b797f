"""Measure whom a detector overlooks."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from evenhand.audit import Estimate, gap, rate
from evenhand.claims.coder import Coder, CoderInfo, Prediction, SplitArticle, predict
from evenhand.claims.corpus import Corpus
from evenhand.claims.detector import Detector
from evenhand.claims.evaluation.audit_report import AuditFigures, Missed, audit_report
from evenhand.claims.evaluation.name_swap import Swapped, SwapResult, swap_test, swapped_sentences
from evenhand.claims.evaluation.statement_metrics import (
    found_claims,
    statement_figures,
)
from evenhand.claims.gold import (
    Band,
    CodedArticle,
    all_claims,
    articles_to_audit,
    count_actors,
    some,
)
from evenhand.claims.languages import RULES, main_language, warn_of_other_languages
from evenhand.claims.languages.rules import Names
from evenhand.claims.llm.llm_coder import LlmCoder
from evenhand.claims.metrics import Evaluation, GroupRecall, Scores, claim_scores
from evenhand.claims.schema import KINDS, Claim, text_digest
from evenhand.errors import EvenhandError
from evenhand.progress import progress
from evenhand.report import Report

log = logging.getLogger(__name__)

_MOST_SWAPPED = 100  # sentences for a language model, for which each name costs a request


def audit(detector: Detector, corpus: Corpus, *, coder: str | None = None, seed: int = 0) -> Report:
    """Measure a detector's accuracy, and whom it overlooks.

    The report has recall by the actor's frequency and kind, the name-swap test and missed claims.

    Args:
        detector: The detector to measure.
        corpus: Coded articles that it was not trained on.
        coder: Whose coding is the truth. By default, each article's first complete reference one.
        seed: The seed of the resamples behind the intervals.
    """
    return audit_articles(detector.coder, articles_to_audit(corpus, coder), seed)


def predict_all(
    coder: Coder, articles: Sequence[CodedArticle | SplitArticle], task: str = "Coding articles"
) -> list[Prediction]:
    predictions = []
    with progress(task, len(articles)) as advance:
        for _, each in predict(coder, (SplitArticle(a.id, a.text, a.sentences) for a in articles)):
            predictions.append(each)
            advance(1)
    return predictions


def audit_articles(coder: Coder, articles: Sequence[CodedArticle], seed: int) -> Report:
    info = coder.info
    warn_of_other_languages(articles, info.languages)
    rules = RULES[info.languages[0] if len(info.languages) == 1 else main_language(articles)]
    counts = count_actors(all_claims(articles)) if info.actor_counts is None else info.actor_counts
    caveats = _caveats(articles, info)
    for caveat in caveats:
        log.warning(caveat)
    pairs = list(zip(articles, predict_all(coder, articles), strict=True))
    if failed := [article.id for article, each in pairs if each.error]:
        if len(failed) == len(pairs):
            raise EvenhandError(f"{info.name} could code no article: {pairs[0][1].error}")
        caveats.append(f"These articles could not be coded, and are left out: {some(failed)}.")
    articles, predictions = zip(*(pair for pair in pairs if not pair[1].error), strict=True)
    flagged = [
        np.isin(range(len(article.sentences)), [each.sentence for each in own.statements])
        for article, own in zip(articles, predictions, strict=True)
    ]
    evaluation = Evaluation(articles, flagged, seed)
    scores = None if info.threshold is None else [np.array(each.scores) for each in predictions]

    def overall(of: Evaluation | None) -> dict[str, Estimate | None]:
        has_non_claims = any(article.non_claims for article in articles)
        return {
            name: rate(ratio) if has_non_claims or name == "recall" else None
            for name, ratio in (of.headline() if of else {}).items()
        }

    def swap(kind: str, names: Names, under: Coder) -> SwapResult:
        most = _MOST_SWAPPED if isinstance(coder, LlmCoder) else None
        return swap_test(articles, kind, names, partial(decide, under), seed, most)

    by_masking = {}
    if isinstance(coder, LlmCoder):
        for label, masked in ("masked", True), ("unmasked", False):
            by_masking[label] = swap("person", rules.swap_people, replace(coder, masked=masked))
        name_swap = by_masking["masked" if coder.masked else "unmasked"]
    else:
        name_swap = swap("person", rules.swap_people, coder)
    kinds = {claim.actor_kind for claim in all_claims(articles)}
    found = list(found_claims(articles, [each.statements for each in predictions]))
    figures = AuditFigures(
        model=info.name,
        method=info.settings.get("method"),
        threshold=info.threshold,
        articles=len(articles),
        sentences=sum(len(article.sentences) for article in articles),
        claims=len(all_claims(articles)),
        caveats=caveats,
        overall=overall(evaluation),
        overall_at_half=overall(
            Evaluation(articles, [each >= 0.5 for each in scores], seed) if scores else None
        ),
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
        name_swap=name_swap,
        name_swap_by_masking=by_masking,
        organization_swap=swap("organization", rules.swap_organizations, coder),
        statements=statement_figures(found, counts, info.categories, seed),
        missed=_missed(articles, evaluation, scores, counts),
    )
    return audit_report(figures)


def tokens_for_audit(coder: LlmCoder, articles: Sequence[CodedArticle], seed: int) -> int:
    """Return about how many tokens the requests of a language model's audit are, at most."""
    rules = RULES[main_language(articles)]
    people = swapped_sentences(articles, "person", rules.swap_people, seed, _MOST_SWAPPED)
    others = rules.swap_organizations
    organizations = swapped_sentences(articles, "organization", others, seed, _MOST_SWAPPED)
    swapped = (each.text for each in (*people, *people, *organizations))
    return coder.tokens_for([*(each.text for each in articles), *swapped])


def decide(coder: Coder, swapped: list[Swapped]) -> list[bool | None]:
    """Tell whether each claim is found. A language model gets it alone, as context costs money."""
    if isinstance(coder, LlmCoder):
        swapped = [Swapped([each.text], 0) for each in swapped]
    given = [SplitArticle.of_sentences(each.sentences) for each in swapped]
    return [
        None if found.error else any(each.sentence == own.claim for each in found.statements)
        for own, found in zip(swapped, predict_all(coder, given, "Swapping names"), strict=True)
    ]


def _is_of_kind(kind: str | None, claim: Claim) -> bool:
    return claim.actor_kind == kind


def _caveats(articles: Sequence[CodedArticle], info: CoderInfo) -> list[str]:
    digests, caveats = [text_digest(article.text) for article in articles], []
    if seen := sum(each in info.training_articles for each in digests):
        caveats.append(
            f"The detector was trained or tuned on {seen:,} of these {len(articles):,} articles, "
            "so the figures flatter it."
        )
    elif seen := sum(each in info.inherited_articles for each in digests):
        caveats.append(
            f"It builds on the bundled detector, which has seen {seen:,} of these articles, so "
            "the figures flatter it."
        )
    if info.actor_counts is None:
        caveats.append(
            "Its training data is unknown, so the bands count an actor's claims in these articles."
        )
    if not any(article.non_claims for article in articles):
        caveats.append("The corpus has only one class, claims, so only recall can be measured.")
    return caveats


def _missed(
    articles: Sequence[CodedArticle],
    evaluation: Evaluation,
    scores: Scores | None,
    counts: Mapping[str, int],
) -> list[Missed]:
    """Return the claims that were not found, those of the rarest actors first."""
    claims = [(article, claim) for article in articles for claim in article.claims]
    recalled = [hit for own in evaluation.recalled for hit in own]
    best = claim_scores(articles, scores).clip(0).tolist() if scores else [None] * len(claims)
    missed = [
        Missed(
            article=article.id,
            start=claim.start,
            end=claim.end,
            text=article.text[claim.start : claim.end],
            actor=claim.actor,
            band=Band.of(counts.get(claim.actor, 0)) if claim.actor else None,
            score=score,
        )
        for (article, claim), hit, score in zip(claims, recalled, best, strict=True)
        if not hit
    ]
    return sorted(missed, key=lambda each: counts.get(each.actor or "", 0))
