"""Apply a codebook or a table of actors to claims that are already marked."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from os import PathLike

from evenhand.claims.actors.affiliations import Affiliations
from evenhand.claims.actors.aliases import Aliases
from evenhand.claims.codebook import read_codebook
from evenhand.claims.coder import Coder, Verdict
from evenhand.claims.corpus import Corpus, describe, spool
from evenhand.claims.detector import Detector, coder_for, open_detector
from evenhand.claims.gold import GUESSED, GUESSED_POLARITY, has_guessed_categories
from evenhand.claims.llm.llm_coder import LlmCoder
from evenhand.claims.schema import Article, Claim, Coding, Record, present
from evenhand.errors import EvenhandError
from evenhand.progress import progress

log = logging.getLogger(__name__)

_ARTICLES_AT_ONCE = 100
_CONTRARY = "polarity_doubted_by"


def label(
    corpus: Corpus,
    *,
    codebook: str | PathLike[str] | None = None,
    detector: Detector | None = None,
    actors: str | PathLike[str] | None = None,
    embedder: str | PathLike[str] | None = None,
    device: str | None = None,
) -> Corpus:
    """Return the same articles, with concepts and stances or merged actors for their claims.

    The categories and the polarity that a person gave are kept. An actor with no organisation gets
    the one that other articles of that time give them.

    Args:
        corpus: Articles with coded or detected claims.
        codebook: A table of concepts, or a DNA project. Each claim is judged against them.
        detector: Alone, one whose learned categories are applied. With a codebook, the one whose
            stance model judges.
        actors: A table of aliases and affiliations, as `evenhand claims actors` drafts it.
        embedder: The hub name or folder of the sentence embedder that shortlists the concepts, if
            there is no detector. By default, a multilingual MiniLM.
        device: `cpu`, `cuda`, `cuda:N` or `mps`. By default, CUDA if it works, or else the CPU.
    """
    check_request(corpus, bool(codebook or detector or actors))
    aliases, coder = Aliases(actors) if actors else None, None
    if codebook or detector:
        book = read_codebook(codebook) if codebook else None
        detector = detector or open_detector(embedder=embedder, device=device)
        coder = coder_for(detector, book, remembers=True)
        if not coder.info.categories:
            raise EvenhandError(
                f"The detector {coder.info.name} has learned no categories. Train it on claims "
                "that have some, or use --codebook."
            )

    def counted() -> Iterator[Article]:
        with progress("Labelling articles", len(corpus)) as advance:
            for article in corpus:
                yield article
                advance(1)

    done = spool(labelled(counted(), coder, aliases))
    return spool(Affiliations(done.__iter__, aliases=aliases).completed(done))


def check_request(corpus: Corpus, has_something_to_apply: bool) -> None:
    if not has_something_to_apply:
        raise EvenhandError("There is nothing to apply. Give --codebook, --model or --actors.")
    if not any(article.claims for article in corpus):
        raise EvenhandError(
            f"{describe(corpus)} has no claims. Run `evenhand claims detect` first."
        )


def labelled(
    articles: Iterable[Article],
    coder: Coder | None,
    aliases: Aliases | None,
    only: str | None = None,
) -> Iterator[Article]:
    """Yield the labelled articles. `only` names the one coding whose categories may change."""
    tally: Counter[str] = Counter()
    stream = iter(articles)
    while chunk := list(islice(stream, _ARTICLES_AT_ONCE)):
        for article in _classified(chunk, coder, only, tally) if coder else chunk:
            if aliases and article.claims:
                claims = [aliases.apply(claim, article.date) for claim in article.claims]
                tally["changed"] += sum(a != b for a, b in zip(claims, article.claims, strict=True))
                tally["undated"] += not article.date
                article = article.model_copy(update={"claims": claims})
            yield article
    if coder:
        log.info(
            f"Claims given a category: {tally['sorted']:,}. Fitting none: {tally['unfit']:,}. "
            f"Left as they were: {tally['kept']:,}."
        )
    if tally["contrary"]:
        log.warning(
            f"Claims whose coded polarity seems contrary to the guessed concept's wording: "
            f"{tally['contrary']:,}. It was kept, and the variable '{_CONTRARY}' marks them."
        )
    if aliases:
        log.info(f"Claims whose actor or organisation changed: {tally['changed']:,}.")
    if aliases and tally["undated"] and aliases.has_dates:
        log.warning(f"Articles with no date, which the dated rows miss: {tally['undated']:,}.")


def _classified(
    chunk: Sequence[Article], coder: Coder, only: str | None, tally: Counter[str]
) -> Iterator[Article]:
    def is_open(coding: Coding, claim: Claim) -> bool:
        if only:
            return coding.coder == only
        return coding.kind == "predicted" or not claim.categories or has_guessed_categories(claim)

    distinct = [list(_once_for_each_actor(article, is_open)) for article in chunk]
    wanted = [
        (article, claim)
        for article, own in zip(chunk, distinct, strict=True)
        for coding, claim in own
        if is_open(coding, claim)
    ]
    found, stance = iter(coder.classify(wanted)), coder.info.settings.get("stance")
    guesser = "stance model" if stance else coder.info.name
    if isinstance(coder, LlmCoder):
        stance = coder.as_judge
    for article, own in zip(chunk, distinct, strict=True):
        given = [next(found) for each in own if is_open(*each)]
        if None in given:
            tally["kept"] += len(article.claims or ())
            yield article
            continue
        claims, judged = [], set()
        for coding, claim in own:
            if not is_open(coding, claim):
                tally["kept"] += 1
                claims.append(claim)
                continue
            verdicts = given.pop(0) or []
            tally["sorted" if verdicts else "unfit"] += 1
            if coding.kind == "predicted":
                claims += _of_a_model(claim, verdicts)
                judged.add(coding.coder)
            else:
                guessed = _of_a_person(claim, verdicts, guesser)
                tally["contrary"] += _CONTRARY in (guessed.variables or {})
                claims.append(guessed)
        changes: Record = {"claims": claims} if claims else {}
        if stance and judged:
            changes["codings"] = [
                _noting(each, stance) if each.coder in judged else each
                for each in article.all_codings()
            ]
        yield article.model_copy(update=changes)


def _once_for_each_actor(
    article: Article, is_open: Callable[[Coding, Claim], bool]
) -> Iterator[tuple[Coding, Claim]]:
    """Yield the claims, but only one of those that an earlier codebook made of one statement."""
    seen = set()
    for coding, claim in article.coded_claims():
        was_split = {"stance", "llm"} & _model_of(coding).keys() and coding.kind == "predicted"
        key = coding.coder, claim.start, claim.end, claim.actor, claim.actor_span
        if not (was_split and is_open(coding, claim) and key in seen):
            yield coding, claim
        seen.add(key)


def _model_of(coding: Coding) -> Record:
    model = (coding.model_extra or {}).get("model")
    return model if isinstance(model, dict) else {}


def _noting(coding: Coding, stance: Record) -> Coding:
    return Coding.model_validate(
        coding.to_dict() | {"model": _model_of(coding) | {"stance": stance}}
    )


def _of_a_model(claim: Claim, verdicts: Sequence[Verdict]) -> Iterator[Claim]:
    """Yield a claim for each verdict, since each has a stance and a score of its own."""
    for number, verdict in enumerate(verdicts or [Verdict([])]):
        record = claim.to_dict() | {"categories": None} | present(verdict._asdict())
        if number and claim.id:
            record["id"] = f"{claim.id}-{number + 1}"
        yield Claim.model_validate(record)


def _of_a_person(claim: Claim, verdicts: Sequence[Verdict], guesser: str) -> Claim:
    """Return the claim with the concepts on which it takes the side of the best one."""
    variables = dict(claim.variables or {})
    variables.pop(_CONTRARY, None)
    polarity = None if variables.pop(GUESSED_POLARITY, None) else claim.polarity
    side = verdicts[0].polarity if verdicts else None
    codes = [code for each in verdicts if each.polarity == side for code in each.categories]
    if codes:
        variables[GUESSED] = guesser
    if side and not polarity:
        polarity, variables[GUESSED_POLARITY] = side, guesser
    elif side and side != polarity:
        variables[_CONTRARY] = guesser
    changes = {
        "categories": list(dict.fromkeys(codes)),
        "polarity": polarity,
        "variables": variables,
    }
    return Claim.model_validate(
        claim.to_dict() | {key: own or None for key, own in changes.items()}
    )
