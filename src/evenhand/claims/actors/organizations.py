"""The name of an organisation or group, from its mention in an article."""

import re

from evenhand.claims.actors.abbreviations import introduced
from evenhand.claims.actors.spelling import tidy
from evenhand.claims.actors.states import state_actor, with_its_state
from evenhand.claims.text.language import Language, words
from evenhand.claims.text.sentences import Span

_ARTICLE = re.compile(r"^(?:[Dd](?:e[mnrs]|ie|as)|[Ee]ine?[mnrs]?|[Tt]he|[Aa]n?) (?=\S)")
# "Hilfsorganisation Pro Asyl": the first word says what it is, not who.
_CLASSIFIER = re.compile(r"^(?:[a-zäöüß-]+ )*[\w-]*(?i:organisation|spartei) (?=[A-ZÄÖÜ])")
_SHORT_FORMS = words("Ministerium Kommission Kammer Gewerkschaft Verband Ausschuss Fraktion")
# "Die Gewerkschaft" takes up "die Gewerkschaft Verdi".
_DESCRIPTIONS = words("Gewerkschaft Organisation Partei Oppositionspartei Bewegung Verein Konzern")
_PROPER_NAME = r"ver\.di|[A-ZÄÖÜ][\w-]+(?: [A-ZÄÖÜ][\w-]+){0,2}"
_STANDS_FOR_IT = re.compile(r"(?<=[A-ZÄÖÜ])-(?:Seite|Spitze|Führung|Bericht|Schreiben|Vorstand)$")
_MASCULINE = re.compile(r"(?i:rat|bund|verband|ausschuss|verein|hof|tag|senat|kreis|dienst|ring)$")
_NEUTER = re.compile(r"(?i:um|amt|ment|haus|komitee|bündnis|institut|gericht|kabinett|werk|kreuz)$")
_PARTY_MEMBERS = words("Grünen Linken Liberalen Konservativen Freiheitlichen")


def organization_name(text: str, span: Span, language: Language) -> str:
    start, end = span
    name = _ARTICLE.sub("", tidy(text[start:end]))
    if language == "de":
        name = _STANDS_FOR_IT.sub("", name)
    if long_form := dict(introduced(text)).get(name) if f"({name})" in text else None:
        start, end = long_form
        name = tidy(text[start:end])
    if language != "de":
        return name
    is_genitive = re.search(
        r"(?i:\b(?:des|eines))\s+(?:\w+en\s+)?$", text[max(0, start - 40) : start]
    )
    name = _nominative(_CLASSIFIER.sub("", name), bool(is_genitive))
    if name in _SHORT_FORMS:
        longer = re.findall(rf"\b[A-ZÄÖÜ][\w-]+(?i:{name})", text[max(0, start - 3000) : start])
        name = longer[-1] if longer else name
    if name in _DESCRIPTIONS and (named := re.search(rf"(?i:{name}) ({_PROPER_NAME})", text)):
        return named[1]
    return state_actor(name) or with_its_state(name, text)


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
