"""The names of parties, governments and other organisations in English."""

import re

from evenhand.claims.languages.rules import either, spellings
from evenhand.claims.languages.states import States

PARTIES = spellings("""
    Labour, Labour Party, Lab; Conservatives, Conservative, Conservative Party, Con, Tories,
    Tory; Liberal Democrats, Liberal Democrat, Lib Dems, Lib Dem, LD; Greens, Green; SNP,
    Scottish National Party; UKIP, UK Independence Party; DUP, Democratic Unionist Party; Plaid
    Cymru; Sinn Féin, Sinn Fein; SDLP; Reform UK; Fianna Fáil; Fine Gael; Democrats, Democrat,
    Democratic, Democratic Party, D, Senate Democrats, House Democrats; Republicans, Republican,
    Republican Party, GOP, R, Senate Republicans, House Republicans; Libertarian Party;
    Liberals, Liberal, Liberal Party; Labor, Labor Party, Australian Labor Party, ALP; NDP, New
    Democrats, New Democratic Party; Bloc Québécois; Parti Québécois; BJP; ANC; Likud, Likud
    Party; SPD; CDU; CSU; FDP; AfD; SVP, Swiss People's Party; VVD; PvdA; CDA; D66; PVV;
    GroenLinks; Syriza; Podemos""")
SYNONYMS = spellings("""
    Greens, Green Party; European Union, EU, E.U.; United Nations, UN, U.N.;
    UN Security Council, U.N. Security Council, United Nations Security Council""")

# The name, its adjective, and other names. Brussels is left out: it also stands for the EU.
_STATES = spellings("""
    US, U.S., U.S, USA, United States, United States of America, America, American, Washington,
    White House; UK, U.K., United Kingdom, Britain, Great Britain, British, Downing Street;
    Afghanistan, Afghan, Kabul; Albania, Albanian; Algeria, Algerian; Angola, Angolan;
    Argentina, Argentine, Argentinian; Armenia, Armenian; Australia, Australian, Canberra;
    Austria, Austrian; Azerbaijan, Azerbaijani; Bahrain, Bahraini; Bangladesh, Bangladeshi;
    Belarus, Belarusian, Minsk; Belgium, Belgian; Bolivia, Bolivian; Bosnia, Bosnian;
    Brazil, Brazilian; Bulgaria, Bulgarian; Burundi, Burundian; Cambodia, Cambodian;
    Cameroon, Cameroonian; Canada, Canadian, Ottawa; Chad, Chadian; Chile, Chilean;
    China, Chinese, Beijing; Colombia, Colombian; Congo, Congolese; Costa Rica, Costa Rican;
    Croatia, Croatian; Cuba, Cuban, Havana; Cyprus, Cypriot; Czech Republic, Czech, Czechia;
    Denmark, Danish; Ecuador, Ecuadorian; Egypt, Egyptian, Cairo; El Salvador, Salvadoran;
    Eritrea, Eritrean; Estonia, Estonian; Ethiopia, Ethiopian; Fiji, Fijian; Finland, Finnish;
    France, French; Germany, German; Ghana, Ghanaian; Greece, Greek, Athens; Guatemala, Guatemalan;
    Haiti, Haitian; Honduras, Honduran; Hong Kong; Hungary, Hungarian; Iceland, Icelandic;
    India, Indian, New Delhi; Indonesia, Indonesian, Jakarta; Iran, Iranian, Tehran;
    Iraq, Iraqi, Baghdad; Ireland, Irish; Israel, Israeli; Italy, Italian; Ivory Coast, Ivorian;
    Jamaica, Jamaican; Japan, Japanese, Tokyo; Jordan, Jordanian; Kazakhstan, Kazakh;
    Kenya, Kenyan; Kosovo, Kosovan; Kuwait, Kuwaiti; Kyrgyzstan, Kyrgyz; Latvia, Latvian;
    Lebanon, Lebanese; Liberia, Liberian; Libya, Libyan; Liechtenstein; Lithuania, Lithuanian;
    Luxembourg; Malaysia, Malaysian; Mali, Malian; Malta, Maltese; Mexico, Mexican;
    Moldova, Moldovan; Mongolia, Mongolian; Montenegro, Montenegrin; Morocco, Moroccan;
    Mozambique, Mozambican; Myanmar, Burma, Burmese; Nepal, Nepalese; Netherlands, Dutch;
    New Zealand; Nicaragua, Nicaraguan; Niger, Nigerien; Nigeria, Nigerian;
    North Korea, North Korean, Pyongyang; North Macedonia, Macedonia, Macedonian;
    Northern Ireland; Norway, Norwegian; Oman, Omani; Pakistan, Pakistani, Islamabad;
    Palestine, Palestinian; Panama, Panamanian; Paraguay, Paraguayan; Peru, Peruvian;
    Philippines, Philippine, Filipino; Poland, Polish, Warsaw; Portugal, Portuguese; Qatar, Qatari;
    Romania, Romanian; Russia, Russian, Moscow, Kremlin; Rwanda, Rwandan;
    Saudi Arabia, Saudi, Riyadh; Scotland, Scottish; Senegal, Senegalese; Serbia, Serbian;
    Singapore, Singaporean; Slovakia, Slovak; Slovenia, Slovenian; Somalia, Somali;
    South Africa, South African; South Korea, South Korean, Seoul; South Sudan, South Sudanese;
    Spain, Spanish; Sri Lanka, Sri Lankan; Sudan, Sudanese; Sweden, Swedish; Switzerland, Swiss;
    Syria, Syrian, Damascus; Taiwan, Taiwanese; Tanzania, Tanzanian; Thailand, Thai;
    Tunisia, Tunisian; Turkey, Turkish, Ankara; UAE, United Arab Emirates, Emirati;
    Uganda, Ugandan; Ukraine, Ukrainian, Kiev, Kyiv; Uruguay, Uruguayan; Uzbekistan, Uzbek;
    Venezuela, Venezuelan, Caracas; Vietnam, Vietnamese; Wales, Welsh; Yemen, Yemeni;
    Zambia, Zambian; Zimbabwe, Zimbabwean""")
