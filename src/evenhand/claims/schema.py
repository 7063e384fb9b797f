"""An article and its claims, as the corpus format stores them (docs/formats.md)."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import from_json

from evenhand.claims.sentences import Span, split_sentences
from evenhand.errors import EvenhandError, describe_invalid
from evenhand.limits import ARTICLE_LENGTH

Kind = Literal["person", "organization", "group"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Polarity = Literal[1, -1]

FORMAT_VERSION = 1
CHECKED = object()  # as the context of validation: the article has been found consistent before


class _Record(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict) or None not in data.values():
            return data
        known = cls.model_fields
        return {key: value for key, value in data.items() if value is not None or key not in known}

    def to_dict(self) -> dict[str, Any]:
        """Return it as in a corpus file: absent keys stay absent, unknown ones pass through."""
        return self.model_dump(mode="json", exclude_unset=True)


class Coding(_Record):
    coder: str
    kind: Literal["reference", "predicted"] = "reference"
    complete: bool = True
    members: list[str] | None = None  # coders who shared the work; each claim names its own

    @property
    def names(self) -> list[str]:
        """What its claims may give as their `coder`."""
        return [self.coder, *(self.members or [])]


@lru_cache(maxsize=256)
def _complete_reference(coder: str) -> Coding:
    return Coding(coder=coder, kind="reference", complete=True)


class Claim(_Record):
    id: str | None = None
    start: int
    end: int
    actor: str | None = None
    actor_kind: Kind | None = None
    organization: str | None = None
    actor_span: Span | None = None
    polarity: Polarity | None = None
    categories: list[str] | None = None
    score: float | None = None
    coder: str | None = None
    variables: dict[str, Any] | None = None

    @property
    def is_local(self) -> bool:
        """Whether the actor is named inside the claim."""
        span = self.actor_span
        return span is not None and self.start <= span[0] and span[1] <= self.end


class Article(_Record):
    id: Annotated[str, Field(min_length=1)]
    date: str | None = None
    source: str | None = None
    title: str | None = None
    section: str | None = None
    author: str | None = None
    group: str | None = None
    text: str
    sentences: list[Span] | None = None
    claims: list[Claim] | None = None
    codings: list[Coding] | None = None
    format_version: int = FORMAT_VERSION

    @model_validator(mode="before")
    @classmethod
    def _is_not_newer(cls, data: Any) -> Any:
        version = data.get("format_version") if isinstance(data, dict) else None
        if version not in (None, FORMAT_VERSION, str(FORMAT_VERSION)):
            raise ValueError(
                f"its format_version is {version!r}, and this release reads {FORMAT_VERSION}: "
                "upgrade Evenhand"
            )
        return data

    @field_validator("date")
    @classmethod
    def _is_iso(cls, date: str) -> str:
        try:
            datetime.fromisoformat(date)
        except ValueError:
            raise ValueError("it should be a date such as 2015-12-24") from None
        return date

    @model_validator(mode="after")
    def _is_consistent(self, info: ValidationInfo) -> Self:
        if info.context is CHECKED:
            return self
        length = len(self.text)
        if length > ARTICLE_LENGTH.value:
            raise ValueError(
                f"article '{self.id}' has {length:,} characters, over the limit of "
                f"{ARTICLE_LENGTH.value:,}: split it, or raise {ARTICLE_LENGTH.variable}"
            )
        for n, span in enumerate(self.sentences or (), 1):
            self._check_span("sentence", n, *span)
        coders = self.codings and {name for coding in self.codings for name in coding.names}
        for n, claim in enumerate(self.claims or (), 1):
            self._check_span("claim", n, claim.start, claim.end)
            if claim.actor_span:
                self._check_span("the actor_span of claim", n, *claim.actor_span)
            if coders and claim.coder and claim.coder not in coders:
                raise ValueError(
                    f"in article '{self.id}', the coder '{claim.coder}' of claim {n} is not "
                    "listed in 'codings'"
                )
        return self

    def _check_span(self, name: str, number: int, start: int, end: int) -> None:
        if not 0 <= start < end <= len(self.text):
            fault = "is empty or reversed" if start >= end else "lies outside the text"
            raise ValueError(
                f"in article '{self.id}', {name} {number} ({start} to {end}) {fault}; "
                f"the text has {len(self.text)} characters"
            )

    def sentence_spans(self) -> list[Span]:
        return self.sentences or split_sentences(self.text)

    def all_codings(self) -> list[Coding]:
        """Return `codings`, or the complete reference codings that their absence stands for."""
        if self.claims is None:
            return []
        if self.codings:
            return self.codings
        coders = {claim.coder: None for claim in self.claims if claim.coder}
        return list(map(_complete_reference, coders or ["reference"]))

    def coded_claims(self) -> list[tuple[Coding, Claim]]:
        """Return each claim with the coding that it belongs to."""
        codings = self.all_codings()
        if len(codings) == 1:
            return [(codings[0], claim) for claim in self.claims or []]
        by_coder = {name: coding for coding in codings for name in coding.names}
        return [(by_coder.get(claim.coder or "", codings[0]), claim) for claim in self.claims or []]


Record = dict[str, Any]


def present(record: Record) -> Record:
    """Return the record without the keys that hold nothing."""
    return {key: value for key, value in record.items() if value not in (None, "", [], {})}


def dumped(article: Article) -> str:
    return article.model_dump_json(exclude_unset=True)


def loaded(stored: str | bytes) -> Article:
    return Article.model_validate(from_json(stored), context=CHECKED)


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


SAMPLING_KEY = "review"
_CLAIMS = TypeAdapter(list[Claim])


class SamplingInfo(BaseModel):
    """An article's place in its project's sampling design."""

    held_out: bool  # from training: it is in the random sample, or shares a text or group with it
    stratum: int | None = None  # None: added since the last draw
    population: int | None = None  # of the stratum
    probability: float | None = None  # of being drawn
    draw: int | None = None  # 1 for the first drawn from its stratum; None: not in the sample
    saw_suggestions: bool = False


def sampling_info(article: Article) -> SamplingInfo | None:
    """Return the article's place in its project's sample, or None if it is from no project."""
    recorded = (article.model_extra or {}).get(SAMPLING_KEY)
    if not isinstance(recorded, dict) or "held_out" not in recorded:
        return None
    try:
        return SamplingInfo.model_validate(recorded)
    except ValidationError as error:
        raise _altered(f"The '{SAMPLING_KEY}' of article '{article.id}'", error) from None


def rejected_from(coding: Coding) -> list[Claim]:
    """Return a model's claims that a person turned down. Only its raw count includes them."""
    try:
        return _CLAIMS.validate_python((coding.model_extra or {}).get("rejected") or [])
    except ValidationError as error:
        raise _altered(f"The 'rejected' of coding '{coding.coder}'", error) from None


