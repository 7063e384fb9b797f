"""The names of parties, governments and other organisations in German."""

import re
from functools import lru_cache

from evenhand.claims.languages.rules import either, spellings, words
from evenhand.claims.languages.states import States

PARTIES = spellings("""
    SPD; CDU; CSU; CDU/CSU; FDP, FDP.Die Liberalen; AfD; BSW; PDS; NPD; SSW; ÖDP; Piraten;
    Union, Unions, Unionsfraktion, Unionsparteien; Freie Wähler, Freien Wähler, Freien Wählern;
    Grüne, Grünen, Die Grünen, Bündnis 90/Die Grünen, Bündnis 90/Grüne, B90/Grüne, Bündnisgrüne,
    Bündnisgrünen; Linke, Linken, Die Linke, Linkspartei, Linksfraktion;
    SPÖ; ÖVP, VP; FPÖ, FP; KPÖ; BZÖ; Neos; Team Stronach; Freiheitliche, Freiheitlichen;
    SVP; SP; SPS; CVP; BDP; EVP; EDU; GLP; GP; GPS; CSP; LDP; PdA; AL; MCG; Lega; Juso; Jusos;
    Mitte, Die Mitte, Mitte-Partei; Grünliberale, Grünliberalen; Freisinnige, Freisinnigen,
    Freisinn; Liberale, Liberalen; Sozialdemokraten; Christdemokraten; Konservative, Konservativen;
    Sozialisten; Demokraten; Republikaner, Republikanern; Labour; Tories""")
SYNONYMS = spellings(
    "Grüne, GP, GPS; GLP, Grünliberale; FDP, Freisinnige; SP, SPS; FPÖ, Freiheitliche"
)
# What a member is called. A Social Democrat's party goes by the country.
MEMBERS = {
    "grünliberal": "Grünliberale",
    "grün": "Grüne",
    "freisinnig": "FDP",
    "freiheitlich": "FPÖ",
    "christsozial": "CSU",
    "linkspolitik": "Linke",
    "republikan": "Republikaner",
    "demokratin": "Demokraten",
}
_MEMBERS_BY_STATE = {
    "sozialdemokrat": {"Deutschland": "SPD", "Österreich": "SPÖ", "Schweiz": "SP"},
    "christdemokrat": {"Deutschland": "CDU", "Schweiz": "CVP"},
}

BODY = either("""
    verband verbände verein vereinigung bund partei fraktion gewerkschaft gewerkschaften kammer
    regierung ministerium kommission ausschuss behörde behörden amt departement direktion
    organisation initiative komitee stiftung institut gesellschaft allianz bündnis koalition
    opposition parlament bundestag landtag kreistag städtetag senat kabinett konferenz agentur
    bank konzern union forum liga netzwerk gericht gerichtshof rechnungshof kirche universität
    hochschule club klub lobby bewegung suisse""")
COUNCIL = r"(?:bundes|national|stände|stadt|gemeinde|kantons|regierungs|land|staats|gross|bei)r"
_CANTONS = words("""
    AG AI AR BE BL BS FR GE GL GR JU LU NE NW OW SG SH SO SZ TG TI UR VD VS ZG ZH Aargau Appenzell
    Basel Basel-Stadt Basel-Landschaft Baselland Bern Freiburg Genf Glarus Graubünden Jura Luzern
    Neuenburg Nidwalden Obwalden Schaffhausen Schwyz Solothurn St Tessin Thurgau Uri Waadt Wallis
    Zug Zürich Burgenland Kärnten Niederösterreich Oberösterreich Salzburg Steiermark Tirol
    Vorarlberg Wien Berlin Bremen Hamburg München Köln Brüssel""")
# What a "Klima-Experte" or a "Chef der Abteilung" is not employed by.
_SUBJECTS = words("""
    Energie Klima Umwelt Finanz Finanzen Wirtschaft Wirtschafts Verkehr Verkehrs Sicherheits Europa
    Nahost Terrorismus Steuer Sozial Gesundheits Bildungs Rechts Außen Aussen Innen Asyl IT CO2 Ex
    Vize Co Ko Alt Noch Interim Interims Top US Partei Fraktion Fraktions Klub Landes Bundes
    Abteilung Bereich Bereichs Ressort Ressorts Projekt Projekts Studie Land Landes Stadt
    Bild Foto Archiv Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag Anfang Beginn Jahr
    Januar Februar März April Mai Juni Juli August September Oktober November Dezember Interview
    Gespräch Nationalrat Ständerat Bundestag Landtag Parlament Parteilos""")
