"""What Evenhand has to know of a language. Each language subclasses `LanguageRules`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

Names = Mapping[str, Sequence[str]]

# Pieces of the patterns in `affiliations`.
CAPITAL = "[A-ZÀ-ÖØ-ÞŒ]"
CAPITALISED = rf"{CAPITAL}[\w/&-]*"
ORGANIZATION = (
    rf"(?P<org>(?:[A-ZÄÖÜ]\w+- und )?{CAPITALISED}(?:(?: +(?:(?:der|für|gegen|of|for|and)"
    rf"(?: d(?:ie|as|en)| the)? +)?{CAPITALISED})| \d{{2,4}}\b){{0,4}})"
)
_NAME_WORD = r"[^\W\d_a-zß-ÿ][\w'’.-]*"
PERSON = rf"{_NAME_WORD}(?: (?:(?:von|van|de[rn]?) )*{_NAME_WORD}){{0,3}}"

# In the patterns of `Grammar`, a run of this character stands for the words that name an actor.
ACTOR = "§"


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def either(text: str) -> str:
    """Return a pattern for any of the words, in which an underscore is a space."""
    return "(?:" + "|".join(text.split()).replace("_", " ") + ")"


def spellings(table: str) -> dict[str, str]:
    """Read "Name, variant, variant; Name" as each spelling, in lower case, with its name."""
    rows = ([" ".join(cell.split()) for cell in row.split(",")] for row in table.split(";"))
    return {spelling.lower(): row[0] for row in rows for spelling in row}


def heading_with_colon(titles: str, colon: str = ":") -> re.Pattern[str]:
    """Return the pattern of "Brandl:", "Dr. Anna Brandl (SPD):" and "Anna Brandl, Minister:"."""
    party_or_office = r"(?: [(\[](?P<party>[^()\n]{2,40})[)\]])*(?P<office>, [^:\n]{3,100})?"
    return re.compile(rf"^{titles}(?P<name>{PERSON}){party_or_office}{colon}\s", re.MULTILINE)


@dataclass(frozen=True)
class Nouns:
    """The words that can name an actor, beside people's names."""

    party: re.Pattern[str]
    organization: re.Pattern[str]  # its group `tail`, a proper name, may be the next phrase
    body: re.Pattern[str]  # a word that makes a name an organisation's
    title: re.Pattern[str]
    group: re.Pattern[str]
    anaphor: re.Pattern[str]  # "the company": it takes up a name, and is none
    pronoun: re.Pattern[str]  # in the group `he`, `she`, `they` or `we`
    woman: re.Pattern[str]  # at the end of what precedes a name
    man: re.Pattern[str]  # likewise
    title_to_name: re.Pattern[str]  # what may stand between them
    conjunction: re.Pattern[str]  # between two names in a list, with the group `last` at its end
    list_opening: re.Pattern[str]  # at the end of what precedes a list


@dataclass(frozen=True)
class Grammar:
    """How a sentence says whose words or position it gives."""

    boundary: re.Pattern[str]  # between two clauses
    saying: re.Pattern[str]
    supporting: re.Pattern[str]
    opposing: re.Pattern[str]
    siding: re.Pattern[str]  # a verb that takes a side only with `pro` or `contra`
    pro: re.Pattern[str]
    contra: re.Pattern[str]
    negation: re.Pattern[str]
    denial: re.Pattern[str]  # a whole clause such as "the FDP does not"
    refusal: re.Pattern[str]  # opens an item such as "no new roads"
    deed: re.Pattern[str]  # a tense in which one tells what another has done
    obligation: re.Pattern[str]  # its subject is told what to do, and claims nothing
    before_source: re.Pattern[str]  # "according to"; a group `pro`, `contra` or `unlike` is a side
    after_source: re.Pattern[str] | None
    oblique: re.Pattern[str]  # at the end of what precedes a name that is not the subject
    owner: re.Pattern[str]  # likewise, of one whose motion or report is the subject
    before_subject: re.Pattern[str]  # all that may stand between a verb and its subject after it
    subject_may_follow: bool  # also where the verb does not open the clause
    subjunctive: re.Pattern[str] | None  # the mood of reported speech
    conditional: re.Pattern[str]  # forms that are reported speech only after some
    aside: re.Pattern[str] | None = None  # what is set off by commas inside a verb


@dataclass(frozen=True)
class Genres:
    """What shows that a text is a record, an interview, a speech or an opinion piece."""

    note: re.Pattern[str]  # of applause or heckling
    interview: re.Pattern[str]
    standfirst: re.Pattern[str]  # says with whom it is, and about what
    interviewer: re.Pattern[str]  # at the end of what precedes their name
    question_heading: re.Pattern[str]
    answer_heading: re.Pattern[str]
    address: re.Pattern[str]  # "Ms Brandl,", with the group `name`
    you: re.Pattern[str]
    speech: re.Pattern[str]  # a heading, up to the speaker's name
    salutation: re.Pattern[str]
    opinion: re.Pattern[str]
    byline: re.Pattern[str]  # up to the author's name
    the_author: re.Pattern[str]  # opens a closing line, in place of their name
    reporting: re.Pattern[str]  # a reporter's "she said"
    demands: re.Pattern[str]  # announces a list of them