def _altered(what: str, error: ValidationError) -> EvenhandError:
    return EvenhandError(
        f"{what} was altered: {describe_invalid(error)}. Export the project again."
    )


def is_detector(coder: str) -> bool:
    return coder.startswith("evenhand-")


def shared_codings(coders: Iterable[str], known: Sequence[Record] = ()) -> list[Record]:
    """Return `known` and the codings of any further `coders`, who are taken to share the work.

    Apart, each one's coding would make non-claims of the other's statements.
    """
    coders = list(dict.fromkeys(coders))
    codings = list(known)
    listed = {name for coding in codings for name in _members(coding)}
    new = [coder for coder in coders if coder not in listed]
    models = [coder for coder in new if is_detector(coder)]
    codings += [{"coder": model, "kind": "predicted", "complete": True} for model in models]
    people = [coder for coder in new if coder not in models]
    if not people:
        return codings
    references = [coding for coding in codings if coding.get("kind") != "predicted"]
    if len(references) == 1:
        (team,) = references
        joined = team | _team([*_members(team), *people])
        return [joined if coding is team else coding for coding in codings]
    # Beside a model's statements, people add only what it missed.
    is_alone = people == coders and not references
    return [*codings, {**_team(people), "kind": "reference", "complete": is_alone}]


def _members(coding: Record) -> list[str]:
    return list(coding.get("members") or [coding["coder"]])


def _team(people: list[str]) -> Record:
    return {"coder": " + ".join(people)} | ({"members": people} if len(people) > 1 else {})
