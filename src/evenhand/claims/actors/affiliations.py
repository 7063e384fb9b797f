"""The organisation that an article gives for a person."""

import re
from collections.abc import Sequence

from evenhand.claims.actors.organizations import Organizations
from evenhand.claims.actors.states import state_actor
from evenhand.claims.text.language import Language
from evenhand.claims.text.sentences import Span

_REACH = 120  # characters on either side of a name

_WORD = r"[A-ZÄÖÜ][\w/&-]*"
_NAME = rf"(?P<org>{_WORD}(?: +(?:(?:der|für|gegen|of|for|and) +)?{_WORD}){{0,4}})"
_IN_BRACKETS = rf" ?\((?:\d+, )?{_NAME}(?:,[^()]*)?\)"

_LEADER = "chef|vorsitzende|präsident|sprecher|geschäftsführer|sekretär|obmann|obfrau|direktor"
_OFFICE = (
    rf"[\w-]*(?i:{_LEADER}|leiter|abgeordnete|politiker|experte?|vorstand|vize|referent|mitglied"
    r"|vertreter|beauftragte|kandidat|ökonom)(?:in|e?n|r)?"
)
_OF = r"(?:de[rs]|vo[nm]|im|bei|beim|(?:von|bei|in) de[rn]) (?:[a-zäöü-]+en )?"
_PARTY = r"[A-ZÄÖÜ]\w?[A-ZÄÖÜ][\w/]*(?:-[a-z]+)?|Grünen|Linken|Labour|Neos|Piraten"

_POST = "chair(?:wo)?man|chair|leader|president|director|head|spokes(?:wo)?man|spokesperson|MP"

# For each language, from the surest pattern down. Those that end in $ come before the name.
_PATTERNS: dict[Language, list[str]] = {
    "de": [
        _IN_BRACKETS,
        rf"\b(?!US-|EU-)(?P<org>{_PARTY})-[\w-]+,? +$",
        rf"\b(?!US-|EU-|Ex-|Vize-)(?P<org>{_WORD})-(?i:\w*(?:{_LEADER}))(?:in|e?n|r)?,? +$",
        rf"{_OFFICE} {_OF}{_NAME}(?: \(\w+\))?(?: i[mn] \w+)?, +$",
        rf"{_OFFICE} {_OF}(?P<org>{_PARTY}) +$",
        rf", (?:\w+ ){{0,2}}{_OFFICE} {_OF}{_NAME}",
        rf", (?:de[rm] |die |eine? )?(?P<org>{_PARTY})-{_OFFICE}",
        rf" (?:von de[rn]|vom) {_NAME}",
        rf"\b(?P<org>[Gg]rünen?) {_WORD},? +$",
    ],
    "en": [
        _IN_BRACKETS,
        rf"{_NAME} (?:{_POST}),? +$",
        rf", (?:the |an? )?(?:\w+ )?(?:{_POST}) of (?:the )?{_NAME}",
        rf", (?:the |an? )?{_NAME} (?:{_POST})",
        rf",? of the {_NAME}",
    ],
}
_COMMISSIONER = re.compile(r"(?:EU-\w*[Kk]ommissar|Kommissions(?:präsident|chef))\w* +$")
_IN_GOVERNMENT = re.compile(
    r"(\bUS|[\w-]+)[ -]\w*(?i:minister|premier|kanzler|(?<= |-)präsident)\w* +$"
)
_GROUP_IN_PARLIAMENT = re.compile(r"-\w*(?i:fraktion|klub)\w*$")


def stated_organization(
    text: str, mentions: Sequence[Span], language: Language, organizations: Organizations
) -> str | None:
    """What the words around any mention of one person say."""
    for pattern in map(re.compile, _PATTERNS[language]):
        for start, end in mentions:
            if pattern.pattern.endswith("$"):
                found = pattern.search(text, max(0, start - _REACH), start)
            else:
                found = pattern.match(text, end, end + _REACH)
            if found:
                first, last = found.span("org")
                last = first + len(_GROUP_IN_PARLIAMENT.sub("", found["org"]))
                name = organizations.name((first, last))
                return "Grüne" if name in ("grüne", "grünen") else name
    before = (text[max(0, start - _REACH) : start] for start, _ in mentions)
    return next(filter(None, map(_public_office, before)), None)


def _public_office(before: str) -> str | None:
    """ "Chinas Präsident" and "der EU-Kommissar" say whom they speak for without naming it."""
    if _COMMISSIONER.search(before):
        return "EU-Kommission"
    found = _IN_GOVERNMENT.search(before)
    return state_actor(found[1]) if found else None
