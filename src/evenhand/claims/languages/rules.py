"""What Evenhand has to know of a language. Each language subclasses `LanguageRules`."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

Names = Mapping[str, Sequence[str]]

# Pieces of the patterns in `affiliations`.
CAPITALISED = r"[A-ZÄÖÜ][\w/&-]*"
ORGANIZATION = (
    rf"(?P<org>{CAPITALISED}(?: +(?:(?:der|für|gegen|of|for|and) +)?{CAPITALISED}){{0,4}})"
)
IN_BRACKETS = rf" ?\((?:\d+, )?{ORGANIZATION}(?:,[^()]*)?\)"


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def heading_with_colon(titles: str) -> re.Pattern[str]:
    """Return the pattern of "Brandl:", "Dr. Anna Brandl (SPD):" and "Anna Brandl, Minister:"."""
    word = r"[^\W\d_a-zäöüß][\w'’.-]*"
    name = rf"{word}(?: (?:(?:von|van|de[rn]?) )*{word}){{0,3}}"
    party_or_office = r"(?: \((?P<party>[^()\n]{2,40})\))*(?:, [^:.\n]{3,80})?"
    return re.compile(rf"^{titles}(?P<name>{name}){party_or_office}:\s", re.MULTILINE)


class LanguageRules:
    """A language's word lists and patterns. The methods' defaults suit one without inflection."""

    name: str
    encoder: str  # the pretrained model that `train` starts from
    tagger: str  # finds people's names

    # Closed word classes, in lower case.
    pronouns: frozenset[str]
    linking: frozenset[str]  # articles, prepositions, conjunctions: no sentence ends on them
    openers: frozenset[str]  # further words that are capitalised only to open a sentence
    capitalises_nouns = False

    # Where a full stop doesn't end the sentence.
    leading_abbreviations: frozenset[str]  # they lead up to something, so never end one
    trailing_abbreviations: frozenset[str]  # they may also be its last word
    not_abbreviations: frozenset[str] = frozenset()  # words that are spelled like a leading one
    ordinal: re.Pattern[str] | None = None  # what is an ordinal with a full stop after it
    after_ordinals: frozenset[str] = frozenset()

    # Who speaks. A heading comes with the number of turns from which it can't be chance.
    speaker_headings: Sequence[tuple[re.Pattern[str], int]]
    first_person: re.Pattern[str]
    definite_article: re.Pattern[str]  # at the end of what precedes a title
    indefinite_article: re.Pattern[str]  # likewise
    title_affixes: re.Pattern[str]  # what two forms of one title may differ in
    go_between: re.Pattern[str]  # the title of one who speaks for another

    # For whom. The affiliations run from the surest down; those that end in $ precede the name.
    affiliations: Sequence[str]
    affiliation_suffix: re.Pattern[str] | None = None  # no part of the organisation's name
    party_adjectives: ClassVar[Mapping[str, str]] = {}
    around_organization: re.Pattern[str]  # what a mention has beside the name itself

    # For the name-swap test. Frequent names are real, and the others are fiction. Each list of
    # organisations has one grammatical gender.
    swap_people: ClassVar[Names]
    swap_organizations: ClassVar[Names]

    def is_function_word(self, word: str) -> bool:
        return word in self.linking or word in self.openers or word in self.pronouns

    def is_possessive(self, pronoun: re.Match[str]) -> bool:
        """Tell whether what is spelled like a personal pronoun is a possessive one here."""
        return False

    def person_name(
        self, name: str, text: str, by_surname: Mapping[str, Sequence[tuple[int, int]]]
    ) -> str:
        """Return a name uninflected. `by_surname` holds the spans of all names in the text."""
        return name

    def organization_name(self, name: str, text: str, start: int) -> str:
        """Return the usual form of the name that stands at `start`."""
        return name

    def public_office(self, before: str) -> str | None:
        """Return the organisation that an office implies, from the text before a person's name."""
        return None
