"""The names of parties, governments and other organisations in French."""

import re
import unicodedata

from evenhand.claims.languages.rules import CAPITAL, either, spellings, words
from evenhand.claims.languages.states import States

PARTIES = spellings("""
    PS, Parti socialiste, Socialistes; LR, Les Républicains; UMP; RPR; UDF; UDI; MoDem,
    Mouvement démocrate; PRG; NPA, Nouveau Parti anticapitaliste; FN, Front national; RN,
    Rassemblement national; PCF, Parti communiste, Parti communiste français; LFI, La France
    insoumise, France insoumise, Insoumis; Front de gauche; Parti de gauche; Nupes; LREM, La
    République en marche, République en marche, En marche; Debout la France; Lutte ouvrière;
    Verts, Les Verts, Vert-e-s; EELV, Europe Écologie-Les Verts, Europe Écologie Les Verts; UDC,
    Union démocratique du centre; PLR, Parti libéral-radical; PDC, Parti démocrate-chrétien;
    PBD; PEV; MCG; Vert'libéraux, Verts libéraux, PVL; MR, Mouvement réformateur; Ecolo; cdH;
    PTB; N-VA; Vlaams Belang; PQ, Parti québécois; PLQ, Parti libéral du Québec; Bloc québécois;
    NPD; CAQ, Coalition avenir Québec; Québec solidaire; Parti libéral; Parti conservateur; SPD;
    CDU; CSU; AfD; Parti travailliste, Labour, Travaillistes; Parti démocrate, Démocrates; Parti
    républicain; Syriza; Podemos""")
PARTIES |= {name.replace("'", "’"): party for name, party in PARTIES.items()}
SYNONYMS = spellings("RN, FN; LR, UMP; Verts, EELV")
# What a member is called.
MEMBERS = {
    "socialiste": "PS",
    "communiste": "PCF",
    "frontiste": "FN",
    "insoumis": "LFI",
    "vert": "Verts",
    "libéral-radical": "PLR",
    "démocrate-chrétien": "PDC",
    "péquiste": "PQ",
    "bloquiste": "Bloc québécois",
    "caquiste": "CAQ",
    "néo-démocrate": "NPD",
    "travailliste": "Parti travailliste",
    "démocrate": "Parti démocrate",
    "républicain": "Parti républicain",
}
_ONLY_IN = {"PS": ("France", "Suisse", "Belgique"), "PCF": ("France",), "PDC": ("Suisse",)}

