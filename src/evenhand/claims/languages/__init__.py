"""Each language's rules are in a module of its own. This one picks them for an article."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from importlib import import_module
from itertools import islice
from typing import Literal, Protocol

import pycld2

from evenhand.claims.languages.rules import LanguageRules

log = logging.getLogger(__name__)

Language = Literal["de", "en", "fr"]
NAMES: dict[Language, str] = {"de": "German", "en": "English", "fr": "French"}


@cache
def _load(language: Language) -> LanguageRules:
    rules: LanguageRules = getattr(import_module(f"{__name__}.{language}"), NAMES[language])()
    return rules


class _Rules(Mapping[Language, LanguageRules]):
    """Imports a language when it is first needed, since its patterns take long to compile."""

    def __getitem__(self, language: Language) -> LanguageRules:
        if language not in NAMES:
            raise KeyError(language)
        return _load(language)

    def __iter__(self) -> Iterator[Language]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)


RULES: Mapping[Language, LanguageRules] = _Rules()

_SAMPLE = 4000  # characters
_SHORTEST = 100  # characters; in less, CLD2 takes names for words of other languages
_REFUSED = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe-\U0010ffff]")  # by CLD2
_WORD = re.compile(r"[^\W\d_]+")
_CODES = {name: code for code, name in NAMES.items()}


@lru_cache(maxsize=512)  # the steps that follow each other ask about the same articles
def _identified(sample: str) -> str | None:
    if len(sample) < _SHORTEST:
        return None
    name, code, *_ = pycld2.detect(_REFUSED.sub(" ", sample), isPlainText=True)[2][0]
    return name.replace("_", " ").title() if code != "un" else None


def language_name(text: str) -> str | None:
    """Return the English name of a text's language, unless it is too short or too mixed to tell."""
    return _identified(text[:_SAMPLE])


def guess_language(text: str, expected: Sequence[Language] = ()) -> Language:
    """Return the language whose rules suit a text best.

    Where nothing tells, it is an `expected` one, or German. A fourth language gets the English
    rules, whose tagger does not take every capitalised word for a German noun.
    """
    if name := language_name(text):
        return _CODES.get(name, expected[0] if len(expected) == 1 else "en")
    words = _WORD.findall(text[:_SAMPLE].lower())
    return max([*expected, *RULES], key=lambda each: sum(map(RULES[each].is_function_word, words)))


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


def listed(languages: Iterable[str]) -> str:
    *others, last = languages
    return f"{', '.join(others)} or {last}" if others else last


def warn_of_other_languages(articles: Iterable[_Text], languages: Sequence[Language]) -> None:
    """Name the articles that are plainly in none of a model's languages, if it has any."""
    if not languages:
        return
    own = [NAMES[each] for each in languages]
    counts, named = Counter[str](), defaultdict[str, list[str]](list)
    for article in articles:
        if (name := language_name(article.text)) and name not in own:
            counts[name] += 1
            if counts[name] <= _NAMED:
                named[name].append(article.id)
    for name, count in counts.most_common():
        log.warning(
            "The model's language is %s, but these articles seem to be in %s: %s%s. "
            "Their results are unreliable.",
            listed(own),
            name,
            ", ".join(named[name]),
            f" and {count - _NAMED:,} more" if count > _NAMED else "",
        )
