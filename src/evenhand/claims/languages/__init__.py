"""Each language's rules are in a module of its own. This one picks them for an article."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Literal, Protocol

from evenhand.claims.languages.de import German
from evenhand.claims.languages.en import English
from evenhand.claims.languages.rules import LanguageRules

log = logging.getLogger(__name__)

Language = Literal["de", "en"]
RULES: dict[Language, LanguageRules] = {"de": German(), "en": English()}


_WORD = re.compile(r"[^\W\d_]+")
_SAMPLE = 4000  # characters


def _hits(text: str) -> tuple[dict[Language, int], int]:
    found = _WORD.findall(text[:_SAMPLE].lower())
    hits = {code: sum(map(rules.is_function_word, found)) for code, rules in RULES.items()}
    return hits, len(found)


def is_plainly_not(language: Language, text: str) -> bool:
    """Tell whether a text is clearly in another language. A mere headline passes for any."""
    letters = [character for character in text[:_SAMPLE] if character.isalpha()]
    if sum(letter > "\u024f" for letter in letters) > len(letters) / 2:  # not the Latin script
        return True
    hits, total = _hits(text)
    own = hits.pop(language)
    # Function words are over a third of running text in either language.
    return max(hits.values()) >= 3 * max(own, 1) or (total >= 12 and own < 0.12 * total)


_SAMPLE_ARTICLES, _NAMED = 200, 10  # articles


class _Text(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def text(self) -> str: ...


def main_language(articles: Iterable[_Text]) -> Language:
    guesses = Counter(
        guess_language(article.text) for article in islice(articles, _SAMPLE_ARTICLES)
    )
    return max(RULES, key=guesses.__getitem__)


def guess_language(text: str, expected: Sequence[Language] = ()) -> Language:
    """Return the likeliest language. Where nothing tells, it is an `expected` one, or German."""
    hits, _ = _hits(text)
    return max([*expected, *hits], key=hits.__getitem__)


def warn_of_other_languages(articles: Iterable[_Text], languages: Sequence[Language]) -> None:
    """Name the articles that are plainly in none of a model's languages, if it has any."""
    if not languages:
        return
    foreign = (a.id for a in articles if all(is_plainly_not(each, a.text) for each in languages))
    if named := list(islice(foreign, _NAMED)):
        more = sum(1 for _ in foreign)
        log.warning(
            "The model's language is %s, and these articles do not seem to be in it: %s%s. "
            "Their results are unreliable.",
            " or ".join(RULES[each].name for each in languages),
            ", ".join(named),
            f" and {more:,} more" if more else "",
        )
