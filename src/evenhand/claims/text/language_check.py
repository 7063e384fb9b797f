"""Find a corpus's language, and warn of articles that are plainly in another."""

import logging
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Protocol

from evenhand.claims.text.language import NAMES, Language, guess_language, is_plainly_not

log = logging.getLogger(__name__)

_SAMPLE, _NAMED = 200, 10  # articles


class _Text(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def text(self) -> str: ...


def main_language(articles: Iterable[_Text]) -> Language:
    guesses = Counter(guess_language(article.text) for article in islice(articles, _SAMPLE))
    return "en" if guesses["en"] > guesses["de"] else "de"


def warn_of_other_languages(articles: Iterable[_Text], language: Language) -> None:
    foreign = (article.id for article in articles if is_plainly_not(language, article.text))
    if named := list(islice(foreign, _NAMED)):
        more = sum(1 for _ in foreign)
        log.warning(
            "The model's language is %s, and these articles do not seem to be in it: %s%s. "
            "Their results are unreliable.",
            NAMES[language],
            ", ".join(named),
            f" and {more:,} more" if more else "",
        )