_NO_EMPLOYER = re.compile(
    r"^(?:Abteilung|Bereich|Bundesland|Ausschuss|Präsident|[\w-]*(?i:minister|kommissar)(?:in)?\b|Wiener$|Verein$)"
    r"|(?i:abteilung|europa|landtag|tagsfraktion)$"
)
_ADDRESSEE = re.compile(r"\b(?:forder|verlang|erwart|wünsch|erhoff|will)\w* [^,.]{0,50}$")
_AUTHORITY = re.compile(r"(?i:regierung|bundesrat|senat|politik|\b(?:bund|kanton|staat|land|eu)\b)")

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
_GENITIVE_BODY = re.compile(rf"(?i:({BODY}|rat)e?s)$")


def usual_name(name: str, text: str, start: int) -> str:
    before = text[max(0, start - 3000) : start]
    name = _nominative(_CLASSIFIER.sub("", name), bool(_GENITIVE.search(before[-40:])))
    if name in _SHORT_FORMS:
        name = [name, *re.findall(rf"\b[A-ZÄÖÜ][\w-]+(?i:{name})\b", before)][-1]
    if name in _DESCRIPTIONS and (proper := _proper_name(name, text)):
        return proper
    return _state_actor(name) or _with_its_state(name, text)


def is_employer(name: str, before: str) -> bool:
    if name in _SUBJECTS or name in _SHORT_FORMS or _NO_EMPLOYER.search(name):
        return False
    # "Deshalb fordert Anna Brandl vom Bundesrat mehr Geld."
    return not (_ADDRESSEE.search(before) and _AUTHORITY.search(name))


def is_place(name: str) -> bool:
    return name in _CANTONS or name in _FORMS


_NO_STATES = words("Das Des Als Bereits Allerdings Anders Eines")
_COMMISSIONER = re.compile(
    r"(?:EU-\w*[Kk]ommissar|(?<!Haupt)(?<!Hoch)(?<!Kriminal)(?<!Polizei)(?<!lings)kommissar"
    r"|Kommissions(?:vize)?(?:präsident|chef)|EU-Vizepräsident|EU-Au(?:ß|ss)enbeauftragte)\w*"
    r"(?: für(?: [\w,-]+){1,4})?,? +$"
)
_BY_OFFICE = {
    "Europäischer Rat": re.compile(r"(?<!\w)Ratspräsident(?:in|en)?,? +$"),
    "Katholische Kirche": re.compile(r"(?<!\w)(?:Kardinal|Papst),? +$"),
}
_MEMBER = re.compile(
    rf"\b(?i:({'|'.join([*MEMBERS, *_MEMBERS_BY_STATE])})(?:isch|er)?(?:e[nr]?|in)?)"
    r"(?: [a-zäöü]+e[nr]?)?(?: [A-ZÄÖÜ][\w-]+){0,2},? +$"
)
_IN_GOVERNMENT = re.compile(
    r"(?<!\w)(?P<office>(?:\w+- und )?\w*"
    r"(?i:minister|premier|kanzler|regierungs(?:chef|sprecher)|staatschef|staatssekretär"
    r"|(?:\b|staats|bundes|vize)präsident|landeshaupt(?:mann|frau)"
    r"|(?:bundes|regierungs|landes)r[aä]t)(?:präsident)?)(?:in|e?n|s)?"
    r"(?: für(?: [\w,-]+){1,4}| (?P<state>[A-Z]\w+s))?,? +$"
)


def public_office(title: str, text: str) -> str | None:
    """Return whom "Chinas Präsident", "die Bundesrätin" or "der Grüne" speaks for."""
    if member := _MEMBER.search(title):
        stem = member[1].lower()
        if party := MEMBERS.get(stem) or _MEMBERS_BY_STATE[stem].get(_state_of(text) or ""):
            return party
    if _COMMISSIONER.search(title):
        return "EU-Kommission"
    if body := next((name for name, office in _BY_OFFICE.items() if office.search(title)), None):
        return body
    if not (found := _IN_GOVERNMENT.search(title)):
        return None
    office, state = found["office"].lower().replace("rät", "rat"), _state_of(text)
    near = re.findall(r"[\w-]*\w", title[: found.start()])[-2:]
    if own := next(filter(None, map(_state_actor, [found["state"] or "", *near[::-1]])), None):
        return own
    if office == "bundesrat" or (office == "bundespräsident" and state == "Schweiz"):
        return "Bundesrat"
    if office == "regierungsrat":
        return "Regierungsrat"
    if near and re.fullmatch(r"\w+ische[nr]?|[A-Z]\w+s", near[-1]) and near[-1] not in _NO_STATES:
        return None  # of a state that is not known here
    of_a_land = office == "ministerpräsident" and state == "Deutschland"
    if of_a_land or office.startswith("landes"):
        return "Landesregierung"
    if office.endswith("präsident") and office not in ("ministerpräsident", "staatspräsident"):
        return None  # of anything
    if state == "Schweiz":
        return "Bundesrat"
    return _with_its_state("Bundesregierung" if "bundes" in office else "Regierung", text)


