"""What the user says where a guess would be wrong or impossible."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from evenhand.claims.formats.vocabulary import HEADINGS, LABELS, ROLE_OF_LABEL
from evenhand.errors import EvenhandError
from evenhand.tables import DateOrder
from evenhand.tables.headers import bare, plain

_OTHER_NAMES = {"category": "categories", "concept": "categories", "quotation": "quote"}


@dataclass(frozen=True)
class Hints:
    columns: Mapping[str, str] = field(default_factory=dict)  # each key's heading; "" for none
    roles: Mapping[str, str] = field(default_factory=dict)  # by the label's plain spelling
    date_order: DateOrder | None = None

    @classmethod
    def checked(
        cls,
        columns: Mapping[str, str] | None,
        labels: Mapping[str, str | Iterable[str]] | None,
        date_order: str | None,
    ) -> Self:
        columns = {key.lower(): name for key, name in (columns or {}).items()}
        columns = {_OTHER_NAMES.get(key, key): name for key, name in columns.items()}
        labels = {role.lower(): names for role, names in (labels or {}).items()}
        _check_choices("--column", columns, HEADINGS)
        _check_choices("--label", labels, LABELS)
        _check_choices("--date-order", [date_order] if date_order else [], list(DateOrder))
        roles = {
            plain(name): role
            for role, names in labels.items()
            for name in ([names] if isinstance(names, str) else names)
        }
        return cls(columns, roles, DateOrder(date_order) if date_order else None)

    def headings(self) -> dict[str, list[str]]:
        """Each key's possible headings. One that the user has named is guessed for no other."""
        taken = {plain(name) for name in self.columns.values()}
        guessed = {
            key: [name for name in names if plain(name) not in taken]
            for key, names in HEADINGS.items()
        }
        return guessed | {
            key: [name, *guessed[key]] if name else [] for key, name in self.columns.items()
        }

    def role(self, label: str) -> str | None:
        guessed = ROLE_OF_LABEL.get(plain(label))
        if not guessed and "(" not in label:  # 'Forderung (Wohnen)' says more than its role
            guessed = ROLE_OF_LABEL.get(bare(label))
        return self.roles.get(plain(label)) or guessed


def _check_choices(flag: str, given: Iterable[str], choices: Iterable[str]) -> None:
    for word in given:
        if word not in choices:
            raise EvenhandError(f"{flag} doesn't know '{word}'. Choose from: {', '.join(choices)}.")
