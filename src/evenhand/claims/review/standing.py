"""What a project records beyond the corpus format. It travels with the articles on export."""

import logging
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from evenhand.claims.corpora.articles import Article, Claim, Coding
from evenhand.claims.corpora.corpus import Corpus
from evenhand.errors import EvenhandError, describe_invalid

log = logging.getLogger(__name__)

KEY = "review"
_CLAIMS = TypeAdapter(list[Claim])


class Standing(BaseModel):
    """An article's place in its project's sampling design."""

    held_out: bool  # from training: it is in the random sample, or shares a text or group with it
    stratum: int | None = None  # None: added since the last draw
    population: int | None = None  # of the stratum
    probability: float | None = None  # of being drawn
    draw: int | None = None  # 1 for the first drawn from its stratum; None: not in the sample
    saw_suggestions: bool = False


def standing_of(article: Article) -> Standing | None:
    """None for an article that comes from no project, whatever else its `review` may mean."""
    recorded = (article.model_extra or {}).get(KEY)
    if not isinstance(recorded, dict) or "held_out" not in recorded:
        return None
    try:
        return Standing.model_validate(recorded)
    except ValidationError as error:
        raise _altered(f"The '{KEY}' of article '{article.id}'", error) from None


def rejected_from(coding: Coding) -> list[Claim]:
    """A model's claims that a person has turned down. Only its raw count still includes them."""
    try:
        return _CLAIMS.validate_python((coding.model_extra or {}).get("rejected") or [])
    except ValidationError as error:
        raise _altered(f"The 'rejected' of coding '{coding.coder}'", error) from None


def _altered(what: str, error: ValidationError) -> EvenhandError:
    return EvenhandError(
        f"{what} was altered: {describe_invalid(error)}. Export the project again."
    )


def for_training(corpus: Corpus) -> Corpus:
    """Without a project's random sample, which would no longer show a model's errors."""

    def articles() -> Iterator[Article]:
        return (each for each in corpus if not (found := standing_of(each)) or not found.held_out)

    size = sum(1 for _ in articles())
    if size < len(corpus):
        log.info("Articles kept out of training for the random sample: %d.", len(corpus) - size)
    return Corpus(articles, size, corpus.files, corpus.unreadable)


def detectors_folder(project: Path) -> Path:
    """Where the page keeps the detectors that it trains, numbered from 1."""
    return project.with_name(f"{project.stem}-detectors")


def detectors_beside(project: Path) -> list[Path]:
    folders = [file.parent for file in detectors_folder(project).glob("*/model.json")]
    return sorted((f for f in folders if f.name.isdecimal()), key=lambda f: int(f.name))
