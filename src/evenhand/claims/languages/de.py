"""The rules for German."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from evenhand.claims.languages.rules import (
    CAPITALISED,
    IN_BRACKETS,
    ORGANIZATION,
    LanguageRules,
    heading_with_colon,
    words,
)

_TITLES = r"(?:(?:Prof|Dr|Mrs?|Ms|Abg)\.? |Sir |Abgeordneter? |(?:Vizep|P)räsident(?:in)? )*"
_NOUN_PHRASE = re.compile(r" (?:[a-zäöüß]+e[rs] )?[A-ZÄÖÜ]")
_LEADER = "chef|vorsitzende|präsident|sprecher|geschäftsführer|sekretär|obmann|obfrau|direktor"
_OFFICE = (
    rf"[\w-]*(?i:{_LEADER}|leiter|abgeordnete|politiker|experte?|vorstand|vize|referent|mitglied"
    r"|vertreter|beauftragte|kandidat|ökonom)(?:in|e?n|r)?"
)
_OF = r"(?:de[rs]|vo[nm]|im|bei|beim|(?:von|bei|in) de[rn]) (?:[a-zäöü-]+en )?"
_PARTY = r"[A-ZÄÖÜ]\w?[A-ZÄÖÜ][\w/]*(?:-[a-z]+)?|Grünen|Linken|Labour|Neos|Piraten"
_COMMISSIONER = re.compile(r"(?:EU-\w*[Kk]ommissar|Kommissions(?:präsident|chef))\w* +$")
_IN_GOVERNMENT = re.compile(
    r"(\bUS|[\w-]+)[ -]\w*(?i:minister|premier|kanzler|(?<= |-)präsident)\w* +$"
)
_OWNED_NOUN = re.compile(r" (?:(?!(?:ein|sein|ihr|dies|kein)e)[a-zäöüß]{3,}e[mnrs]? )?[A-ZÄÖÜ]")
_AFTER_VERB = re.compile(r"\b[a-zäöüß]{3,}te? $")

# "Hilfsorganisation Pro Asyl": the first word says what it is, not who.
_CLASSIFIER = re.compile(r"^(?:[a-zäöüß-]+ )*[\w-]*(?i:organisation|spartei) (?=[A-ZÄÖÜ])")
_SHORT_FORMS = words("Ministerium Kommission Kammer Gewerkschaft Verband Ausschuss Fraktion")
# "Die Gewerkschaft" takes up "die Gewerkschaft Verdi".
_DESCRIPTIONS = words("Gewerkschaft Organisation Partei Oppositionspartei Bewegung Verein Konzern")
_PROPER_NAME = r"ver\.di|[A-ZÄÖÜ][\w-]+(?: [A-ZÄÖÜ][\w-]+){0,2}"
_GENITIVE = re.compile(r"(?i:\b(?:des|eines))\s+(?:\w+en\s+)?$")
_MASCULINE = re.compile(r"(?i:rat|bund|verband|ausschuss|verein|hof|tag|senat|kreis|dienst|ring)$")
_NEUTER = re.compile(r"(?i:um|amt|ment|haus|komitee|bündnis|institut|gericht|kabinett|werk|kreuz)$")
_PARTY_MEMBERS = words("Grünen Linken Liberalen Konservativen Freiheitlichen")


class German(LanguageRules):
    name, encoder, tagger = "German", "google-bert/bert-base-german-cased", "bundled"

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

    speaker_headings = ((heading_with_colon(_TITLES), 4),)
    first_person = re.compile(r"\b(?i:ich|wir|uns|(?:unser|mein)e?[mnrs]?)\b")
    definite_article = re.compile(r"\b(?i:de[mnrs]|die)\s+(?:\w+\s+)?$")
    indefinite_article = re.compile(r"\b(?i:eine?[mnrs]?|an)\s+$")  # "an" has no article after it
    title_affixes = re.compile(r"^(?:bundes|vize|landes|staats)|(?:in|e?n|e?r|e?s|e)$")
    go_between = re.compile(r"(?i:sprecher|anw[aä]lt|vertreter)")

    affiliations = (
        IN_BRACKETS,
        rf"\b(?!US-|EU-)(?P<org>{_PARTY})-[\w-]+,? +$",
        rf"\b(?!US-|EU-|Ex-|Vize-)(?P<org>{CAPITALISED})-(?i:\w*(?:{_LEADER}))(?:in|e?n|r)?,? +$",
        rf"{_OFFICE} {_OF}{ORGANIZATION}(?: \(\w+\))?(?: i[mn] \w+)?, +$",
        rf"{_OFFICE} {_OF}(?P<org>{_PARTY}) +$",
        rf", (?:\w+ ){{0,2}}{_OFFICE} {_OF}{ORGANIZATION}",
        rf", (?:de[rm] |die |eine? )?(?P<org>{_PARTY})-{_OFFICE}",
        rf" (?:von de[rn]|vom) {ORGANIZATION}",
        rf"\b(?P<org>[Gg]rünen?) {CAPITALISED},? +$",
    )
    affiliation_suffix = re.compile(r"-\w*(?i:fraktion|klub)\w*$")
    party_adjectives = {"grüne": "Grüne", "grünen": "Grüne"}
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
        before = text[max(0, start - 3000) : start]
        name = _nominative(_CLASSIFIER.sub("", name), bool(_GENITIVE.search(before[-40:])))
        if name in _SHORT_FORMS:
            name = [name, *re.findall(rf"\b[A-ZÄÖÜ][\w-]+(?i:{name})", before)][-1]
        if name in _DESCRIPTIONS and (proper := _proper_name(name, text)):
            return proper
        return _state_actor(name) or _with_its_state(name, text)

    def public_office(self, before: str) -> str | None:
        """Return whom "Chinas Präsident" or "der EU-Kommissar" speaks for."""
        if _COMMISSIONER.search(before):
            return "EU-Kommission"
        found = _IN_GOVERNMENT.search(before)
        return _state_actor(found[1]) if found else None


@lru_cache(maxsize=len(_DESCRIPTIONS))  # a long article asks many times
def _proper_name(description: str, text: str) -> str | None:
    named = re.search(rf"(?i:{description}) ({_PROPER_NAME})", text)
    return named[1] if named else None


def _nominative(name: str, is_genitive: bool) -> str:
    """Turn "des Österreichischen Städtebundes" into "Österreichischer Städtebund"."""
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


# German news lets a country or its capital speak for its government, and in many forms.
# The name, the stem of its adjective, and other names. Berlin, Wien and Brüssel are left out: they
# also stand for a city's government or the EU.
_STATES = """
    Afghanistan afghanisch Kabul; Ägypten ägyptisch Kairo; Australien australisch Canberra;
    Belgien belgisch; Brasilien brasilianisch; Bulgarien bulgarisch Sofia; China chinesisch Peking;
    Dänemark dänisch Kopenhagen; Deutschland deutsch Bundesrepublik; Estland estnisch;
    Finnland finnisch Helsinki; Frankreich französisch Paris; Griechenland griechisch Athen;
    Großbritannien britisch London; Indien indisch; Irak irakisch Bagdad; Iran iranisch Teheran;
    Irland irisch Dublin; Island isländisch; Israel israelisch; Italien italienisch Rom;
    Japan japanisch Tokio; Kanada kanadisch Ottawa; Kroatien kroatisch Zagreb; Kuba kubanisch;
    Lettland lettisch; Libanon libanesisch; Libyen libysch; Litauen litauisch;
    Luxemburg luxemburgisch; Mazedonien mazedonisch Skopje; Mexiko mexikanisch;
    Niederlande niederländisch; Nordkorea nordkoreanisch Pjöngjang; Norwegen norwegisch Oslo;
    Österreich österreichisch; Pakistan pakistanisch; Polen polnisch Warschau;
    Portugal portugiesisch Lissabon; Rumänien rumänisch Bukarest; Russland russisch Moskau Kreml;
    Saudi-Arabien saudisch Riad; Schweden schwedisch Stockholm; Schweiz schweizerisch;
    Serbien serbisch Belgrad; Slowakei slowakisch Bratislava; Slowenien slowenisch Ljubljana;
    Spanien spanisch Madrid; Südafrika südafrikanisch; Sudan sudanesisch;
    Südkorea südkoreanisch Seoul; Syrien syrisch Damaskus; Tschechien tschechisch Prag;
    Türkei türkisch Ankara; Ukraine ukrainisch Kiew; Ungarn ungarisch Budapest;
    USA amerikanisch Washington US; Venezuela venezolanisch; Zypern zyprisch"""
_LAENDER = """
    Baden-Württemberg baden-württembergisch; Bayern bayerisch; Brandenburg brandenburgisch;
    Hessen hessisch; Mecklenburg-Vorpommern mecklenburgisch; Niedersachsen niedersächsisch;
    Nordrhein-Westfalen nordrhein-westfälisch NRW; Rheinland-Pfalz rheinland-pfälzisch;
    Saarland saarländisch; Sachsen sächsisch; Sachsen-Anhalt sachsen-anhaltisch;
    Schleswig-Holstein schleswig-holsteinisch; Thüringen thüringisch"""


def _forms(table: str) -> dict[str, str]:
    forms: dict[str, str] = {}
    for name, adjective, *others in map(str.split, table.split(";")):
        forms |= {each + ending: name for each in (name, *others) for ending in ("", "s")}
        forms |= {adjective + ending: name for ending in ("e", "en", "er", "es", "em")}
    return forms


_OF_LAENDER = _forms(_LAENDER)
_FORMS = _forms(_STATES) | _OF_LAENDER
_GOVERNMENT = re.compile(r"(?i:(?:bundes|landes|staats)?regierung|führung|kabinett)")
_INSTITUTION = re.compile(r"(?i:\w*(?:parlament|ministerium|behörden|skabinett|opposition))")


# Words that show whose politics an article is about, without naming the country.
_CUES = {
    **dict.fromkeys(["SPÖ", "ÖVP", "FPÖ", "Neos", "Wien", "Wiener"], "Österreich"),
    **dict.fromkeys(["SPD", "CDU", "CSU", "AfD", "Bundestag", "Berlin"], "Deutschland"),
    **dict.fromkeys(["SVP", "CVP", "Ständerat", "Schweizer", "Bern"], "Schweiz"),
}
_OF_ANY_STATE = re.compile(
    r"(?P<government>(?:[\w-]+ )?Bundes(?:regierung|kabinett)|(?:\w+-)?Regierung"
    r"|Regierung \w+|Ministerrat)|Parlament|Senat|\w+ministerium"
)


@lru_cache(maxsize=1)  # an article asks many times
def _states_in(text: str) -> Counter[str]:
    """Count how often the text names or hints at each state."""
    found = (_CUES.get(word) or _FORMS.get(word) for word in re.findall(r"\w+", text))
    return Counter(state for state in found if state and state not in _OF_LAENDER)


def _with_its_state(name: str, text: str) -> str:
    """Add the state that the article is about, or a bare "Regierung" would merge them all."""
    if not (kind := _OF_ANY_STATE.fullmatch(name)):
        return name
    counts = _states_in(text)
    if "Bundes" in name or name == "Ministerrat":
        counts = Counter({state: counts[state] for state in ("Deutschland", "Österreich")})
    (state, most), (_, second), *_ = [*counts.most_common(2), ("", 0), ("", 0)]
    # A wrong country is worse than none, and one abroad is often just the subject.
    is_plain = most > 2 * second and (state in _CUES.values() or (most >= 5 and most > 4 * second))
    if not is_plain:
        return name
    return f"Regierung {state}" if kind["government"] else f"{name} {state}"


def _state_actor(name: str) -> str | None:
    """Turn "Ungarns Regierung", "Budapest" and "ungarische Führung" into "Regierung Ungarn"."""
    parts = re.sub(r"^US-(?=[A-Z])", "US ", name).split()
    states = [_FORMS[word] for word in parts if word in _FORMS]
    rest = " ".join(w for w in parts if w not in _FORMS and w not in ("in", "im", "von", "der"))
    if len(states) != 1:
        return None
    if not rest or _GOVERNMENT.fullmatch(rest):
        return f"{'Landesregierung' if states[0] in _OF_LAENDER else 'Regierung'} {states[0]}"
    return f"{rest} {states[0]}" if _INSTITUTION.fullmatch(rest) else None
