"""Match the labels of data sets and classifiers to an attribute's values."""

import re
import unicodedata
from collections.abc import Sequence

# In the order of the outputs of FairFace's own checkpoints.
GENDERS = ["Male", "Female"]
FOUR_RACES = ["White", "Black", "Asian", "Indian"]
SEVEN_RACES = [
    "White",
    "Black",
    "Latino_Hispanic",
    "East Asian",
    "Southeast Asian",
    "Indian",
    "Middle Eastern",
]

_SYNONYMS = {
    **dict.fromkeys(["man", "men", "m"], "male"),
    **dict.fromkeys(["woman", "women", "f"], "female"),
    **dict.fromkeys(["latino", "hispanic", "hispaniclatino"], "latinohispanic"),
    "caucasian": "white",
    "southasian": "indian",
}
_WIDER = {"eastasian": "asian", "southeastasian": "asian"}


def match(label: str, values: Sequence[str]) -> str | None:
    """The value that `label` means or falls under. Case, spaces and punctuation don't matter."""
    key = _plain(label)
    for value in values:
        if _plain(value) == key:
            return value
    by_meaning = {_meaning(value): value for value in values}
    return by_meaning.get(_meaning(label)) or by_meaning.get(_WIDER.get(key, key))


def _plain(label: str) -> str:
    return re.sub(r"[^\w+]|_", "", unicodedata.normalize("NFKC", label).casefold())


def _meaning(label: str) -> str:
    return _SYNONYMS.get(_plain(label), _plain(label))
