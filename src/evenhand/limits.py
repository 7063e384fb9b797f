"""How much of a file is read before it is refused. Each limit is raised by its variable."""

import os
from dataclasses import dataclass

from evenhand.errors import EvenhandError, UnreadableFileError


@dataclass(frozen=True)
class Limit:
    variable: str
    default: int
    unit: str
    remedy: str = "Split it"

    @property
    def value(self) -> int:
        setting = os.environ.get(self.variable)
        if setting is not None and not setting.isdecimal():
            raise EvenhandError(f"{self.variable} is '{setting}'. Set it to a whole number.")
        return int(setting or self.default)

    def refusal(self, place: object) -> UnreadableFileError:
        return UnreadableFileError(
            f"{place} is over the limit of {self.value:,} {self.unit}. "
            f"{self.remedy}, or raise {self.variable}."
        )

    def check(self, amount: int, place: object) -> None:
        if amount > self.value:
            raise self.refusal(place)


ARTICLE_LENGTH = Limit("EVENHAND_MAX_ARTICLE_LENGTH", 5_000_000, "characters for an article")
UNPACKED_SIZE = Limit("EVENHAND_MAX_UNPACKED_BYTES", 1_000_000_000, "bytes when unpacked")
DOCUMENT_SIZE = Limit("EVENHAND_MAX_DOCUMENT_BYTES", 100_000_000, "bytes for HTML, RTF or XML")
JSON_SIZE = Limit(
    "EVENHAND_MAX_JSON_BYTES", 1_000_000_000, "bytes for JSON", "Save it with one record a line"
)
IMAGE_PIXELS = Limit("EVENHAND_MAX_IMAGE_PIXELS", 120_000_000, "pixels", "Scale it down")
NESTING = 100  # levels of JSON; not far above, Python and pydantic give up


def longest_record() -> int:
    """Return the most characters in a line or JSON value: an escaped article with its claims."""
    return 8 * ARTICLE_LENGTH.value + 1_000_000
