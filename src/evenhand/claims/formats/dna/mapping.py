"""How a claim's keys and the variables of a DNA statement correspond."""

from evenhand.claims.corpora.articles import Claim
from evenhand.claims.formats import Record, present

STANDARD_TYPE = "DNA Statement"
TYPE_KEY = "statement_type"
DATA_TYPES = {
    "person": "short text",
    "organization": "short text",
    "concept": "short text",
    "agreement": "boolean",
}
_TRANSLATIONS = {"organisation": "organization", "konzept": "concept", "zustimmung": "agreement"}


def standard_name(variable: str, data_type: str) -> str:
    """The name that DNA gives this variable by default, if it is one of those four."""
    name = _TRANSLATIONS.get(variable.lower(), variable.lower())
    return name if DATA_TYPES.get(name) == data_type else variable


def claim_of(statement_type: str, values: Record) -> Record:
    others = dict(values)
    person, organization, concept = (
        others.pop(name) if isinstance(others.get(name), str) else None
        for name in ("person", "organization", "concept")
    )
    claim: Record = {"actor": person or organization}
    if person or organization:
        claim["actor_kind"] = "person" if person else "organization"
    claim["organization"] = organization
    if isinstance(others.get("agreement"), bool):
        claim["polarity"] = 1 if others.pop("agreement") else -1
    if statement_type != STANDARD_TYPE:
        others[TYPE_KEY] = statement_type
    return present(claim | {"categories": [concept] if concept else None, "variables": others})


def statement_of(claim: Claim) -> tuple[str, Record]:
    """The statement's type and values. It has room for one category only."""
    others = dict(claim.variables or {})
    statement_type = str(others.pop(TYPE_KEY, STANDARD_TYPE))
    is_person = claim.actor_kind in (None, "person")
    values = {
        "person": claim.actor if is_person else None,
        "organization": claim.organization if is_person else claim.actor or claim.organization,
        "concept": claim.categories[0] if claim.categories else None,
        "agreement": claim.polarity and claim.polarity > 0,
    }
    return statement_type, present(others) | present(values)