_SEATS = ("white house", "downing street", "kremlin")  # one can work for these
_REGIONS = spellings("""
    Alabama; Alaska; Arizona; Arkansas; California; Colorado; Connecticut; Delaware; Florida;
    Georgia; Hawaii; Idaho; Illinois; Indiana; Iowa; Kansas; Kentucky; Louisiana; Maine; Maryland;
    Massachusetts; Michigan; Minnesota; Mississippi; Missouri; Montana; Nebraska; Nevada;
    New Hampshire; New Jersey; New Mexico; New York; North Carolina; North Dakota; Ohio; Oklahoma;
    Oregon; Pennsylvania; Rhode Island; South Carolina; South Dakota; Tennessee; Texas; Utah;
    Vermont; Virginia; West Virginia; Wisconsin; Wyoming; Alberta; British Columbia; Manitoba;
    Ontario; Quebec; New South Wales; Queensland; Tasmania; Victoria; England; London; Europe""")
_CUES = {
    **dict.fromkeys(["Democrats", "Republicans", "Republican", "GOP", "Pentagon"], "US"),
    **dict.fromkeys(["Tory", "Tories", "Lib Dems", "UKIP", "Westminster", "Brexit"], "UK"),
    **dict.fromkeys(["Federal Council", "Federal Councillor", "cantons"], "Switzerland"),
    **dict.fromkeys(["Australian Labor Party", "Canberra"], "Australia"),
    **dict.fromkeys(["NDP", "Ottawa"], "Canada"),
    **dict.fromkeys(["VVD", "PvdA", "D66", "GroenLinks"], "Netherlands"),
}
_ACRONYMS = ("us", "u.s.", "u.s", "usa", "uk", "u.k.", "uae")
_ABOUT = States({k.upper() if k in _ACRONYMS else k.title(): v for k, v in _STATES.items()}, _CUES)

# What a "Finance Minister" or an "Opposition Leader" is not employed by.
SUBJECT = either("""
    Prime Foreign Home Defen[cs]e Finance Health Environment Energy Interior Education Transport
    Housing Justice Trade Treasury State Deputy Vice Former Majority Minority Shadow Senate House
    Press District First Acting Assistant Senior Managing Climate Immigration Business Affairs
    Commerce Agriculture Culture Labou?r Economy Economics Security Opposition Supreme Federal
    Transportation Communications Industry Welfare Pensions Cabinet Incumbent Current""")