# The name, its adjective, and other names. Bruxelles stands for the EU.
_STATES = """
    Afghanistan afghan Kaboul; Afrique_du_Sud sud-africain Pretoria; Albanie albanais;
    Algérie algérien Alger; Allemagne allemand Berlin; Angola angolais; Argentine argentin;
    Arabie_saoudite saoudien Arabie_Saoudite Riyad; Arménie arménien; Australie australien Canberra;
    Autriche autrichien; Azerbaïdjan azerbaïdjanais; Bahreïn bahreïnien; Bangladesh bangladais;
    Belgique belge; Bénin béninois; Biélorussie biélorusse Minsk; Birmanie birman; Bolivie bolivien;
    Bosnie bosnien; Brésil brésilien Brasilia; Bulgarie bulgare; Burkina_Faso burkinabé;
    Burundi burundais; Cambodge cambodgien; Cameroun camerounais; Canada canadien Ottawa;
    Catalogne catalan; Centrafrique centrafricain; Chili chilien; Chine chinois Pékin;
    Chypre chypriote; Colombie colombien; Congo congolais Kinshasa RDC;
    Corée_du_Nord nord-coréen Pyongyang; Corée_du_Sud sud-coréen Séoul; Côte_d'Ivoire ivoirien;
    Croatie croate; Cuba cubain La_Havane; Danemark danois; Écosse écossais Ecosse;
    Égypte égyptien Egypte; Émirats_arabes_unis émirati; Équateur équatorien;
    Espagne espagnol Madrid; Estonie estonien; Éthiopie éthiopien; Finlande finlandais;
    États-Unis américain Etats-Unis USA Washington Maison-Blanche Maison_Blanche Maison_blanche;
    Flandre flamand; France français Paris Élysée Elysée Matignon; Gabon gabonais; Gambie gambien;
    Géorgie géorgien; Ghana ghanéen; Grèce grec Athènes; Guatemala guatémaltèque; Guinée guinéen;
    Haïti haïtien; Honduras hondurien; Hongrie hongrois Budapest; Inde indien New_Delhi;
    Indonésie indonésien; Irak irakien Bagdad; Iran iranien Téhéran; Irlande irlandais Dublin;
    Islande islandais; Israël israélien; Italie italien Rome; Japon japonais Tokyo;
    Jordanie jordanien; Kazakhstan kazakh; Kenya kényan; Kosovo kosovar; Koweït koweïtien;
    Lettonie letton; Liban libanais; Libye libyen; Liechtenstein liechtensteinois;
    Lituanie lituanien; Luxembourg luxembourgeois; Macédoine macédonien; Madagascar malgache;
    Malaisie malaisien; Mali malien Bamako; Malte maltais; Maroc marocain Rabat;
    Mauritanie mauritanien; Mexique mexicain; Moldavie moldave; Monaco monégasque; Népal népalais;
    Nicaragua nicaraguayen; Niger nigérien; Nigeria nigérian; Norvège norvégien;
    Nouvelle-Zélande néo-zélandais; Ouganda ougandais; Pakistan pakistanais; Palestine palestinien;
    Panama panaméen; Paraguay paraguayen; Pays-Bas néerlandais; Pérou péruvien;
    Philippines philippin; Pologne polonais Varsovie; Portugal portugais Lisbonne; Qatar qatari;
    Québec québécois; République_tchèque tchèque Tchéquie; Roumanie roumain;
    Royaume-Uni britannique Grande-Bretagne Londres Downing_Street; Russie russe Moscou Kremlin;
    Rwanda rwandais; Sénégal sénégalais Dakar; Serbie serbe Belgrade; Slovaquie slovaque;
    Slovénie slovène; Somalie somalien; Soudan soudanais; Sri_Lanka sri-lankais; Suède suédois;
    Suisse suisse Berne; Syrie syrien Damas; Taïwan taïwanais; Tchad tchadien;
    Thaïlande thaïlandais; Togo togolais; Tunisie tunisien Tunis; Turquie turc Ankara;
    Ukraine ukrainien Kiev; Uruguay uruguayen; Venezuela vénézuélien Caracas; Vietnam vietnamien;
    Wallonie wallon; Yémen yéménite; Zimbabwe zimbabwéen"""
# Unlike a capital, these have a staff.
_SEATS = re.compile("Maison.[Bb]lanche|[ÉE]lysée|Matignon|Kremlin|Downing Street")
_REGIONS = words("""
    AG AI AR BE BL BS FR GE GL GR JU LU NE NW OW SG SH SO SZ TG TI UR VD VS ZG ZH Genève Vaud Valais
    Fribourg Neuchâtel Jura Zurich Bâle Tessin Lausanne Bruxelles Montréal Ontario Europe Lyon
    Marseille Lille Bordeaux Toulouse Nantes Nice Strasbourg Rennes Grenoble Calais Corse Bretagne
    Normandie Alsace Île-de-France Ile-de-France Nord Afrique Asie Californie Texas Floride""")


def _inflected(adjective: str) -> set[str]:
    feminine = re.sub(r"(?<=[eo]n)$", "n", adjective).removesuffix("e") + "e"
    feminine = {"grec": "grecque", "turc": "turque"}.get(adjective, feminine)
    return {adjective, adjective.removesuffix("s") + "s", feminine, f"{feminine}s"}


_ROWS = [[cell.replace("_", " ") for cell in row.split()] for row in _STATES.split(";")]
_ADJECTIVE_OF = {name: adjective for name, adjective, *_ in _ROWS}
_NATIONAL = {form: name for name, adjective, *_ in _ROWS for form in _inflected(adjective)}
_FORMS = {each: name for name, _, *others in _ROWS for each in (name, *others)} | _NATIONAL
_CUES = {
    **dict.fromkeys(["Assemblée nationale", "UMP", "FN", "LR", "LREM", "CGT", "CFDT"], "France"),
    **dict.fromkeys(["Conseil fédéral", "UDC", "PLR", "cantons", "Confédération"], "Suisse"),
    **dict.fromkeys(["N-VA", "Ecolo", "cdH"], "Belgique"),
    **dict.fromkeys(["PQ", "PLQ", "CAQ"], "Québec"),
    **dict.fromkeys(["NPD", "Chambre des communes du Canada"], "Canada"),
}
_ABOUT = States(_FORMS, _CUES)

