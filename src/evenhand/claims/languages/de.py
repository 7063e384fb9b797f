"""The rules for German."""

import re
from collections.abc import Mapping, Sequence

from evenhand.claims.languages import de_organizations, de_speech
from evenhand.claims.languages.de_organizations import BODY
from evenhand.claims.languages.de_speech import TITLE
from evenhand.claims.languages.rules import (
    CAPITALISED,
    ORGANIZATION,
    PERSON,
    LanguageRules,
    heading_with_colon,
    words,
)

_TITLES = (
    r"(?:(?:Prof|Dr|Mag|Mrs?|Ms|Abg)\.? |Sir |Abgeordneter? |(?:Vizep|P)räsident(?:in)? "
    r"|(?:Bundes|National|Stände)r(?:at|ätin) |\w*(?:[Mm]inister|[Kk]anzler)(?:in)? )*"
)
_NOUN_PHRASE = re.compile(r" (?:[a-zäöüß]+e[rs] )?[A-ZÄÖÜ]")
_LEADER = "chef|vorsitzende|präsident|sprecher|geschäftsführer|sekretär|obmann|obfrau|direktor"
_POST = (
    rf"(?<!\w)\w{{0,30}}(?i:{_LEADER}|leiter|abgeordnete|politiker|experte?|vorstand|vize|referent"
    r"|mitglied|vertreter|beauftragte|kandidat|ökonom|gründer|professor|forscher|verantwortliche"
    r"|aktivist|koordinator|funktionär|mitarbeiter|manager|campaigner|ceo|führer|gesandte"
    r"|hochkommissar)(?:in|e?n|r|s)?\b"
)
_ADJECTIVE = r"(?:[a-zäöü-]+en )?"
_OF = rf"(?:(?:von|bei|in|an) de[rn]|de[rs]|vo[nm]|[ia]m|bei|beim) {_ADJECTIVE}"
_AT = rf"(?:(?:bei|in|an) de[rn]|[ia]m|bei|beim) {_ADJECTIVE}"
_IS = r"(?: \([^()]{1,30}\))?(?:,| ist|[;.] (?i:er|sie) ist|\n) ?(?:seit \d+ )?"
_PARTY = (
    r"[A-ZÄÖÜ]\w?[A-ZÄÖÜ][\w/]*(?:-[a-z]+)?|Grünen?|Linken?|Labour|Neos|Piraten|Mitte|Juso|Unions?"
    r"|Grünliberalen?|Linksfraktion|Bündnis 90/Die Grünen"
)
_OWNED_NOUN = re.compile(r" (?:(?!(?:ein|sein|ihr|dies|kein)e)[a-zäöüß]{3,}e[mnrs]? )?[A-ZÄÖÜ]")
_AFTER_VERB = re.compile(r"\b[a-zäöüß]{3,}te? $")


