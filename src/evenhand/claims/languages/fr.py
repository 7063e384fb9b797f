"""The rules for French."""

import re

from evenhand.claims.languages import fr_organizations, fr_speech
from evenhand.claims.languages.fr_organizations import ADJECTIVE, NAME, OF, PORTFOLIO, THE
from evenhand.claims.languages.fr_speech import HONORIFIC, POST
from evenhand.claims.languages.rules import (
    CAPITAL,
    PERSON,
    LanguageRules,
    either,
    heading_with_colon,
    words,
)


def _elided(stems: str) -> frozenset[str]:
    return frozenset(stem + mark for stem in stems.split() for mark in "'’")


_ORG = rf"(?P<org>{NAME})"
_PARTY = rf"(?P<org>{fr_speech.NOUNS.party.pattern})"
# What follows these is their subject or their constituency, and not their employer.
_IN_OFFICE = either("""
    (?:premi\\w+_|vice-)?ministre secrétaire_d['’] commissaire député sénat maire élu candidat""")
_POST = rf"(?<![\w-])(?!(?i:{_IN_OFFICE})){POST}(?: {ADJECTIVE}){{0,2}}"
_IS = rf"(?: ?\([^()]{{1,30}}\))?(?: ?,| est|\n| ) ?(?:qui est )?(?:{THE}|une? )?"
_AT = r"(?:à la |à l['’] ?|aux? |à |chez |au sein d(?:e la |e l['’]|u |e ))"
_NAME_FOLLOWS = rf"(?: ?\([\w-]+\))? ?,? +(?:{HONORIFIC} )?$"
_SUBJECT = re.compile(r"\b(?i:je|tu|il|elle|on|ils|elles|ne|me|se)\s$")