# Pieces of a name such as "Office fédéral de la santé publique", which has one capital or none.
WORD = rf"{CAPITAL}[\w&-]*(?:['’](?<!\b[LD]['’])\w+)?"
_NO_ADJECTIVE = either("""
    (?:indi|expli|criti|répli|revendi|appli|communi|prati|impli|atta|cha)que
    (?:in|per|ré|as|con)siste (?:r?ap|inter)pelle renouvelle (?:ja|désor)?mais bien rien combien
    (?:par|toute|autre)?fois trois mois prochaine? certaine? arrive (?:le|la)?quel(?:le)?
    tel(?:le)? elle faire mal semaine main demain (?:pour)?suive vienne tienne""")
ADJECTIVE = (
    rf"(?!{_NO_ADJECTIVE}s?\b)(?:[a-zà-ÿ][\w-]*?(?:ale?|aux|ique|iste|aire|[éi]en(?:ne)?|[ao]ise?"
    r"|aine?|el(?:le)?|if|ive|crate|phone|[èa]que|russe)|"
    + either("""
        uni(?:e)? public étrang(?:er|ère) (?:in|ex)térieure? supérieure? suprême agricole
        civile? (?:financ|ouvr|rout|polic|hospital)i(?:er|ère) verte? libre arabe paysan(?:ne)?
        humaine? indépendante? étudiante? adjointe? déléguée? conserva(?:teur|trice) romande?
        durable suisse russe belge serbe tur(?:c|que) grec(?:que)? allemande? espagnole?
        afghane? catalane? wallon argentine? flamande? insoumise? sortante? croate bulgare
        slovène kurde moldave yéménite malgache philippine? birmane? burkinabée? chypriote""")
    + r")s?(?![\w-])"
)
_SHORT = "gouvernement exécutif parlement sénat opposition majorité police armée présidence parquet"
_LONG = """
    ministère conseil commission office département secrétariat syndicat association fédération
    confédération union parti mouvement comité collectif organisation agence autorité administration
    chambre cour tribunal assemblée banque institut université fondation ligue alliance coalition
    front groupe société direction préfecture mairie municipalité ambassade conférence congrès
    chancellerie délégation observatoire église ordre bureau commissariat"""
BODY = either(f"{_SHORT} {_LONG}")
THE = r"(?:l[ae] |les |l['’] ?)"
OF = r"(?:de la |de l['’] ?|du |des |de |d['’] ?)"
_TOPIC = either("""
    sécurité commerce cassation presse protection défense lutte coordination gestion police justice
    politique santé recherche surveillance contrôle développement consommateurs locataires appel
    administration enquête éthique""")
