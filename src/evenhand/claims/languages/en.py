"""The rules for English."""

import re

from evenhand.claims.languages.rules import (
    IN_BRACKETS,
    ORGANIZATION,
    LanguageRules,
    heading_with_colon,
    words,
)

_TITLES = r"(?:(?:Prof|Dr|Mrs?|Ms)\.? |Sir )*"
_POST = "chair(?:wo)?man|chair|leader|president|director|head|spokes(?:wo)?man|spokesperson|MP"


class English(LanguageRules):
    name, encoder, tagger = "English", "google-bert/bert-base-cased", "dslim/bert-base-NER"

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

    affiliations = (
        IN_BRACKETS,
        rf"{ORGANIZATION} (?:{_POST}),? +$",
        rf", (?:the |an? )?(?:\w+ )?(?:{_POST}) of (?:the )?{ORGANIZATION}",
        rf", (?:the |an? )?{ORGANIZATION} (?:{_POST})",
        rf",? of the {ORGANIZATION}",
    )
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
