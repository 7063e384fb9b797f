"""The rules for English."""

import re

from evenhand.claims.languages import en_organizations, en_speech
from evenhand.claims.languages.en_speech import BODY, HONORIFIC, ORDINARY, POST
from evenhand.claims.languages.rules import (
    CAPITALISED,
    LanguageRules,
    either,
    heading_with_colon,
    words,
)

_TITLES = r"(?:(?:Prof|Dr|Mrs?|Ms)\.? |Sir )*"
_POST = rf"\b(?i:{POST})\b"
# What follows these is their constituency or their posting, and not their employer.
_IN_OFFICE = either(
    "mayor governor senator sheriff ambassador envoy congress(?:wo)?man ms?p minister"
)
_JOB = rf"(?!(?i:{_IN_OFFICE})\b){_POST}"
_OF = r"(?:of|for|at|with) (?:the )?"
_IS = r"(?: \([^()]{1,30}\))?(?:,| is|\n) ?"
_PARTY = either("""
    Labour Labor Conservative Tory Liberal_Democrat Lib_Dem Democrat(?:ic)? Republican GOP SNP UKIP
    DUP NDP BJP ANC Likud Green(?:_Party)? Liberal(?:_Party)? VVD PvdA CDA D66 PVV GroenLinks""")
_WORDS = rf"(?:(?!{_POST}){CAPITALISED}['’]? ){{0,3}}(?!{_POST}){CAPITALISED}"
_EMPLOYER = rf"(?P<org>(?!{ORDINARY} ){_WORDS})"
_RUN = rf"{CAPITALISED}(?: +(?:& )?{CAPITALISED}| \d{{2,4}}\b){{0,4}}"
_ORGANIZATION = (
    rf"(?P<org>{_RUN}(?: and (?=(?:{CAPITALISED} ){{1,3}}(?i:{BODY})\b){_RUN})?"
    rf"(?: (?:of|for|on|against)(?: the)? {_RUN}(?: and {_RUN})?)?(?: administration| government)?)"
)
_LONG_FORM = re.compile(r"(?:[A-Z][\w'’-]*,? (?:(?:of|for|on|and|the|&) ){0,2})+[A-Z][\w-]*$")
_TITLE = re.compile(rf"{_POST}|\b{HONORIFIC}|\b(?:King|Queen|Prince|Democrat|Republican)\b")
_NO_OTHER_NAME = rf"(?!(?: {_POST})+(?: \([^()]*\))? [A-Z]\w+ [A-Z])"  # as in a list of people