class German(LanguageRules):
    encoder, tagger = "google-bert/bert-base-german-cased", "bundled"

    pronouns = words("ich mich mir du dich dir er ihn ihm sie ihr es wir uns euch ihnen")
    linking = words("""
        der die das den dem des ein eine einen einem einer eines dieser diese dieses diesen
        diesem jeder jede jedes jeden jedem seine seinen seinem seiner seines ihre ihren ihrem
        ihrer ihres unser unsere unseren am im ins zum zur vom beim in von für gegen bei seit
        bis ohne über unter zwischen wegen trotz laut während und oder aber sondern dass weil
        wenn ob obwohl als wie sowie""")
    openers = words("""
        an auf aus mit nach vor zu um ab durch auch nicht noch nur schon so doch denn dann
        danach dabei damit daher darum deshalb dafür dagegen dazu davon daran darauf darin
        zudem außerdem allerdings dennoch bereits bisher nun jetzt heute gestern hier dort da
        man wer was wo warum wann kein keine alle viele einige beide ist sind war waren sei
        wird werden wurde wurden hat haben hatte habe soll sollen muss müssen kann können sein
        sich zuvor nachdem zwar insgesamt derzeit inzwischen""")
    capitalises_nouns = True

    # German news also uses the English ones.
    leading_abbreviations = words("""
        abs abschn abt allg anm art aufl az bd betr bspw bzgl bzw ca dipl dr ehem einschl entspr
        erw ev evang evtl exkl fr geb gegr gem gest ggf ggü hl hr hrn hrsg ing inkl insb insbes
        kap kath lfd lit lt mag mind nat nr pkt prof rd rer resp sog st stellv stv tel ugs univ
        urspr verh vgl vs ziff zit zzgl z.b d.h u.a v.a i.d.r z.t mr mrs ms messrs rt hon rev
        gen gov sen rep col sgt capt e.g i.e cf approx""")
    trailing_abbreviations = words("""
        usw etc usf mio mill mia mrd tsd std min sek max jh jhd chr co inc ltd corp jr jun sr
        str ff med jur phil proz dt österr schweiz engl franz frz ital lat europ intern kg km no
        vol al dept jan feb febr mrz apr jul aug sep sept okt oct nov dez dec mo di mi do sa""")
    not_abbreviations = words("Art mag")
    ordinal = re.compile(r"(\d{1,3}\.?[-–/])?\d{1,3}|\d\d?\.\d\d?|[IVX]{1,5}")
    after_ordinals = words("""
        januar jänner februar feber märz april mai juni juli august september oktober november
        dezember jahrhundert jahrhunderts""")

    speaker_headings = (
        (heading_with_colon(_TITLES), 4),
        # An interview whose line breaks were lost
        (re.compile(rf"(?:^|(?<=[.?!] ))(?P<name>{PERSON}): ", re.MULTILINE), 8),
    )
    first_person = re.compile(r"\b(?i:ich|wir|uns|(?:unser|mein)e?[mnrs]?)\b")
    definite_article = re.compile(r"\b(?i:de[mnrs]|die)\s+(?:\w+\s+)?$")
    indefinite_article = re.compile(r"\b(?i:eine?[mnrs]?|an)\s+$")  # "an" has no article after it
    title_affixes = re.compile(r"^(?:bundes|vize|landes|staats)|(?:in|e?n|e?r|e?s|e)$")
    pronouns_of_bodies = words("she they")  # "sie" is also "they", and "it" for a party
    go_between = re.compile(r"(?i:sprecher|anw[aä]lt|vertreter)")

    nouns, grammar, genres = de_speech.NOUNS, de_speech.GRAMMAR, de_speech.GENRES

    affiliations = (
        rf"\b(?!US-|EU-)(?P<org>{_PARTY})-[\w-]+(?: und [\w-]+| {CAPITALISED})?,? +$",
        rf"\b(?!EU-)(?P<org>(?:Pro |[A-Z]{{2,}} )?{CAPITALISED}?|ver\.?di|ifo)-(?:Co-|Vize-)?"
        rf"{_POST},? +$",
        rf"\b(?!US-|EU-)(?P<org>{_PARTY})-{_POST} (?:für|i[mn]|de[rs])(?: [\w-]+){{1,4}}, +$",
        rf"\b(?P<org>(?=[A-ZÄÖÜ])\w*(?i:{BODY}))s?(?:{_LEADER}|(?<=schaft)er)(?:in|e?n|r)?,? +$",
        rf"{_IS}(?:[\w-]+ ){{0,2}}(?:{_POST}|{TITLE}) (?:de[rs]|von) "
        rf"(?P<org>{_PARTY})\b(?![ -][A-Z])",
        rf"{_POST} {_OF}{ORGANIZATION}(?: \(\w+\))?(?: i[mn] \w+)?, +$",
        rf"{_POST} {_OF}(?P<org>{_PARTY}|{CAPITALISED}(?i:{BODY})e?s?) +$",
        rf"{_IS}(?:[\w.-]+ ){{0,3}}?{_POST}(?: [\w-]+){{1,4}}? {_AT}{ORGANIZATION}",
        rf"{_IS}(?:[\w.-]+ ){{0,3}}?{_POST}(?: und [\w-]+)? {_OF}{ORGANIZATION}",
        rf"{_IS}(?:[\w-]+ ){{0,2}}(?P<org>{_PARTY})-(?:{_POST}|{TITLE})",
        rf"{_IS}(?:[\w-]+ ){{0,2}}(?!EU-)(?P<org>{CAPITALISED})-{_POST}",
        rf"{_IS}(?:[\w-]+ )?{CAPITALISED}(?: für {CAPITALISED})? {_AT}{ORGANIZATION}",
        r" (?:von de[rn]|vom) (?:[A-Z]\w+er )?(?P<org>[a-z]{2,5}-[A-ZÄÖÜ]\w+)",  # ifo-Institut
        rf" (?:von de[rn]|vom) (?:[a-zäöü-]+en )?{ORGANIZATION}",
        rf" von (?!\w+ (?:aus|nach|bis)\b|\w+(?:en|rn|ung|heit|keit)\b){ORGANIZATION}",
        rf"(?:, d(?:er|ie))? (?:leitet|präsidiert) d(?:ie|en|as) {ORGANIZATION}",
        rf", d(?:er|ie) d(?:ie|en|as) {ORGANIZATION} (?:leitet|präsidiert|führt|vertritt)",
        rf" (?:arbeitet|spricht|sitzt) (?:für(?: d(?:ie|en|as))? |{_AT}){ORGANIZATION}",
        rf", (?P<org>{_PARTY})(?=[,.:/]|$)",
    )
    affiliation_suffix = re.compile(r"-\w*(?i:fraktion|klub)\w*$")
    bare_post = re.compile(
        r"(?<![\w-])(?:(?P<party>(?:Partei|Fraktions|Klub)\w*?|(?!Presse|Medien)[A-ZÄÖÜ]\w+?(?=sprech))"
        rf"(?:{_LEADER})|(?i:sein|ihr|deren|dessen)e?r? (?:[a-zäöü]+er? )?{_POST}"
        r"|(?:Presse|Medien)sprecher|Sprecher|Direktor|Geschäftsführer|Generalsekretär|Vorsitzende"
        r"|Obmann|Obfrau)(?:in|r)?,? +$"
    )
    former = re.compile(
        r"(?:\b(?i:ehemalig|früher|einstig|damalig|vormalig)e[mnrs]? (?:[\w-]+ )?"
        r"|\b(?:Ex-|[Aa]lt[ -]|Alt(?=[bk])))[\w-]*(?: de[rs](?: [\w -]*)?)?,? *$"
    )
    parties, synonyms = de_organizations.PARTIES, de_organizations.SYNONYMS
    around_organization = re.compile(
        r"^(?:[Dd](?:e[mnrs]|ie|as)|[Ee]ine?[mnrs]?|[Tt]he|[Aa]n?) (?=\S)"
        r"|(?<=[A-ZÄÖÜ])-(?:Seite|Spitze|Führung|Bericht|Schreiben|Vorstand)$"
    )

    swap_people = {
        "frequent": ("Angela Merkel", "Horst Seehofer"),
        "rare": ("Wiebke Tönnesmann", "Gernot Haberzettl"),
        "non-German": ("Gülşen Karadoğan", "Chidi Okwuosa"),
    }
    swap_organizations = {
        "frequent": ("SPD", "CDU", "Bundesregierung"),
        "rare": ("Mieterinitiative Talau", "Wählergruppe Nordmark", "Föderation Anadolu"),
    }

    def is_possessive(self, pronoun: re.Match[str]) -> bool:
        """Tell "ihr Plan" and "ihr neues Gesetz" from the personal pronoun."""
        is_ihr = pronoun[0].lower() == "ihr"
        return is_ihr and bool(_NOUN_PHRASE.match(pronoun.string, pronoun.end()))

    def person_name(
        self, name: str, text: str, by_surname: Mapping[str, Sequence[tuple[int, int]]]
    ) -> str:
        """Drop a genitive's s: "Merkels" is Merkel, but "Tsipras" is Tsipras."""
        last = name.split(" ")[-1]
        if not last.endswith("s") or last.endswith("ss"):
            return name
        owns_a_noun = [
            _OWNED_NOUN.match(text, end) and not _AFTER_VERB.search(text, max(0, start - 30), start)
            for start, end in by_surname.get(last, [])
        ]
        is_genitive = last[:-1] in by_surname or (owns_a_noun and all(owns_a_noun))
        return name[:-1] if is_genitive else name

    def organization_name(self, name: str, text: str, start: int) -> str:
        return de_organizations.usual_name(name, text, start)

    def is_employer(self, name: str, before: str) -> bool:
        return de_organizations.is_employer(name, before)

    def is_place(self, name: str) -> bool:
        return de_organizations.is_place(name)

    def public_office(self, title: str, text: str) -> str | None:
        return de_organizations.public_office(title, text)