_IN_GOVERNMENT = re.compile(
    rf"\b(?:(?i:{SUBJECT}) )*(?:(?i:minister|(?P<regional>premier)|chancellor|taoiseach)"
    rf"|(?P<secretary>(?i:{SUBJECT} secretary|secretary of {SUBJECT}|attorney general))"
    r"|(?P<swiss>Federal Councill?or|President of the (?:Swiss )?Confederation)"
    r"|(?P<commissioner>(?:EU|European) (?:\w+ )?[Cc]ommissioner)"
    r"|(?P<of_anything>(?i:president|(?:supreme )?leader|chief executive|ambassador|envoy)))"
    r"(?P<of>(?: (?:of|for|to) (?:the )?[A-Z][\w.]+(?: (?:and )?[A-Z]\w+){0,3}){0,2}),? +$"
)
_GOVERNMENT = re.compile(r"(?i:(?:federal |central )?(?:government|administration)|cabinet)")
_INSTITUTION = re.compile(
    r"(?i:parliament|congress|senate|supreme court|(?:lower |upper )?house|house of representatives"
    r"|national assembly|(?:(?!federal)\w+ ){1,2}(?:ministry|department)"
    r"|(?:ministry|department) (?:of|for) .+)"
)
_STATE_AND_BODY = re.compile(r"(?P<body>.+) of (?:the )?(?P<state>[A-Z].+)")


def _government(state: str | None) -> str:
    if state == "Switzerland":
        return "Federal Council"
    return f"{state} Government" if state else "Government"


def _without_state(name: str) -> tuple[str, str | None]:
    """Split "Turkey's foreign ministry" and "parliament of Portugal" into body and state."""
    parts = name.split(" ")
    for size in range(min(4, len(parts)), 0, -1):
        if state := _STATES.get(re.sub(r"['’]s$", "", " ".join(parts[:size])).lower()):
            return " ".join(parts[size:]), state
    if (found := _STATE_AND_BODY.fullmatch(name)) and found["state"].lower() in _STATES:
        return found["body"], _STATES[found["state"].lower()]
    return name, None


def usual_name(name: str, text: str, start: int) -> str:
    """Give a state, its capital and its government one name, and spell out "the union"."""
    body, state = _without_state(name)
    if (state and not body) or _GOVERNMENT.fullmatch(body) or body == "Federal Council":
        about = "Switzerland" if body == "Federal Council" else _ABOUT.of_article(text)
        return _government(state or about)
    if re.fullmatch(r"[A-Z]\w+ administration", name):
        return _government("US") if _ABOUT.of_article(text) == "US" else name
    if name.islower():
        before = text[max(0, start - 3000) : start]
        named = rf"(?:(?!The )[A-Z][\w'’-]+ ){{1,4}}{re.escape(name.title())}\b"
        body, state = _without_state(name := [name, *re.findall(named, before)][-1])
    if _INSTITUTION.fullmatch(body) and (state := state or _ABOUT.of_article(text)):
        body = re.sub(r"(?<!\S)(?!(?:of|for|and|the) )[a-z]", lambda first: first[0].upper(), body)
        return f"{state} {'House of Representatives' if (state, body) == ('US', 'House') else body}"
    return name


def is_employer(name: str) -> bool:
    return not re.search(
        rf"\b{SUBJECT}$|^(?:Former|Incumbent)\b|^Confederation$|^\w+(?:ian|ese)$", name
    )


def is_place(name: str) -> bool:
    return name.lower() in _REGIONS or (name.lower() in _STATES and name.lower() not in _SEATS)


def public_office(title: str, text: str) -> str | None:
    """Return whom "the Greek foreign minister" or "President of Ukraine" speaks for."""
    if not (found := _IN_GOVERNMENT.search(title)):
        return None
    if found["swiss"] or found["commissioner"]:
        return "Federal Council" if found["swiss"] else "European Commission"
    before = re.sub(r"['’]s\b", "", title[: found.start()]).split()[-4:]
    if "opposition" in found[0].lower():
        return None
    named = [found["of"].removeprefix(" of ").removeprefix("the ")]
    named += [" ".join(before[at:]) for at in range(len(before))]
    if not found["of_anything"]:  # as in "Italy's new minister"
        named += [" ".join(before[at:-1]) for at in range(len(before) - 1)]
    for name in named:
        if name[:1].isupper() and (state := _STATES.get(name.lower())):
            return _government(state)
        if name.lower() in _REGIONS:
            return f"{_REGIONS[name.lower()]} Government" if not found["of_anything"] else None
    if found["of_anything"]:
        return None
    if found["regional"]:  # of a province, as likely as not
        return _government(None)
    about = _ABOUT.of_article(text, ("US", "UK") if found["secretary"] else ())
    return _government(about if found["secretary"] or about != "US" else None)
