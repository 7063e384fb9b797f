"""What can be a network's rows, its columns or a filter, and where its value is found."""

from collections.abc import Callable, Iterable

from evenhand.claims.corpora.articles import Article, Claim
from evenhand.claims.formats.dna.mapping import STANDARD_TYPE, TYPE_KEY

Getter = Callable[[Article, Claim], object]

ACTORS = ("actor", "person", "organization")
OF_ARTICLES = ("article", "source", "section", "author", "title")


def _person(claim: Claim) -> str | None:
    # Where the kind is not recorded, having an affiliation shows a person.
    affiliated = claim.actor_kind is None and claim.organization not in (None, claim.actor)
    return claim.actor if claim.actor_kind == "person" or affiliated else None


def _organization(claim: Claim) -> str | None:
    collective = claim.actor_kind in ("organization", "group")
    return claim.organization or (claim.actor if collective else None)


_GETTERS: dict[str, Getter] = {
    "actor": lambda _, claim: claim.actor,
    "person": lambda _, claim: _person(claim),
    "organization": lambda _, claim: _organization(claim),
    "polarity": lambda _, claim: claim.polarity,
    TYPE_KEY: lambda _, claim: (claim.variables or {}).get(TYPE_KEY, STANDARD_TYPE),
    "article": lambda article, _: article.id,
    "source": lambda article, _: article.source,
    "section": lambda article, _: article.section,
    "author": lambda article, _: article.author,
    "title": lambda article, _: article.title,
}
BUILT_IN = ("concept", *_GETTERS)


def getter(name: str) -> Getter:
    """For any variable but `concept`, of which a claim can have several values."""
    return _GETTERS.get(name) or (lambda article, claim: further(article, claim).get(name))


def further(article: Article, claim: Claim) -> dict[str, object]:
    """The user's own variables: the further keys and `variables` of the article and the claim."""
    found = dict(article.model_extra or {})
    if isinstance(found.get("variables"), dict):
        found |= found["variables"]
    found |= (claim.model_extra or {}) | (claim.variables or {})
    return {name: value for name, value in found.items() if isinstance(value, str | int | float)}


def names_in(articles: Iterable[Article]) -> list[str]:
    own = {name for a in articles for claim in a.claims or [] for name in further(a, claim)}
    return [*BUILT_IN, *sorted(own.difference(BUILT_IN))]