class LanguageRules:
    """A language's word lists and patterns. The methods' defaults suit one without inflection."""

    encoder: str  # the pretrained model that `train` starts from
    tagger: str  # finds people's names

    # Closed word classes, in lower case.
    pronouns: frozenset[str]
    linking: frozenset[str]  # articles, prepositions, conjunctions: no sentence ends on them
    openers: frozenset[str]  # further words that are capitalised only to open a sentence
    pronoun_word = re.compile(r"(?<![\w-])[^\W\d_]+(?![\w-])")  # what may be one of `pronouns`
    elision: re.Pattern[str] | None = None  # a word that leans on the next, as in "l'article"
    capitalises_nouns = False
    spaces_quotations = False  # as in « oui »

    # Where a full stop doesn't end the sentence.
    leading_abbreviations: frozenset[str]  # they lead up to something, so never end one
    trailing_abbreviations: frozenset[str]  # they may also be its last word
    capital_abbreviations: frozenset[str] = frozenset()  # leading ones that look like initials
    not_abbreviations: frozenset[str] = frozenset()  # words that are spelled like a leading one
    ordinal: re.Pattern[str] | None = None  # what is an ordinal with a full stop after it
    after_ordinals: frozenset[str] = frozenset()

    # Who speaks. A heading comes with the number of turns from which it can't be chance.
    speaker_headings: Sequence[tuple[re.Pattern[str], int]]
    first_person: re.Pattern[str]
    definite_article: re.Pattern[str]  # at the end of what precedes a title
    indefinite_article: re.Pattern[str]  # likewise
    title_affixes: re.Pattern[str]  # what two forms of one title may differ in
    no_name: re.Pattern[str] | None = None  # a part of a title that a tagger takes for a name
    title_words = re.compile(r"(?:[\w-]+,? +){0,2}$")  # before a name: its title is among them
    pronouns_of_bodies = words("they")  # the groups of `Nouns.pronoun` that fit an organisation
    go_between: re.Pattern[str]  # the title of one who speaks for another
    nouns: Nouns
    grammar: Grammar
    genres: Genres

    # For whom. The affiliations run from the surest down; those that end in $ precede the name.
    affiliations: Sequence[str]
    affiliation_suffix: re.Pattern[str] | None = None  # no part of the organisation's name
    apposition: re.Pattern[str] | None = None  # after a name; its group may be a public office
    # Before a name, a post in a body that was named earlier: a party, if the group `party` matches.
    bare_post: re.Pattern[str] | None = None
    former: re.Pattern[str]  # at the end of what precedes an office that is no longer held
    parties: ClassVar[Mapping[str, str]]  # each spelling in lower case, with the usual one
    synonyms: ClassVar[Mapping[str, str]] = {}  # likewise, of names that a user may want apart
    around_organization: re.Pattern[str]  # what a mention has beside the name itself
    organization_words = re.compile(ORGANIZATION)  # a name where only a name can stand

    # For the name-swap test. Frequent names are real, and the others are fiction. Each list of
    # organisations has one grammatical gender.
    swap_people: ClassVar[Names]
    swap_organizations: ClassVar[Names]

    def is_function_word(self, word: str) -> bool:
        return word in self.linking or word in self.openers or word in self.pronouns

    def is_possessive(self, pronoun: re.Match[str]) -> bool:
        """Tell whether what is spelled like a personal pronoun is a possessive or an article."""
        return False

    def person_name(
        self, name: str, text: str, by_surname: Mapping[str, Sequence[tuple[int, int]]]
    ) -> str:
        """Return a name uninflected. `by_surname` holds the spans of all names in the text."""
        return name

    def organization_name(self, name: str, text: str, start: int) -> str:
        """Return the usual form of the name that stands at `start`."""
        return name

    def long_form(self, short: str, text: str, end: int) -> int | None:
        """Return the start of the name before `(short)`, where its capitals alone don't tell."""
        return None

    def is_employer(self, name: str, before: str) -> bool:
        """Tell whether what an affiliation's pattern found is one, and no subject or addressee."""
        return True

    def is_body(self, name: str) -> bool:
        """Tell whether a name is plainly that of an organisation."""
        return name.lower() in self.parties or bool(self.nouns.body.search(name))

    def is_place(self, name: str) -> bool:
        return False

    def public_office(self, title: str, text: str) -> str | None:
        """Return the organisation that an office implies. `title` is a text that ends with it."""
        return None
