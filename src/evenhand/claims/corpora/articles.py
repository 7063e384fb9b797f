"""An article and its claims, as the corpus format stores them (docs/formats.md)."""

from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from evenhand.claims.text.sentences import Span, split_sentences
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
        """As in a corpus file: absent keys stay absent, unknown ones pass through."""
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
        """`codings`, or the complete reference codings that their absence stands for."""
        if self.claims is None:
            return []
        if self.codings:
            return self.codings
        coders = {claim.coder: None for claim in self.claims if claim.coder}
        return list(map(_complete_reference, coders or ["reference"]))

    def coded_claims(self) -> list[tuple[Coding, Claim]]:
        """Each claim with the coding that it belongs to."""
        codings = self.all_codings()
        if len(codings) == 1:
            return [(codings[0], claim) for claim in self.claims or []]
        by_coder = {name: coding for coding in codings for name in coding.names}
        return [(by_coder.get(claim.coder or "", codings[0]), claim) for claim in self.claims or []]