@lru_cache(maxsize=len(_DESCRIPTIONS))  # a long article asks many times
def _proper_name(description: str, text: str) -> str | None:
    named = re.search(rf"(?i:{description}) ({_PROPER_NAME})", text)
    return named[1] if named else None


def _nominative(name: str, is_genitive: bool) -> str:
    """Turn "des Österreichischen Städtebundes" into "Österreichischer Städtebund"."""
    parts = name.split(" ")
    head = next((n for n, word in enumerate(parts[:-1]) if not _is_adjective(word)), len(parts) - 1)
    noun = parts[head]
    if body := _GENITIVE_BODY.search(noun):
        noun = noun[: body.end(1)]
    elif is_genitive:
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
    Großbritannien britisch London England Grossbritannien;
    Indien indisch; Irak irakisch Bagdad; Iran iranisch Teheran;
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
    Schleswig-Holstein schleswig-holsteinisch; Thüringen thüringisch Thüringer;
    Burgenland burgenländisch; Kärnten kärntnerisch Kärntner; Niederösterreich niederösterreichisch;
    Oberösterreich oberösterreichisch; Steiermark steirisch; Tirol tirolerisch Tiroler;
    Vorarlberg vorarlbergisch Vorarlberger"""


def _forms(table: str) -> dict[str, str]:
    forms: dict[str, str] = {}
    for name, adjective, *others in map(str.split, table.split(";")):
        forms |= {each + ending: name for each in (name, *others) for ending in ("", "s")}
        forms |= {adjective + ending: name for ending in ("e", "en", "er", "es", "em")}
    return forms


_OF_LAENDER = _forms(_LAENDER)
_FORMS = _forms(_STATES) | _OF_LAENDER | {"Schweizer": "Schweiz"}
STATES = [form for form in _FORMS if form[0].isupper() and not form.endswith(("er", "ers"))]
_GOVERNMENT = re.compile(r"(?i:(?:bundes|landes|staats)?regierung|führung|kabinett)")
_INSTITUTION = re.compile(r"(?i:\w*(?:parlament|ministerium|behörden|skabinett|opposition))")


# Words that show whose politics an article is about, without naming the country.
_CUES = {
    **dict.fromkeys(["SPÖ", "ÖVP", "FPÖ", "Neos", "Wien", "Wiener"], "Österreich"),
    **dict.fromkeys(["SPD", "CDU", "CSU", "AfD", "Bundestag", "Berlin"], "Deutschland"),
    **dict.fromkeys(["SVP", "CVP", "SP", "Ständerat", "Bundesrätin", "Bern"], "Schweiz"),
    **dict.fromkeys(["svp", "cvp", "sp", "fdp", "Kanton", "Kantone", "Franken"], "Schweiz"),
}
_OF_ANY_STATE = re.compile(
    r"(?P<government>(?:[\w-]+ )?Bundes(?:regierung|kabinett)|(?:\w+-)?Regierung"
    r"|Regierung \w+|Ministerrat)|Parlament|Senat|\w+ministerium"
)


_state_of = States(
    {k: v for k, v in _FORMS.items() if v not in _OF_LAENDER and k.isalnum()}, _CUES
).of_article


def _with_its_state(name: str, text: str) -> str:
    """Add the state that the article is about, or a bare "Regierung" would merge them all."""
    if not (kind := _OF_ANY_STATE.fullmatch(name)):
        return name
    is_federal = "Bundes" in name or name == "Ministerrat"
    state = _state_of(text, ("Deutschland", "Österreich") if is_federal else ())
    if not state or (state == "Schweiz" and kind["government"]):  # there it is a canton's
        return name
    return f"Regierung {state}" if kind["government"] else f"{name} {state}"


def _state_actor(name: str) -> str | None:
    """Turn "Ungarns Regierung", "Budapest" and "ungarische Führung" into "Regierung Ungarn"."""
    parts = re.sub(r"^US-(?=[A-Z])", "US ", name).split()
    states = [_FORMS[word] for word in parts if word in _FORMS]
    rest = " ".join(w for w in parts if w not in _FORMS and w not in ("in", "im", "von", "der"))
    if len(states) != 1:
        return None
    if states == ["Schweiz"] and (rest in ("", "Bundesrat") or _GOVERNMENT.fullmatch(rest)):
        return "Bundesrat"
    if not rest or _GOVERNMENT.fullmatch(rest):
        return f"{'Landesregierung' if states[0] in _OF_LAENDER else 'Regierung'} {states[0]}"
    return f"{rest} {states[0]}" if _INSTITUTION.fullmatch(rest) else None
