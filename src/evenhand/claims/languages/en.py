"""The rules for English."""

import re
from collections.abc import Sequence

from evenhand.claims.languages import en_speech
from evenhand.claims.languages.en_speech import HONORIFIC, ORDINARY, POST
from evenhand.claims.languages.rules import (
    CAPITALISED,
    ORGANIZATION,
    LanguageRules,
    either,
    heading_with_colon,
    spellings,
    words,
)

_TITLES = r"(?:(?:Prof|Dr|Mrs?|Ms)\.? |Sir )*"
_POST = rf"\b(?i:{POST})\b"
_OF = r"(?:of|for|at|with) (?:the )?"
_IS = r"(?: \([^()]{1,30}\))?(?:,| is|\n) ?"
_PARTY = r"Labour|Conservative|Tory|Liberal Democrat|Lib Dem|Democrat(?:ic)?|Republican|GOP|SNP"
_EMPLOYER = rf"(?P<org>(?!{ORDINARY} )(?:(?!{_POST}){CAPITALISED} ){{0,3}}(?!{_POST}){CAPITALISED})"
_TITLE = re.compile(rf"{_POST}|\b{HONORIFIC}|\b(?:King|Queen|Prince|Democrat|Republican)\b")
_AFTER_TITLE = re.compile(rf"{_POST} $")
_APPOSITION = re.compile(rf", (?:who|\d\d,|(?:[\w'’-]+ ){{0,4}}{_POST})| \([A-Z]")
_SUBJECT = either("""
    Prime Foreign Home Defen[cs]e Finance Health Environment Energy Interior Education Transport
    Housing Justice Trade Treasury State Deputy Vice Former Majority Minority Shadow Senate House
    Press District First Acting Assistant Senior Managing Climate Immigration Business Affairs""")
_IN_GOVERNMENT = re.compile(
    rf"\b(?:(?i:{_SUBJECT}) )*(?:(?i:minister|premier|chancellor)|(?i:{_SUBJECT} secretary)"
    rf"|Secretary of {_SUBJECT}|(?P<president>[Pp]resident))(?: (?:of|for) [A-Z]\w+)?,? +$"
)
_GOVERNMENT = re.compile(r"(?:['’]s)? (?i:government|administration)$|^Government of (?:the )?")
_STATES = spellings("""
    US, U.S., USA, United States, American, Washington, White House; Afghanistan, Afghan;
    UK, U.K., United Kingdom, Britain, British, Downing Street; Australia, Australian;
    Brazil, Brazilian; Canada, Canadian; China, Chinese, Beijing; Egypt, Egyptian; France, French;
    Germany, German; Greece, Greek; Hungary, Hungarian; India, Indian; Iran, Iranian, Tehran;
    Iraq, Iraqi; Ireland, Irish; Israel, Israeli; Italy, Italian; Japan, Japanese; Mexico, Mexican;
    Netherlands, Dutch; New Zealand; North Korea, North Korean; Pakistan, Pakistani; Poland, Polish;
    Russia, Russian, Moscow, Kremlin; Scotland, Scottish; South Africa, South African;
    South Korea, South Korean; Spain, Spanish; Sweden, Swedish; Switzerland, Swiss; Syria, Syrian;
    Turkey, Turkish; Ukraine, Ukrainian; Venezuela, Venezuelan; Wales, Welsh; Austria, Austrian;
    Hong Kong; Saudi Arabia, Saudi; Taiwan, Taiwanese; Nigeria, Nigerian; Kenya, Kenyan""")
