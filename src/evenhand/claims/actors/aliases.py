"""The table of aliases and dated affiliations, which merges names across articles."""

from itertools import combinations
from os import PathLike
from pathlib import Path

from evenhand.claims.actors.alias_rows import ALWAYS, Entry, key_of, read_entries
from evenhand.claims.corpora.articles import Claim
from evenhand.errors import EvenhandError


class Aliases:
    def __init__(self, path: str | PathLike[str]) -> None:
        self._by_alias: dict[str, list[Entry]] = {}
        self._by_actor: dict[str, list[Entry]] = {}
        entries = read_entries(Path(path))
        # A dated row is an exception to an undated one, and an actor's own row outranks an alias's.
        for entry in sorted(entries, key=lambda e: (e.days == ALWAYS, e.alias != e.actor)):
            self._by_alias.setdefault(key_of(entry.alias), []).append(entry)
            self._by_actor.setdefault(key_of(entry.actor), []).append(entry)
        for own in self._by_alias.values():
            _check_agreement(own)
        for entry in entries:
            self.canonical(entry.alias, entry.days[0])  # a circle is refused now, not halfway

    @property
    def has_dates(self) -> bool:
        return any(entry.days != ALWAYS for own in self._by_alias.values() for entry in own)

    def canonical(self, name: str, date: str | None) -> str:
        """An actor may itself be an alias, as after two rounds of merging."""
        passed = []
        while entry := next(
            (e for e in self._by_alias.get(key_of(name), []) if e.holds_on(date)), None
        ):
            if key_of(entry.actor) == key_of(name):
                return entry.actor
            if entry in passed:
                raise EvenhandError(
                    f"{entry.place}: '{entry.alias}' and '{entry.actor}' are aliases of each "
                    "other. Give both the same actor."
                )
            passed.append(entry)
            name = entry.actor
        return name

    def apply(self, claim: Claim, date: str | None) -> Claim:
        """An affiliation in the table takes the place of the one that the article states."""
        actor = claim.actor and self.canonical(claim.actor, date)
        entries = [e for e in self._by_actor.get(key_of(actor or ""), []) if e.holds_on(date)]
        organization = next((e.organization for e in entries if e.organization), claim.organization)
        fields = {
            "actor": actor,
            "actor_kind": next((e.kind for e in entries if e.kind), claim.actor_kind),
            "organization": organization and self.canonical(organization, date),
        }
        return claim.model_copy(update={key: value for key, value in fields.items() if value})


def _check_agreement(entries: list[Entry]) -> None:
    for one, other in combinations(entries, 2):
        overlap = one.days[0] <= other.days[1] and other.days[0] <= one.days[1]
        if not overlap or (one.days == ALWAYS) != (other.days == ALWAYS):
            continue
        for ours, theirs in ((one.actor, other.actor), (one.organization, other.organization)):
            if ours and theirs and key_of(ours) != key_of(theirs):
                raise EvenhandError(
                    f"{other.place}: '{other.alias}' has '{theirs}' here and '{ours}' in "
                    f"{one.place}. Delete a row, or give them dates that don't overlap."
                )
