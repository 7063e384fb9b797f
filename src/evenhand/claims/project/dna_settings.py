"""DNA's colours and attributes, which a project keeps apart from the articles that bring them.

They come and go under an article's key `dna`, and follow their entities' names in between.
"""

from evenhand.claims.project.database import Database
from evenhand.claims.project.entities import Directory
from evenhand.claims.project.history import Address, Step, record, register, registers
from evenhand.claims.schema import Record

_ACTORS = ("person", "organization")


def keep_dna_settings(db: Database, step: Step, carried: Record, names: Directory) -> int:
    """Record what differs, and return for how many entities it does."""

    def keep(address: Address, value: object) -> bool:
        if is_new := all(each.value != value for each in register(db, address).live):
            record(db, step, address, value)
        return is_new

    changed = 0
    for entity in carried.get("entities", []):
        if entity["variable"] == "concept":
            entity = entity | {"value": names.concepts.key_for(entity["value"])}
        place = f"{entity.get('statement_type', '')}/{entity['variable']}"
        changed += keep(Address("dna", entity["value"], "entities", place), entity)
    for section in carried.keys() - {"entities"}:
        for name, value in carried[section].items():
            keep(Address("dna", name, section), value)
    return changed


def dna_settings(db: Database, names: Directory) -> Record:
    """Return them all. A merged entity has its own, and what it lacks from the others."""
    found: Record = {}
    entities = []
    for (_, name, section, place), kept in sorted(registers(db, ["dna"]).items()):
        if kept.heads and section != "entities":
            found.setdefault(section, {})[name] = kept.heads[-1].value
        elif kept.heads:
            entity = kept.heads[-1].value
            is_concept, is_actor = entity["variable"] == "concept", entity["variable"] in _ACTORS
            root = names.of(entity["variable"]).root(name) if is_concept or is_actor else name
            shown = names.category(root) if is_concept else root
            entities.append((root == name, place, entity | {"value": shown}))
    merged: dict[tuple[str, str], Record] = {}
    for _, place, entity in sorted(entities, key=lambda each: each[0]):
        other = merged.get((place, entity["value"]), {})
        attributes = other.get("attributes", {}) | entity.get("attributes", {})
        merged[place, entity["value"]] = other | entity | {"attributes": attributes}
    return found | ({"entities": list(merged.values())} if merged else {})
