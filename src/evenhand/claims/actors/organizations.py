"""The name of an organisation or group, from its mention in an article."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from evenhand.claims.actors.spelling import tidy
from evenhand.claims.actors.states import state_actor, states_in, with_its_state
from evenhand.claims.languages import Language, words
from evenhand.claims.sentences import Span

# Abbreviations that a text introduces, as in "Gewerkschaft der Flugsicherung (GdF)".

_IN_BRACKETS = re.compile(r" \(([A-ZÄÖÜ]\w*[A-ZÄÖÜ]\w?)\)")
_NAME_BEFORE = re.compile(r"(?:[\w-]+ ){0,6}[A-ZÄÖÜ][\w-]+$")


def introduced(text: str) -> Iterator[tuple[str, Span]]:
    """Each abbreviation with the span of its long form. "Brandl (SPD)" is none."""
    for short in _IN_BRACKETS.finditer(text):
        end = short.start()
        before = _NAME_BEFORE.search(text, max(0, end - 100), end)
        if not before:
            continue
        letters = re.compile(".*?".join(short[1]), re.IGNORECASE)
        starts = [
            word.start() for word in re.compile(r"(?<!\S)[A-ZÄÖÜ]").finditer(text, *before.span())
        ]
        fitting = [start for start in starts if letters.match(text, start, end)]
        if fitting and not _has_stray_word(text[fitting[-1] : end], short[1]):
            yield short[1], (fitting[-1], end)


def _has_stray_word(name: str, short: str) -> bool:
    """S, P and D are in "Sprecher Peter Brandl" too, but B is not in SPD."""
    return any(word[0].isupper() and word[0] not in short.upper() for word in name.split())


_ARTICLE = re.compile(r"^(?:[Dd](?:e[mnrs]|ie|as)|[Ee]ine?[mnrs]?|[Tt]he|[Aa]n?) (?=\S)")
# "Hilfsorganisation Pro Asyl": the first word says what it is, not who.
_CLASSIFIER = re.compile(r"^(?:[a-zäöüß-]+ )*[\w-]*(?i:organisation|spartei) (?=[A-ZÄÖÜ])")
_SHORT_FORMS = words("Ministerium Kommission Kammer Gewerkschaft Verband Ausschuss Fraktion")
# "Die Gewerkschaft" takes up "die Gewerkschaft Verdi".
_DESCRIPTIONS = words("Gewerkschaft Organisation Partei Oppositionspartei Bewegung Verein Konzern")
_PROPER_NAME = r"ver\.di|[A-ZÄÖÜ][\w-]+(?: [A-ZÄÖÜ][\w-]+){0,2}"
_STANDS_FOR_IT = re.compile(r"(?<=[A-ZÄÖÜ])-(?:Seite|Spitze|Führung|Bericht|Schreiben|Vorstand)$")
_GENITIVE = re.compile(r"(?i:\b(?:des|eines))\s+(?:\w+en\s+)?$")
_MASCULINE = re.compile(r"(?i:rat|bund|verband|ausschuss|verein|hof|tag|senat|kreis|dienst|ring)$")
_NEUTER = re.compile(r"(?i:um|amt|ment|haus|komitee|bündnis|institut|gericht|kabinett|werk|kreuz)$")
_PARTY_MEMBERS = words("Grünen Linken Liberalen Konservativen Freiheitlichen")


class Organizations:
    """Those of one article. What takes a pass over its text is done once."""

    def __init__(self, text: str, language: Language) -> None:
        self._text, self._language = text, language
        self._described: dict[str, str | None] = {}

    def name(self, span: Span) -> str:
        name = _ARTICLE.sub("", tidy(self._text[slice(*span)]))
        if self._language == "de":
            name = _STANDS_FOR_IT.sub("", name)
        if long_form := self._long_forms.get(name):
            span, name = long_form, tidy(self._text[slice(*long_form)])
        return self._in_german(name, span[0]) if self._language == "de" else name

    def _in_german(self, name: str, start: int) -> str:
        before = self._text[max(0, start - 3000) : start]
        name = _nominative(_CLASSIFIER.sub("", name), bool(_GENITIVE.search(before[-40:])))
        if name in _SHORT_FORMS:
            name = [name, *re.findall(rf"\b[A-ZÄÖÜ][\w-]+(?i:{name})", before)][-1]
        if name in _DESCRIPTIONS and (proper := self._proper_name(name)):
            return proper
        return state_actor(name) or with_its_state(name, lambda: self._states)

    def _proper_name(self, description: str) -> str | None:
        if description not in self._described:
            named = re.search(rf"(?i:{description}) ({_PROPER_NAME})", self._text)
            self._described[description] = named[1] if named else None
        return self._described[description]

    @cached_property
    def _long_forms(self) -> dict[str, Span]:
        return dict(introduced(self._text))

    @cached_property
    def _states(self) -> Counter[str]:
        return states_in(self._text)


def _nominative(name: str, is_genitive: bool) -> str:
    """ "des Österreichischen Städtebundes" is "Österreichischer Städtebund"."""
    parts = name.split(" ")
    head = next((n for n, word in enumerate(parts[:-1]) if not _is_adjective(word)), len(parts) - 1)
    noun = parts[head]
    if is_genitive:
        noun = re.sub(r"(?<=ss)es$|(?<=[dtsg])es$|(?<=[^su])s$", "", noun)
    if noun in _PARTY_MEMBERS:
        noun = noun[:-1]
    ending = "er" if _MASCULINE.search(noun) else "es" if _NEUTER.search(noun) else "e"
    adjectives = [re.sub(r"e[mnrs]?$", ending, word) for word in parts[:head]]
    return " ".join([*adjectives, noun, *parts[head + 1 :]])


def _is_adjective(word: str) -> bool:
    suffix = r"(?:sch|lich|ig|al|ell|är|iv|än|(?i:frei|jung|neu|groß|rot|weiß|wahr|vereint))"
    return bool(re.search(rf"{suffix}e[mnrs]?$|^[a-zäöü][\w-]{{3,}}e[mn]?$", word))