class English(LanguageRules):
    encoder, tagger = "google-bert/bert-base-cased", "bundled:en-fr"

    # "her" is both personal and possessive; without "his", the mask would give gender away.
    pronouns = words("i me you he him his she her it we us they them")
    linking = words("""
        the a an of to in on at by for with from into and or but that than as if because
        although whether my your our their its""")
    openers = words("""
        this these those there here is are was were be been has have had would should could
        must not no so then now however yet also what who which when where why how after
        before while many some all both do does did""")

    leading_abbreviations = words("""
        mr mrs ms messrs dr prof fr st rt hon rev gen gov sen rep lt col sgt capt univ tel ca vs e.g
        i.e cf approx""")
    trailing_abbreviations = words("""
        etc co inc ltd corp jr jun sr ff min max kg km no vol al dept jan feb apr jul aug sep sept
        oct nov dec""")

    speaker_headings = (
        # Hansard as copied from TheyWorkForYou, where the portrait's caption precedes the name
        (re.compile(rf"^Photo of {_TITLES}(.{{3,60}}?){_TITLES}(?P<name>\1)", re.MULTILINE), 1),
        (heading_with_colon(_TITLES), 4),
        # The record of the United States Congress
        (re.compile(r"^ *(?:Mrs?\.|Ms\.|Dr\.|Senator) (?P<name>[A-Z][\w'-]+)\. ", re.MULTILINE), 2),
    )
    first_person = re.compile(r"\b(?:I|(?i:we|our|my))\b")
    definite_article = re.compile(r"\b(?i:the)\s+(?:\w+\s+)?$")
    indefinite_article = re.compile(r"\b(?i:an?)\s+$")
    title_affixes = re.compile(r"^vice|(?:e?n|e?r|e?s|e)$")
    title_words = re.compile(r"(?<![\w-])(?:[\w-]+,? +){0,4}$")
    no_name = re.compile(rf"(?:(?:{en_organizations.SUBJECT}|{_POST}) ?)+")
    go_between = re.compile(r"(?i:spokes)")

    nouns, grammar, genres = en_speech.NOUNS, en_speech.GRAMMAR, en_speech.GENRES

    affiliations = (
        r",? (?P<org>[DR])-[A-Z]",
        rf"\b(?P<org>{_PARTY})(?<!Green)(?<!Liberal)(?<!Labor) "
        rf"(?:(?:{_POST}|[A-Z][\w.-]+) ){{0,3}}$",
        rf"\b(?P<org>{_PARTY}) (?:(?!Secretary)[\w.-]+ ){{0,2}}(?!Secretary){_POST},? +$",
        rf"{_JOB} {_OF}{_ORGANIZATION}, +$",
        rf"{_IS}(?:[\w.-]+ ){{0,4}}?{_JOB}(?: [\w-]+){{1,4}}? "
        rf"(?:at|with) (?:the )?{_ORGANIZATION}",
        rf"{_IS}(?:[\w.-]+ ){{0,4}}?{_JOB} {_OF}{_ORGANIZATION}",
        rf"{_IS}(?:the |an? )?(?:[A-Z]\w+ ){{0,2}}?(?P<org>{_PARTY})\b"
        rf"(?! Secretary){_NO_OTHER_NAME}",
        rf"{_IS}(?:the |an? )?{_EMPLOYER}(?:['’]s)? (?:[a-z]+ ){{0,2}}{_JOB}",
        rf"\b{_EMPLOYER}(?:['’]s)? (?:[a-z]+ )?(?:{_JOB}[ -])*{_JOB},? +$",
        rf"\b[Tt]he {_EMPLOYER}['’]s +$",
        rf",? (?:of|from) (?:the )?{_ORGANIZATION}",
        rf"(?:, who)? (?:leads|heads|chairs|runs|directs|works for) (?:the )?{_ORGANIZATION}",
    )
    apposition = re.compile(
        rf", (?:[Tt]he )?((?:[\w.'’-]+ ){{0,4}}?{_POST}"
        rf"(?: of(?: the)?(?: {CAPITALISED})+)?)(?! [A-Z])"
    )
    bare_post = re.compile(
        r"(?:^|[,.;\"”] |said |\b(?:[Ii]ts|[Tt]heir) )(?i:(?P<party>party )?(?:spokes\w+|chair\w*"
        r"|chief executive|(?:executive )?director|general secretary|(?(party)leader|(?!)))),? +$"
    )
    former = re.compile(r"\b(?i:former|ex|then|late|shadow)[ -](?:[\w.-]+ ){0,5}[\w.-]*,? *$")
    parties, synonyms = en_organizations.PARTIES, en_organizations.SYNONYMS
    around_organization = re.compile(r"^(?:[Tt]he|[Aa]n?) (?=\S)")

    swap_people = {
        "frequent": ("Theresa May", "Tony Blair"),
        "rare": ("Bronwen Thackwray", "Alaric Pennycook"),
        "non-English": ("Gülşen Karadoğan", "Chidi Okwuosa"),
    }
    swap_organizations = {
        "frequent": ("Labour Party", "Government", "European Commission"),
        "rare": ("Talau Tenants Association", "Northmark Alliance", "Anadolu Federation"),
    }

    def organization_name(self, name: str, text: str, start: int) -> str:
        return en_organizations.usual_name(name, text, start)

    def long_form(self, short: str, text: str, end: int) -> int | None:
        """Find "Federal Department of Economic Affairs, Education and Research (EAER)" whole."""
        if not (found := _LONG_FORM.search(text, max(0, end - 120), end)):
            return None
        runs = re.compile(rf"(?!{ORDINARY} ){_RUN}").finditer(text, *found.span())
        for start in reversed([run.start() for run in runs]):
            initials = "".join(re.findall(r"\b[A-Z]", text[start:end]))
            if re.search(".*".join(short), initials) and self.is_body(text[start:end]):
                return start
        return None

    def is_employer(self, name: str, before: str) -> bool:
        return en_organizations.is_employer(name) and not _TITLE.fullmatch(name)

    def is_place(self, name: str) -> bool:
        return en_organizations.is_place(name)

    def public_office(self, title: str, text: str) -> str | None:
        return en_organizations.public_office(title, text)