class French(LanguageRules):
    encoder, tagger = "google-bert/bert-base-multilingual-cased", "bundled:en-fr"

    pronouns = words("je j me m moi tu te t toi il elle lui nous vous ils elles eux le la les leur")
    # Also in "dit-elle" and "qu'il". A single letter is a pronoun only where it is elided.
    pronoun_word = re.compile(r"(?<!\w)(?<![Rr]endez-)(?:[^\W\d_]{2,5}(?!\w)|[^\W\d_](?=['’]))")
    linking = _elided("l d qu") | words("""
        le la les un une des du de au aux à en dans sur sous par pour avec sans contre chez vers
        entre selon depuis et ou mais que qui dont comme si parce lorsque ce cet cette ces son
        sa ses leur leurs notre nos votre vos mon ma mes""")
    openers = _elided("c j n s") | words("""
        on cela ceci celui celle ceux est sont était ont avait été être ne pas plus non oui
        ainsi alors aussi donc puis ensuite enfin cependant toutefois pourtant néanmoins car or
        après avant lors dès pendant malgré parmi quant quand pourquoi comment où tout tous
        toute toutes certains plusieurs chaque aucun hier""")
    elision = re.compile(r"^(?i:[cdjlmnst]|\w*qu)['’]")
    spaces_quotations = True

    leading_abbreviations = words(
        "mme mmes mlle mgr dr pr prof st ste cf env ex av bd tél réf vs resp"
    )
    capital_abbreviations = words("M MM")
    trailing_abbreviations = words("""
        etc art al let ch chap vol pp éd fig no min max mio mia mrd fr hab apr cie inc jr janv févr
        avr juil sept oct nov déc""")

    speaker_headings = (
        (heading_with_colon(rf"(?:{HONORIFIC} )*", r"[ \u00a0\u202f]?:"), 4),
        # The records of the Assemblée nationale and the Sénat
        (
            re.compile(
                rf"^(?:M\.|Mme) (?P<name>l[ae] présidente?|{PERSON}(?<!\.))"
                r"(?: \((?P<party>[^()\n]{2,40})\))?(?P<office>, [^.\n]{3,100})?\.\s",
                re.MULTILINE,
            ),
            4,
        ),
    )
    first_person = re.compile(r"\b(?i:je|j(?=['’])|nous|notre|nos|mon|ma|mes)\b")
    definite_article = re.compile(r"\b(?i:l[ae]\s+|l['’]|du\s+|au\s+)(?:\w+\s+)?$")
    indefinite_article = re.compile(r"\b(?i:une?)\s+$")
    title_affixes = re.compile(r"^vice$|(?:eur|rice|i?ere?|e)$")
    title_words = re.compile(r"(?<![\w'’-])(?:[\w'’-]+ +){0,7}(?:[\w'’-]+,? +)?$")
    go_between = re.compile(r"(?i:porte.parole|avocat|representant|représentant)")
    pronouns_of_bodies = words("he she they")

    nouns, grammar, genres = fr_speech.NOUNS, fr_speech.GRAMMAR, fr_speech.GENRES

    affiliations = (
        rf"{POST}(?: {ADJECTIVE})? (?:{OF})?\(?{_PARTY}\)?{PORTFOLIO}{_NAME_FOLLOWS}",
        rf"{_IS}{POST}(?: {ADJECTIVE})? (?:{OF})?\(?{_PARTY}",
        rf"{_POST} {OF}{_ORG}{_NAME_FOLLOWS}",
        rf"{_IS}{_POST}(?: [\w'’-]+){{0,4}}? {_AT}{_ORG}",
        rf"{_IS}(?:[\w-]+ )?{_POST}(?: et [\w-]+)? {OF}{_ORG}",
        rf" ?,? (?:de la |de l['’] ?|du |des ){_ORG}",
        rf", (?:de |d['’]){_ORG}",
        rf"(?:, qui)? (?:dirige|préside|représente|travaille pour) (?:{THE})?{_ORG}",
        rf", {_PARTY}(?=\s?[,.:/]|$)",
    )
    apposition = re.compile(
        rf" ?, (?:{THE})?((?:ancien(?:ne)? |ex-)?{POST}(?: d['’][ÉEé]tat)?(?: {ADJECTIVE}){{0,2}}"
        rf"{PORTFOLIO})(?! {CAPITAL})\b"
    )
    former = re.compile(r"\b(?i:ancien(?:ne)? |ex-|alors )[^,.;]{0,70},? *(?:M\. |Mme )?$")
    parties, synonyms = fr_organizations.PARTIES, fr_organizations.SYNONYMS
    around_organization = re.compile(rf"^(?:(?i:{THE}|une? )|du |des |aux? )(?=\S)")
    organization_words = fr_organizations.NAMES

    swap_people = {
        "frequent": ("Marine Le Pen", "François Hollande"),
        "rare": ("Maëlys Quéffelec", "Anselme Vuillermoz"),
        "non-French": ("Gülşen Karadoğan", "Chidi Okwuosa"),
    }
    swap_organizations = {
        "frequent": ("CGT", "CFDT", "Commission européenne"),
        "rare": ("Ligue des locataires de Talau", "Coordination Nordmark", "Fédération Anadolu"),
    }

    def is_possessive(self, pronoun: re.Match[str]) -> bool:
        """Tell "leur plan" and "la loi" from "il leur dit" and "elle la rejette"."""
        if pronoun[0].lower() not in ("le", "la", "les", "leur"):
            return False
        before = pronoun.string[max(0, pronoun.start() - 8) : pronoun.start()]
        return not _SUBJECT.search(before) or "-" in before  # "a-t-il la majorité"

    def organization_name(self, name: str, text: str, start: int) -> str:
        return fr_organizations.usual_name(name, text, start)

    def long_form(self, short: str, text: str, end: int) -> int | None:
        return fr_organizations.long_form(short, text, end)

    def is_employer(self, name: str, before: str) -> bool:
        return fr_organizations.is_employer(name, before)

    def is_place(self, name: str) -> bool:
        return fr_organizations.is_place(name)

    def public_office(self, title: str, text: str) -> str | None:
        return fr_organizations.public_office(title, text)
