"""The two codings of each checked article, as statements that can be compared."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evenhand.claims.gold import CodedArticle
from evenhand.claims.networks.statements import Concepts
from evenhand.claims.schema import Claim

Edge = tuple[str, str, int]  # an organisation, a concept and a stance


@dataclass(frozen=True)
class Statement:
    """One concept of a claim. Names are in lower case, so that "SPD" is "spd"."""

    claim: Claim
    organization: str | None
    concept: str | None
    stance: int | None

    @property
    def edge(self) -> Edge | None:
        if self.organization and self.concept and self.stance:
            return self.organization, self.concept, self.stance
        return None

    def overlaps(self, other: "Statement") -> bool:
        return self.claim.start < other.claim.end and other.claim.start < self.claim.end


@dataclass(frozen=True)
class Pair:
    group: str
    coded: Sequence[Statement]
    predicted: Sequence[Statement]


def edges_of(statements: Sequence[Statement]) -> set[Edge]:
    return {edge for each in statements if (edge := each.edge)}


class Pairing:
    """Reads both codings in the terms that people used: what they never coded is not compared."""

    def __init__(self, articles: Sequence[CodedArticle], concepts: Concepts) -> None:
        self._articles, self._concepts = articles, concepts
        claims = [claim for article in articles for claim in article.claims]
        self.has_organizations = any(claim.organization for claim in claims)
        self.has_stances = any(claim.polarity for claim in claims)
        self._actors = {_key(claim.actor) for claim in claims if claim.actor}
        self.labels: dict[str, str] = {}  # each concept as it was first spelt

    def pairs(self, predicted: Mapping[str, Sequence[Claim]]) -> list[Pair]:
        coded = [list(self._statements(article.claims)) for article in self._articles]
        return [
            Pair(article.group, own, list(self._statements(predicted[article.id])))
            for article, own in zip(self._articles, coded, strict=True)
        ]

    def _statements(self, claims: Sequence[Claim]) -> Iterator[Statement]:
        for claim in claims:
            stance = claim.polarity if self.has_stances else 1
            for code in self._concepts.of(claim):
                if concept := _key(code):
                    self.labels.setdefault(concept, self._concepts.label(code or ""))
                yield Statement(claim, self._organization(claim), concept, stance)

    def _organization(self, claim: Claim) -> str | None:
        actor, organization = _key(claim.actor), _key(claim.organization)
        if self.has_organizations:
            return organization or (None if claim.actor_kind == "person" else actor)
        # People who record only actors may have named the party where the model names its speaker.
        return organization if actor not in self._actors and organization in self._actors else actor


def _key(name: str | None) -> str | None:
    return " ".join((name or "").casefold().split()) or None
