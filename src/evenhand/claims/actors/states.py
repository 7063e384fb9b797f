"""German news lets a country or its capital speak for its government, and in many forms."""

import re
from collections import Counter
from collections.abc import Callable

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


def states_in(text: str) -> Counter[str]:
    """How often the text names or hints at each."""
    found = (_CUES.get(word) or _FORMS.get(word) for word in re.findall(r"\w+", text))
    return Counter(state for state in found if state and state not in _OF_LAENDER)


def with_its_state(name: str, states: Callable[[], Counter[str]]) -> str:
    """A bare "Regierung" would merge all governments. It is the one that the article is about."""
    if not (kind := _OF_ANY_STATE.fullmatch(name)):
        return name
    counts = states()
    if "Bundes" in name or name == "Ministerrat":
        counts = Counter({state: counts[state] for state in ("Deutschland", "Österreich")})
    (state, most), (_, second), *_ = [*counts.most_common(2), ("", 0), ("", 0)]
    # A wrong country is worse than none, and one abroad is often just the subject.
    is_plain = most > 2 * second and (state in _CUES.values() or (most >= 5 and most > 4 * second))
    if not is_plain:
        return name
    return f"Regierung {state}" if kind["government"] else f"{name} {state}"


def state_actor(name: str) -> str | None:
    """ "Ungarns Regierung", "Budapest" and "ungarische Führung" are all "Regierung Ungarn"."""
    words = re.sub(r"^US-(?=[A-Z])", "US ", name).split()
    states = [_FORMS[word] for word in words if word in _FORMS]
    rest = " ".join(w for w in words if w not in _FORMS and w not in ("in", "im", "von", "der"))
    if len(states) != 1:
        return None
    if not rest or _GOVERNMENT.fullmatch(rest):
        return f"{'Landesregierung' if states[0] in _OF_LAENDER else 'Regierung'} {states[0]}"
    return f"{rest} {states[0]}" if _INSTITUTION.fullmatch(rest) else None
