"""What Evenhand knows of German and English, and how it tells them apart."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, Protocol

log = logging.getLogger(__name__)

Language = Literal["de", "en"]
NAMES: dict[Language, str] = {"de": "German", "en": "English"}


@dataclass(frozen=True)
class Lexicon:
    """Closed word classes, in lower case."""

    pronouns: frozenset[str]
    linking: frozenset[str]  # articles, prepositions, conjunctions: no sentence ends on them
    other: frozenset[str]  # further words that are capitalised only to open a sentence

    def is_function_word(self, word: str) -> bool:
        return word in self.linking or word in self.other or word in self.pronouns


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


LEXICONS: dict[Language, Lexicon] = {
    "de": Lexicon(
        pronouns=words("ich mich mir du dich dir er ihn ihm sie ihr es wir uns euch ihnen"),
        linking=words("""
            der die das den dem des ein eine einen einem einer eines dieser diese dieses diesen
            diesem jeder jede jedes jeden jedem seine seinen seinem seiner seines ihre ihren ihrem
            ihrer ihres unser unsere unseren am im ins zum zur vom beim in von für gegen bei seit
            bis ohne über unter zwischen wegen trotz laut während und oder aber sondern dass weil
            wenn ob obwohl als wie sowie"""),
        other=words("""
            an auf aus mit nach vor zu um ab durch auch nicht noch nur schon so doch denn dann
            danach dabei damit daher darum deshalb dafür dagegen dazu davon daran darauf darin
            zudem außerdem allerdings dennoch bereits bisher nun jetzt heute gestern hier dort da
            man wer was wo warum wann kein keine alle viele einige beide ist sind war waren sei
            wird werden wurde wurden hat haben hatte habe soll sollen muss müssen kann können sein
            sich zuvor nachdem zwar insgesamt derzeit inzwischen"""),
    ),
    "en": Lexicon(
        # "her" is both personal and possessive; without "his", the mask would give gender away.
        pronouns=words("i me you he him his she her it we us they them"),
        linking=words("""
            the a an of to in on at by for with from into and or but that than as if because
            although whether my your our their its"""),
        other=words("""
            this these those there here is are was were be been has have had would should could
            must not no so then now however yet also what who which when where why how after
            before while many some all both do does did"""),
    ),
}

_WORD = re.compile(r"[^\W\d_]+")
_SAMPLE = 4000  # characters


def _hits(text: str) -> tuple[dict[Language, int], int]:
    found = _WORD.findall(text[:_SAMPLE].lower())
    hits = {code: sum(map(lexicon.is_function_word, found)) for code, lexicon in LEXICONS.items()}
    return hits, len(found)


def is_plainly_not(language: Language, text: str) -> bool:
    """True only on clear evidence: a headline or a list of names passes for any language."""
    letters = [character for character in text[:_SAMPLE] if character.isalpha()]
    if sum(letter > "\u024f" for letter in letters) > len(letters) / 2:  # not the Latin script
        return True
    hits, total = _hits(text)
    own = hits.pop(language)
    # Function words are over a third of running text in either language.
    return max(hits.values()) >= 3 * max(own, 1) or (total >= 12 and own < 0.12 * total)


# Find a corpus's language, and warn of articles that are plainly in another.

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
    return "en" if guesses["en"] > guesses["de"] else "de"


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
            " or ".join(NAMES[each] for each in languages),
            ", ".join(named),
            f" and {more:,} more" if more else "",
        )
