"""Apply a codebook or a table of actors to claims that are already marked."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from os import PathLike

from evenhand.claims.actors.aliases import Aliases
from evenhand.claims.codebook import Codebook, read_codebook
from evenhand.claims.coder import Coder
from evenhand.claims.corpus import Corpus, describe, spool
from evenhand.claims.detector import Detector
from evenhand.claims.gold import GUESSED, has_guessed_categories
from evenhand.claims.schema import Article, Claim, Coding
from evenhand.errors import EvenhandError
from evenhand.progress import progress

log = logging.getLogger(__name__)

_ARTICLES_AT_ONCE = 100


@dataclass(frozen=True)
class CategoryClassifier:
    name: str
    assign: Callable[[Sequence[tuple[Article, Claim]]], list[list[str]]]


def label(
    corpus: Corpus,
    *,
    codebook: str | PathLike[str] | None = None,
    detector: Detector | None = None,
    actors: str | PathLike[str] | None = None,
    embedder: str | PathLike[str] | None = None,
    device: str | None = None,
) -> Corpus:
    """Return the same articles, with categories or merged actors for the claims that they have.

    Categories that a person gave are kept.

    Args:
        corpus: Articles with coded or detected claims.
        codebook: A table of categories. Claims are classified by its descriptions.
        detector: One that has learned categories, to use in place of a codebook.
        actors: A table of aliases and affiliations, as `evenhand claims actors` drafts it.
        embedder: The hub name or folder of the sentence embedder for the codebook. By default, a
            multilingual MiniLM.
        device: `cpu`, `cuda`, `cuda:N` or `mps`. By default, a GPU if there is one.
    """
    check_request(corpus, bool(codebook), bool(detector), bool(actors))
    aliases, classifier = Aliases(actors) if actors else None, None
    if codebook:
        classifier = by_descriptions(read_codebook(codebook), embedder, device)
    elif detector:
        classifier = by_coder(detector.coder)

    def counted() -> Iterator[Article]:
        with progress("Labelling articles", len(corpus)) as advance:
            for article in corpus:
                yield article
                advance(1)

    return spool(labelled(counted(), classifier, aliases))


def check_request(corpus: Corpus, codebook: bool, detector: bool, actors: bool) -> None:
    if codebook and detector:
        raise EvenhandError("Categories come from --codebook or from --model. Give one of them.")
    if not (codebook or detector or actors):
        raise EvenhandError("There is nothing to apply. Give --codebook, --model or --actors.")
    if not any(article.claims for article in corpus):
        raise EvenhandError(
            f"{describe(corpus)} has no claims. Run `evenhand claims detect` first."
        )


def by_descriptions(
    codebook: Codebook, embedder: str | PathLike[str] | None, device: str | None
) -> CategoryClassifier:
    from evenhand.claims.categories.embeddings import Embedder
    from evenhand.claims.categories.zero_shot import ZeroShotClassifier, without_actors

    descriptions = ZeroShotClassifier(codebook, Embedder(embedder, device))
    return CategoryClassifier(
        "descriptions", lambda claims: descriptions.assign([without_actors(*c) for c in claims])
    )


def by_coder(coder: Coder) -> CategoryClassifier:
    if not coder.info.categories:
        raise EvenhandError(
            f"The detector {coder.info.name} has learned no categories. Train it on claims "
            "that have some, or use --codebook."
        )
    return CategoryClassifier(coder.info.name, coder.classify)


def labelled(
    articles: Iterable[Article],
    classifier: CategoryClassifier | None,
    aliases: Aliases | None,
    only: str | None = None,
) -> Iterator[Article]:
    """Yield the labelled articles. `only` names the one coding whose categories may change."""
    tally: Counter[str] = Counter()
    stream = iter(articles)
    while chunk := list(islice(stream, _ARTICLES_AT_ONCE)):
        for article in categorised(chunk, classifier, only, tally) if classifier else chunk:
            if aliases and article.claims:
                claims = [aliases.apply(claim, article.date) for claim in article.claims]
                tally["changed"] += sum(a != b for a, b in zip(claims, article.claims, strict=True))
                tally["undated"] += not article.date
                article = article.model_copy(update={"claims": claims})
            yield article
    if classifier:
        log_classification(tally)
    if aliases:
        log.info(f"Claims whose actor or organisation changed: {tally['changed']:,}.")
    if aliases and tally["undated"] and aliases.has_dates:
        log.warning(f"Articles with no date, which the dated rows miss: {tally['undated']:,}.")


def log_classification(tally: Counter[str]) -> None:
    log.info(
        f"Claims given a category: {tally['sorted']:,}. Fitting none: {tally['unfit']:,}. "
        f"Left as they were: {tally['kept']:,}."
    )


def categorised(
    chunk: Sequence[Article], classifier: CategoryClassifier, only: str | None, tally: Counter[str]
) -> Iterator[Article]:
    def is_open(coding: Coding, claim: Claim) -> bool:
        if only:
            return coding.coder == only
        return coding.kind == "predicted" or not claim.categories or has_guessed_categories(claim)

    wanted = [(a, c) for a in chunk for coding, c in a.coded_claims() if is_open(coding, c)]
    assigned = iter(classifier.assign(wanted))
    for article in chunk:
        claims = []
        for coding, claim in article.coded_claims():
            if not is_open(coding, claim):
                tally["kept"] += 1
                claims.append(claim)
                continue
            record = claim.to_dict() | {"categories": next(assigned) or None}
            tally["sorted" if record["categories"] else "unfit"] += 1
            if coding.kind == "reference" and record["categories"]:
                record["variables"] = (claim.variables or {}) | {GUESSED: classifier.name}
            claims.append(Claim.model_validate(record))
        yield article.model_copy(update={"claims": claims}) if claims else article