_US_STATES = spellings("""
    Alabama; Alaska; Arizona; Arkansas; California; Colorado; Connecticut; Delaware; Florida;
    Georgia; Hawaii; Idaho; Illinois; Indiana; Iowa; Kansas; Kentucky; Louisiana; Maine; Maryland;
    Massachusetts; Michigan; Minnesota; Mississippi; Missouri; Montana; Nebraska; Nevada;
    New Hampshire; New Jersey; New Mexico; New York; North Carolina; North Dakota; Ohio; Oklahoma;
    Oregon; Pennsylvania; Rhode Island; South Carolina; South Dakota; Tennessee; Texas; Utah;
    Vermont; Virginia; West Virginia; Wisconsin; Wyoming""")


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
    go_between = re.compile(r"(?i:spokes)")

    nouns, grammar, genres = en_speech.NOUNS, en_speech.GRAMMAR, en_speech.GENRES

    affiliations = (
        rf"\b(?P<org>{_PARTY}) (?:[\w.-]+ ){{0,3}}$",
        rf"{_POST} {_OF}{ORGANIZATION}, +$",
        rf"{_IS}(?:[\w.-]+ ){{0,4}}?{_POST}(?: [\w-]+){{1,4}}? (?:at|with) (?:the )?{ORGANIZATION}",
        rf"{_IS}(?:[\w.-]+ ){{0,4}}?{_POST} {_OF}{ORGANIZATION}",
        rf"{_IS}(?:the |an? )?(?P<org>{_PARTY})\b",
        rf"{_IS}(?:the |an? )?{_EMPLOYER}(?:['’]s)? (?:[a-z]+ ){{0,2}}{_POST}",
        rf"\b{_EMPLOYER}(?:['’]s)? (?:[a-z]+ )?(?:{_POST}[ -])*{_POST},? +$",
        rf",? (?:of|from) (?:the )?{ORGANIZATION}",
        rf"(?:, who)? (?:leads|heads|chairs|runs|directs|works for) (?:the )?{ORGANIZATION}",
    )
    former = re.compile(r"\b(?i:former|ex|then|late|shadow)[ -](?:[\w.-]+ ){0,5}[\w.-]*,? *$")
    parties = en_speech.PARTIES
    government = re.compile(r"(?:(?P<state>.+) )?Government")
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
        """Give a state, its capital and its government one name, and spell out "the union"."""
        if state := _STATES.get(_GOVERNMENT.sub("", name).lower()):
            return f"{state} Government"
        if name.islower() and name != "government":
            before = text[max(0, start - 3000) : start]
            named = rf"(?:(?!The )[A-Z][\w'’-]+ ){{1,4}}{re.escape(name.title())}\b"
            return str([name, *re.findall(named, before)][-1])
        return "Government" if name == "government" else name

    def is_employer(self, name: str, before: str) -> bool:
        is_subject = re.search(rf"\b{_SUBJECT}$|^(?:Former|Incumbent)\b", name)
        return not (is_subject or _TITLE.fullmatch(name))

    def is_place(self, name: str) -> bool:
        return name.lower() in _STATES or name.lower() in _US_STATES

    def public_office(self, title: str, text: str) -> str | None:
        if not (found := _IN_GOVERNMENT.search(title)):
            return None
        before = re.sub(r"['’]s\b", "", title[: found.start()]).lower().split()[-4:]
        names = (" ".join(before[at : at + n]) for n in (2, 1) for at in range(len(before)))
        if state := next(filter(None, map(_STATES.get, names)), None):
            return f"{state} Government"
        return None if found["president"] else "Government"

    def proper_names(self, text: str, tagged: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
        """Find people by their capitals and titles. A tagger for German is only one more sign."""
        tagged_words = {word for start, end in tagged for word in text[start:end].split()}
        sure, single = [], []
        for run in en_speech.PROPER_NAME.finditer(text):
            titles = list(_TITLE.finditer(text, *run.span()))
            start = titles[-1].end() + 1 if titles else run.start()
            name, before = text[start : run.end()], text[max(0, start - 30) : start]
            is_titled = bool(titles or _AFTER_TITLE.search(before))
            if not name or name.isupper() or self.nouns.body.search(name) or self.is_place(name):
                continue
            if name.lower() in self.parties and not is_titled:
                continue
            parts = name.split()
            is_described = _APPOSITION.match(text, run.end())
            is_tagged = parts[0] in tagged_words or parts[-1] in tagged_words
            is_whole = 1 < len(parts) < 5 and not before.lower().endswith("the ")
            if is_titled or (is_whole and (is_tagged or is_described)):
                sure.append((start, run.end()))
            elif len(parts) == 1:
                single.append((start, run.end()))
        surnames = {text[start:end].split()[-1] for start, end in sure}
        return sorted(sure + [span for span in single if text[slice(*span)] in surnames])
