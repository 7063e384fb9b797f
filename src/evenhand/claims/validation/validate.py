"""`claims.validate`: from predictions and people's coding of some articles to a report."""

import logging
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from evenhand.claims.checked import NoRandomSample, Sample, is_finished, nothing_shared, read_sample
from evenhand.claims.codebook import Codebook, read_codebook
from evenhand.claims.corpus import Corpus, describe
from evenhand.claims.counts.tally import choose_model, tally
from evenhand.claims.gold import coded_articles, some
from evenhand.claims.networks.statements import Concepts, is_under
from evenhand.claims.schema import Article, sampling_info
from evenhand.claims.validation.networks import network_agreement
from evenhand.claims.validation.pairs import Pair, Pairing
from evenhand.claims.validation.report import Validation, validation_report
from evenhand.claims.validation.statements import Comparison
from evenhand.errors import EvenhandError
from evenhand.report import Report

log = logging.getLogger(__name__)


def validate(
    predicted: Iterable[Article],
    *,
    checked: Iterable[Article] | None = None,
    codebook: str | PathLike[str] | None = None,
    min_score: float | None = None,
    coder: str | None = None,
    model: str | PathLike[str] | None = None,
) -> Report:
    """Compare a model's statements and network with people's, with 95% intervals over articles.

    Args:
        predicted: What `Detector.detect` returned, or a review project.
        checked: Some of those articles, drawn at random and coded by people. By default, the
            project's own sample.
        codebook: A table of categories. Its codes and labels are taken as the same, and only a
            claim's most specific category counts.
        min_score: Leave out the model's statements that have a lower score.
        coder: Whose coding is the truth. By default, each article's first complete reference one.
        model: The folder of the detector whose predictions count. By default, the latest.
    """
    if min_score is not None and not 0 <= min_score <= 1:
        raise EvenhandError(f"--min-score takes a probability from 0 to 1, not {min_score:g}.")
    if checked is None and not any(map(sampling_info, predicted)):
        raise EvenhandError(
            f"{describe(predicted)} is not a review project, so it has no checked articles. Give "
            "--checked some of its articles, drawn at random and coded by people."
        )
    concepts = Concepts(read_codebook(codebook) if codebook else Codebook({}), major=False)
    shared, sample = _shared(predicted, predicted if checked is None else checked, coder)
    choice = choose_model(
        tally(shared, sample), sample, Path(model) if model else None, shared.files
    )
    pairing = Pairing(list(sample.articles.values()), concepts)
    pairs = pairing.pairs(
        {
            name: [claim for claim in claims if not is_under(claim, min_score)]
            for name, claims in choice.predictions.in_sample.items()
        }
    )
    coded = [each for pair in pairs for each in pair.coded]
    found = [each for pair in pairs for each in pair.predicted]
    known = {each.organization for each in coded if each.edge}
    warnings = sample.caveats + choice.caveats + _doubts(pairs, pairing)
    for warning in warnings:
        log.warning(warning)
    comparison = Comparison(pairs)
    return validation_report(
        Validation(
            agreement=network_agreement(pairs),
            articles=len(pairs),
            coded=len(coded),
            predicted=len(found),
            organizations=len(known),
            outside=sum(bool(s.organization) and s.organization not in known for s in found),
            without_organization=sum(not each.organization for each in found),
            nodes="organizations" if pairing.has_organizations else "actors",
            steps=comparison.steps(pairing.has_stances),
            losses=comparison.losses(),
            concepts=comparison.concepts(pairing.labels),
            model=choice.about(),
            min_score=min_score,
            warnings=warnings,
        )
    )


def _shared(
    predicted: Iterable[Article], checked: Iterable[Article], coder: str | None
) -> tuple[Corpus, Sample]:
    """Return the model's side and people's of the articles that both have coded."""
    sample = _sample(checked, coder)
    articles = [each for each in predicted if each.id in sample.articles]
    # A model leaves no coding in an article that it failed on.
    read = [a for a in articles if any(each.kind == "predicted" for each in a.all_codings())]
    articles = read or articles
    if not articles:
        raise nothing_shared(predicted, checked)
    coded, caveats = {each.id: sample.articles[each.id] for each in articles}, sample.caveats
    if strangers := [name for name in sample.articles if name not in coded]:
        caveats.append(
            f"Checked articles that the model has not read are left out: {some(strangers)}."
        )
    if len(coded) < 2:
        raise EvenhandError(
            f"{describe(checked)}: one checked article is too small a sample to tell anything. "
            "Code more, drawn at random: 15 are a start."
        )
    files = predicted.files if isinstance(predicted, Corpus) else ()
    return Corpus(articles.__iter__, len(articles), files), Sample(coded, caveats=caveats)


def _sample(checked: Iterable[Article], coder: str | None) -> Sample:
    """Return the random sample or, for want of one, a project's finished articles."""
    caveats = []
    try:
        if (sample := read_sample(checked, coder)).drawn:
            return Sample(sample.drawn, caveats=sample.caveats)
    except NoRandomSample:
        caveats.append(
            "The finished articles were not drawn at random, so they may not be typical. Code a "
            "random sample for figures to publish."
        )
    finished = [each for each in checked if is_finished(each, coder)]
    if not finished:
        raise EvenhandError(
            f"{describe(checked)}: no article is finished{f' by {coder}' if coder else ''}, so "
            "there is nothing to compare the model with. Draw a random sample on the review page, "
            "and code it."
        )
    finished = [each for each in finished if not _taught_the_model(each)] or finished
    if prompted := sum(bool((s := sampling_info(a)) and s.saw_suggestions) for a in finished):
        caveats.append(
            f"Of the {len(finished):,} checked articles, {prompted:,} were coded with the model's "
            "suggestions in view, which can hide its errors."
        )
    return Sample({each.id: each for each in coded_articles(finished, coder)}, caveats=caveats)


def _taught_the_model(article: Article) -> bool:
    models = [coding for coding in article.all_codings() if coding.kind == "predicted"]
    return any((coding.model_extra or {}).get("trained_on") for coding in models[-1:])


def _doubts(pairs: Sequence[Pair], pairing: Pairing) -> list[str]:
    """Return the signs that the two codings don't speak the same language."""
    coded = [each for pair in pairs for each in pair.coded]
    found = [each for pair in pairs for each in pair.predicted]
    if not coded or not found:
        return []
    doubts = []
    ours, theirs = ({each.concept for each in side} - {None} for side in (coded, found))
    if not ours:
        doubts.append("People gave no claim a concept, so there are no networks to compare.")
    elif not theirs:
        doubts.append(
            "The model gave no claim a concept. Run it with the codebook that people used."
        )
    elif not ours & theirs:
        examples = [pairing.labels[min(filter(None, side))] for side in (ours, theirs)]
        doubts.append(
            f"The two codings share no concept: people have '{examples[0]}', and the model "
            f"'{examples[1]}'. If one has labels and the other codes, give the codebook."
        )
    ours, theirs = ({each.organization for each in side} - {None} for side in (coded, found))
    if len(ours & theirs) < len(ours) / 4:
        doubts.append(
            f"The model has only {len(ours & theirs):,} of the {len(ours):,} names that people "
            "used. If it spells them in another way, apply a table of actors to its claims."
        )
    if not pairing.has_stances:
        doubts.append("People gave no claim a stance, so stances were not compared.")
    elif not any(each.stance for each in found):
        doubts.append("The model gave no claim a stance, so it has no edges.")
    return doubts
