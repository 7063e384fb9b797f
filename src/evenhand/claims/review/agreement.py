"""How well coders agree, sentence by sentence, on the articles that several have finished."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from evenhand.audit import Estimate
from evenhand.audit.agreement import Unit, krippendorff_alpha
from evenhand.claims.schema import Article, Claim

_VALUES: dict[str, Callable[[Claim], Iterable[Hashable]]] = {
    "actor": lambda claim: [claim.actor],
    "polarity": lambda claim: [claim.polarity],
    "category": lambda claim: claim.categories or [],
}


@dataclass(frozen=True)
class Agreement:
    variable: str
    sentences: int
    alpha: Estimate | None


def measure_agreement(articles: Iterable[Article]) -> list[Agreement]:
    """On whether a sentence is a claim; and on its variables, among those who coded them."""
    clusters: dict[str, list[list[Unit]]] = {name: [] for name in ("claim", *_VALUES)}
    for article in articles:
        sentences = _claims_by_sentence_and_coder(article)
        clusters["claim"].append([[bool(own) for own in coders] for coders in sentences])
        for name, values in _VALUES.items():
            clusters[name].append([_unit(coders, values) for coders in sentences])
    return [
        Agreement(
            name, sum(len(u) > 1 for units in found for u in units), krippendorff_alpha(found)
        )
        for name, found in clusters.items()
    ]


def _claims_by_sentence_and_coder(article: Article) -> list[list[list[Claim]]]:
    claims = article.coded_claims()
    codings = [
        [claim for owner, claim in claims if owner.coder == coding.coder]
        for coding in article.all_codings()
        if coding.kind == "reference" and coding.complete
    ]
    return [
        [[claim for claim in own if claim.start < end and start < claim.end] for own in codings]
        for start, end in article.sentence_spans()
    ]


def _unit(coders: list[list[Claim]], values: Callable[[Claim], Iterable[Hashable]]) -> Unit:
    found = (frozenset(v for claim in own for v in values(claim) if v) for own in coders)
    return [each for each in found if each]