_NO_TOPIC = rf"(?!(?i:{BODY}|\w+di|dimanche|même|autres?|plus|part|fait)\b)"
_COMPLEMENT = (
    rf"(?:(?:{OF}|(?:pour|contre) {THE})(?!{either('M Mme')}\b){WORD}"
    rf"|(?:de la |de l['’] ?|du |des |(?:pour|contre) {THE}){_NO_TOPIC}[a-zà-ÿ][\w-]{{2,}}"
    rf"|(?:de |d['’]){_TOPIC}\b)(?: {ADJECTIVE}){{0,2}}"
)
_FURTHER = rf"{OF}{_NO_TOPIC}\w[\w-]{{2,}}(?: {ADJECTIVE}| de la \w+)?"
PORTFOLIO = (
    rf"(?: (?:aux |à la |à l['’]){WORD}(?: {ADJECTIVE})?)?"
    rf"(?: {_COMPLEMENT}){{0,3}}(?:(?:, {_FURTHER}){{0,3}} et {_FURTHER})?"
)
ORDINARY = either("""
    Le La Les L Un Une Des Du De D Ce Cet Cette Ces C Cela Ceci Celui Celle Ceux Il Ils Elle
    Elles On Nous Vous Je J Son Sa Ses Leurs? Notre Nos Mon Ma En Dans Sur Sous Pour Par Avec
    Sans Selon Après Avant Depuis Lors Dès Entre Contre Chez Face Malgré Parmi Pendant Durant
    Suite Outre Quant Au Aux À A Et Ou Mais Or Donc Car Si S Quand Comme Alors Ainsi Aussi Puis
    Enfin Ensuite Cependant Que Qu Toutefois Pourtant Néanmoins Lorsque? Tandis Bien Qui
    Quel(?:le)?s? Pourquoi Comment Tout Toute?s? Tous Certaine?s Plusieurs Aucune? Chaque Hier
    Aujourd Demain Désormais Plus Non Oui Ne N Afin Grâce Deux Trois Seule?s? Même
    (?:Lun|Mar|Mercre|Jeu|Vendre|Same)di Dimanche Interrogée? Invitée? M MM Mme Me Monsieur
    Madame Ayant Étant Vers Premi(?:er|ère) Présidente? Ministre
    \\w+(?:[aei]llement|[ae]mment|alement)""")
PROPER_NAME = rf"(?!{ORDINARY}\b(?!-)){WORD}(?: (?!{ORDINARY}\b){WORD}){{0,3}}"
NAME = (
    rf"(?:(?!conférence de presse|ordre du jour)(?:Haute?[ -])?"
    rf"(?i:{either(_LONG)})(?![\w-])(?: {ADJECTIVE}){{0,3}}"
    rf"(?: [A-Z]{{2,}}\b|{PORTFOLIO})"
    rf"|(?i:{either(_SHORT)}|autorités)(?![\w-])(?: {ADJECTIVE}){{0,2}}(?: {OF}{WORD})?"
    rf"|{PROPER_NAME}(?: {ADJECTIVE})?)"
)
NAMES = re.compile(rf"(?<![\w-]){NAME}")

# What a "ministre de l'Intérieur" or a "chef de l'État" is not employed by.
_NO_EMPLOYER = re.compile(
    r"[ÉE]tat|République|Groupe|Parti|Mouvement|Majorité|Opposition.*|Nation|Confédération"
)
_ADDRESSEE = re.compile(r"\b(?:exig|attend|réclam|obten)\w* [^,.]{0,50}$")
# "l'association Droit au logement": the first words say what it is, not who.
_CLASSIFIER = re.compile(
    r"^(?:association|syndicat|organisation|ONG|parti|mouvement|collectif|groupe|société|entreprise)"
    rf"(?: [a-zà-ÿ][\w-]{{3,}})? (?={CAPITAL})"
)
_SHORT_FORMS = words("""
    ministère commission syndicat association fédération comité conseil office département collectif
    organisation agence cour chambre assemblée""")
_GOVERNMENT = re.compile(
    r"(?i:gouvernement|exécutif|autorités|présidence|[ée]tat|régime)(?: fédéral| central)?"
    rf"|[Gg]ouvernement(?: {WORD})+"
)
_INSTITUTION = re.compile(r"(?i:ministère\b.*|parlement|sénat|opposition|armée|police|congrès)")
_OF_STATE = re.compile(rf"(?:^| {OF})(?P<name>{CAPITAL}.*)| (?P<adjective>[a-zà-ÿ][\w-]+)(?= |$)")


def _government(state: str | None) -> str:
    if state == "Suisse":
        return "Conseil fédéral"
    return f"Gouvernement {_ADJECTIVE_OF[state]}" if state else "Gouvernement"


def _without_state(name: str) -> tuple[str, str | None]:
    """Split "ministère russe de la Défense" into the body and its state."""
    for at in range(len(name)):
        found = _OF_STATE.match(name, at)
        if found and (state := _FORMS.get(found["name"] or found["adjective"])):
            return name[:at] + name[found.end() :], state
    return name, None


def usual_name(name: str, text: str, start: int) -> str:
    name = re.sub(r"['’] ?", "'", _CLASSIFIER.sub("", name))
    name = re.sub(r"\bE(?=tats?\b)", "É", name)
    if name.lower() in ("exécutif européen", "bruxelles"):
        return "Commission européenne"
    if party := PARTIES.get(name.lower()):
        return party
    if name.lower() in _SHORT_FORMS:  # "la commission" takes up "la Commission européenne"
        earlier = NAMES.findall(text, max(0, start - 3000), start)
        longer = [each for each in earlier if each.lower().startswith(f"{name.lower()} ")]
        name = re.sub(r"['’] ?", "'", " ".join([name, *longer][-1].split()))
    body, state = _without_state(name)
    if (state and not body) or _GOVERNMENT.fullmatch(body):
        about = _ABOUT.of_article(text)
        return _government(state or (about if about != "Suisse" else None))  # or a canton's
    if _INSTITUTION.fullmatch(body) and (state := state or _ABOUT.of_article(text)):
        name = f"{body} ({state})"
    return name[:1].upper() + name[1:] if re.match(rf"{BODY}\b", name) else name


def long_form(short: str, text: str, end: int) -> int | None:
    """Return where "Confédération générale du travail" starts, which "(CGT)" follows."""
    initials = re.compile(".*?".join(_unaccented(short)), re.IGNORECASE)
    for body in re.compile(rf"\b(?i:{BODY})\b").finditer(text, max(0, end - 150), end):
        name = text[body.start() : end]
        if initials.match(_unaccented(name)) and NAMES.fullmatch(name):
            return body.start()
    return None


def _unaccented(text: str) -> str:
    return unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode()


def is_employer(name: str, before: str) -> bool:
    return not (_NO_EMPLOYER.fullmatch(name) or _ADDRESSEE.search(before))


def is_place(name: str) -> bool:
    return name in _REGIONS or (name in _FORMS and not _SEATS.fullmatch(name))


_END = r",? +(?:(?:M\.|Mme|Monsieur|Madame) )?$"
_MEMBER = re.compile(
    rf"(?<![\w-])(?P<stem>{'|'.join(MEMBERS)})(?:n?e)?"
    rf"(?: (?:{OF}|à |au )(?:{THE})?[\w' -]{{2,30}})?{_END}"
)
_COMMISSIONER = re.compile(rf"\b[Cc]ommissaire européen(?:ne)?\b[^,.]{{0,60}}{_END}")
_IN_GOVERNMENT = re.compile(
    r"(?<!\w)(?P<office>(?i:ministre|chanceli(?:er|ère)|secrétaire d['’][ée]tat|garde des sceaux"
    r"|(?:cheffe|chef) (?:de l['’][ée]tat|du gouvernement|de la diplomatie)"
    r"|conseill(?:er|ère) fédérale?"
    r"|présidente?(?: de la (?:république|confédération)| du conseil(?= italien))?))"
    rf"(?P<rest>(?: {ADJECTIVE}){{0,2}}(?: chargée?)?(?: (?:à l['’]|à la |aux? )[\w-]+)?"
    rf"(?: {ADJECTIVE})?{PORTFOLIO}(?: {ADJECTIVE})?){_END}"
)


def public_office(title: str, text: str) -> str | None:
    """Return whom "le président russe", "la conseillère fédérale" or "le socialiste" speaks for."""
    if member := _MEMBER.search(title):
        party = MEMBERS[member["stem"]]
        if party not in _ONLY_IN or _ABOUT.of_article(text) in (None, *_ONLY_IN[party]):
            return party
    if _COMMISSIONER.search(title):
        return "Commission européenne"
    if not (found := _IN_GOVERNMENT.search(title)):
        return None
    office, (rest, state) = found["office"].lower(), _without_state(found["rest"])
    if "fédéral" in office or "confédération" in office:
        return "Conseil fédéral"
    if office in ("président", "présidente") and (rest not in ("", " sortant") or not state):
        return None  # of anything
    if not state and re.match(r" \w+(?:ien|[ao]is|ain)(?:n?e)?\b", rest):
        return None  # of a state that is not known here
    return _government(state or _ABOUT.of_article(text))
