"""How German says who speaks, and on which side."""

import re

from evenhand.claims.languages.de_organizations import BODY, COUNCIL, PARTIES, STATES
from evenhand.claims.languages.rules import ACTOR, PERSON, Genres, Grammar, Nouns, either

_CAPITAL = r"(?=[A-ZÄÖÜ])"
_WORD = r"[A-ZÄÖÜ][\w-]+"
_ARTICLE = r"(?:d(?:e[mnrs]|ie|as)|eine?[mnrs]?)"
_ADJECTIVE = r"[a-zäöüß-]{2,}(?:isch|lich|ig|al|iv|är|nd|t|ß|ss|ün|eu|ei|er)e[mnrs]?"
_PROPER_ADJECTIVE = (
    r"(?:[A-ZÄÖÜ]\w+(?:sch|lich|al)e[mnrs]?|(?:Jung|Frei|Vereint)e[nr]?|Schweizer|Zürcher|Berner"
    r"|Basler|Wiener|Berliner)"
)
_PREPOSITION = either("""
    an am auf aus bei beim durch für gegen gegenüber hinter in im ins mit nach neben ohne seit trotz
    über um unter von vom vor wegen zu zum zur zwischen""")
_OFFICE = either("""
    chef vorsitzende präsident sprecher führer sekretär obmann obfrau direktor leiter abgeordnete
    politiker experte expertin vertreter beauftragte minister kanzler premier kommissar senator
    bürgermeister hauptmann hauptfrau gouverneur botschafter anwalt anwältin professor ökonom
    papst bischof""")
TITLE = rf"{_CAPITAL}[\w-]{{0,40}}?(?i:{_OFFICE}(?:in|r)?|{COUNCIL}(?:at|ätin))\b"
_PARTY = "|".join(map(re.escape, sorted(PARTIES, key=len, reverse=True)))

NOUNS = Nouns(
    party=re.compile(
        rf"(?<![\w-])(?:Junge[nr]? )?{_CAPITAL}(?!Die )(?i:{_PARTY})(?:-\w*[Ff]raktion)?(?![\w-])"
    ),
    organization=re.compile(
        rf"(?<![\w-])(?:(?:{_PROPER_ADJECTIVE} ){{0,2}}(?:{_WORD}- und )?{_CAPITAL}"
        rf"(?:[\w-]{{0,40}}?(?i:{BODY}|polizei|{COUNCIL}at|(?<=\w{{5}})srat)(?:e?s)?"
        rf"|[A-ZÄÖÜ][a-z]?[A-ZÄÖÜ]{{1,5}}|Greenpeace|Pro {_WORD}|Verdi|Caritas|Attac)(?![\w-])"
        rf"(?: für {_WORD}(?:(?:, {_WORD})* und {_WORD})?|(?P<tail>(?: {_WORD}){{1,2}}))?"
        rf"|(?:{'|'.join(STATES)})(?![\w-]))"
    ),
    body=re.compile(rf"(?i:{BODY}|{COUNCIL}at)(?:e?s)?\b|^[A-ZÄÖÜ]{{2,6}}$"),
    title=re.compile(rf"(?<![\w-]){TITLE}(?!-)"),
    group=re.compile(
        rf"(?<![\w-]){_CAPITAL}[\w-]{{0,30}}?(?i:"
        + either("""
            kritiker gegner befürworter experten forscher wissenschaftl?er schützer aktivisten
            demonstranten initianten anwohner bürgerlichen? arbeitgeber bauern ärzte kantone länder
            gemeinden kommunen städte mehrheit minderheit unternehmen veranstalter beobachter
            ermittler anwaltschaft autoren zeitung branche industrie""")
        + r")(?:innen|n)?(?![\w-])"
    ),
    anaphor=re.compile("Unternehmen|Konzern|Partei|Organisation|Behörde|Stiftung|Institut"),
    pronoun=re.compile(
        r"\b(?:(?P<he>[Ee]r)|(?P<she>sie|(?<![\w,] )Sie)|(?P<they>man)|(?P<we>[Ww]ir|[Ii]ch))\b"
    ),
    woman=re.compile(r"(?:\bFrau|[A-ZÄÖÜ][\w-]+(?:[rtfd]in|frau)|\b[Dd]ie [\w-]+e),? +$"),
    man=re.compile(r"(?:\bHerrn?|[\w-]*(?i:minister|chef|präsident|sprecher|rat|kanzler|mann)) +$"),
    title_to_name=re.compile(
        rf"(?: (?:de[rs]|vo[nm]|im|für|und) (?:\w+e[nr] )?{_WORD}(?: {_WORD}){{0,2}}){{0,3}}"
        r"(?: \(\w+\))?,?\s+(?:(?:Dr|Prof)\. )*"
    ),
    conjunction=re.compile(
        r"(?: \([^()]{1,40}\))?(?:,\s+|,?\s+(?P<last>und|sowie|oder|als auch|noch)\s+)"
        rf"(?:auch )?(?:von |vom )?(?:{_ARTICLE} )?(?:{_ADJECTIVE} )?"
    ),
    list_opening=re.compile(
        rf"(?:^|: |\b(?i:von|während|auch|sowohl|wie) )(?:(?i:{_ARTICLE}) )?$",
    ),
)


def _verbs(stems: str, forms: str = "") -> str:
    """Return a pattern for the weak verbs with these stems, and for other `forms` as they are."""
    weak = rf"(?:ge)?{either(stems)}(?:e|e?t|e?n|e?ten?)"
    return rf"\b(?:{weak}|{either(forms)})\b" if forms else rf"\b{weak}\b"


def _with(verb: str, particle: str) -> str:
    return rf"\b(?:{verb})\b(?=.*\b(?:{particle})\b)"


_SAYING = _verbs(
    """
    sag erklär beton mein äußer äusser erläuter bericht behaupt argumentier warn mahn ergänz
    bekräftig bestätig versicher beklag bemängel monier klag glaub befürcht fürcht erwart hoff
    bezeichn begründ antwort entgegn erwider konter dementier kommentier meld verkünd droh bedauer
    zweifel bezweifel urteil resümier folger rechn schätz appellier verteidig lob rüg twitter
    verurteil konstatier relativier erinner vermut frag""",
    """
    schreibt schreiben schrieb schrieben findet finden fand nennt nannte sieht sehen sah verweist
    verwies unterstreicht unterstrich verspricht versprach bestreitet bestritt spricht sprach
    widerspricht widersprach mitteilten? mitteilt mitgeteilt angekündigt ankündigte bekanntgab
    überzeugt""",
)
_SAYING_APART = [
    _with("teilt(?:en?)?|teilen", "mit"),
    _with("kündig(?:t|en|ten?)", "an"),
    _with("füg(?:t|ten?)", "hinzu|an"),
    _with("w[ia]rft?|werfen|warfen", "vor"),
    _with("weist|weisen|wies|wiesen", "hin|zurück"),
    _with("räumt(?:en?)?|wendet|wandte", "ein"),
    _with("gibt|geben|gab|gaben", "bekannt|an|bedenken"),
    _with("stellt(?:en?)?|hält|hielt", "fest|klar|entgegen|für"),
    _with("führt(?:en?)?|geht|gehen", "aus"),
    _with("macht(?:en?)?", "deutlich|klar|geltend"),
    _with("ist|sind", "der (?:Meinung|Ansicht|Auffassung)"),
    _with("ruft|rufen|rief|riefen", "auf"),
]
_SUPPORTING = [
    _verbs(
        "forder verlang unterstütz befürwort begrüß begrüss plädier beantrag poch dräng billig",
        """
        will wollen wollten? möchten? wirbt werben warb beschließt beschliesst beschloss beschlossen
        empfiehlt empfehlen zustimm(?:t|en|ten?) zugestimmt vorschl(?:ägt|agen) vorgeschlagen""",
    ),
    _with("stimm(?:e|t|en|ten?)", r"zu(?=\W*$)"),
    _with("schlage|schlägt|schlagen|schlug|schlugen", r"vor(?=\W*$)"),
    _with("sag(?:e|t|en|ten?)", "[Jj]a"),
]
_OPPOSING = [
    _verbs(
        "ablehn abgelehn kritisier bekämpf widersetz protestier opponier blockier wehr sträub",
        "verwirft verwerfen verwarf verwarfen verworfen",
    ),
    _with("lehn(?:e|t|en|ten?)", "ab"),
    _with("warn(?:e|t|en|ten?)", "vor|davor"),
    _with("sag(?:e|t|en|ten?)", "[Nn]ein"),
    _with("will|wollen", "verhindern|stoppen|kippen"),
    _with("hält|halten", "nichts|wenig|falsch"),
]
_SIDE_OF = r"(?:von|vom|de[rs]|seitens de[rs]|aus de[rn])"
_NOUN_PHRASE = (
    rf"(?:{_ARTICLE}\s+)?(?:(?:{_WORD}er\s+)?{_ADJECTIVE}\s+){{0,2}}(?:{_WORD}\s+){{0,2}}"
)

GRAMMAR = Grammar(
    boundary=re.compile(
        r'[,;:"]|\s[–—-]\s|\b(?i:während|wohingegen|dass|weil|obwohl|nachdem)\b'
        rf"|\b(?:und|aber|doch)(?= (?:{_ARTICLE} )?{ACTOR})"
    ),
    saying=re.compile("|".join([_SAYING, *_SAYING_APART])),
    supporting=re.compile("|".join(_SUPPORTING)),
    opposing=re.compile("|".join(_OPPOSING)),
    siding=re.compile(
        _verbs(
            "stimm votier kämpf setz stell wend demonstrier",
            "bin ist sind war waren spricht sprechen sprach sprachen wandten? tritt treten",
        )
    ),
    pro=re.compile(rf"\b(?i:dafür|für(?! (?:{_ARTICLE} )?{ACTOR}))\b"),
    contra=re.compile(r"\b(?i:dagegen|gegen)\b"),
    negation=re.compile(r"\b(?i:nicht(?! nur)|kein(?:e[mnrs]?|esfalls)?|nie|niemals|weder)\b"),
    denial=re.compile(rf"\W*(?:\w+ )?{ACTOR}+ (?:aber |dagegen |hingegen |jedoch )?nicht\W*"),
    refusal=re.compile(r"(?i:keine?[mnrs]?|nein|nicht|gegen|schluss mit)\b"),
    deed=re.compile(r"\b(?:hat|haben|hatten?|plant|planen|beschloss)\b"),
    obligation=re.compile(
        r"\b(?:m[uü](?:ss|ß)(?:e|en|ten?)?|soll(?:e|en|ten?)?|darf|dürfen?|braucht|gehört)\b"
    ),
    before_source=re.compile(
        r"(?:\b(?i:laut|gemäss|gemäß)|(?:^|(?<=[,\"–] ))so"
        r"|\b(?i:nach|aus) (?:de[nr] |dem )?(?:Ansicht|Meinung|Auffassung|Angaben|Aussagen?|Worten"
        r"|Einschätzung|Willen|Sicht|Schätzung(?:en)?|Informationen)(?: von| vom)?"
        r"|\b(?:hei(?:ß|ss)t|hie(?:ß|ss)) es"
        r"(?: \w+){0,2}? (?:von|vom|bei|beim|aus|im|seitens)"
        r"|^Für(?=[^,]{3,80} (?:ist|steht) (?:\w+ )?(?:klar|fest))"
        rf"|(?P<contra>\b(?i:gegen|trotz) (?:de[nrs] |die )?(?:Stimmen|Widerstands?|Willen)"
        rf" {_SIDE_OF}|\b(?:Widerstand|Kritik|Ablehnung|Widerspruch)(?: \w+){{0,3}}? (?:von|vom))"
        rf"|(?P<pro>\b(?i:mit) den Stimmen {_SIDE_OF}"
        r"|\b(?:Unterstützung|Zustimmung)(?: \w+){0,3}? (?:von|vom))"
        r"|(?P<unlike>\b(?i:anders als|im Gegensatz zu[mr]?)))"
        rf"\s+{_NOUN_PHRASE}$"
    ),
    after_source=re.compile(r" zufolge\b"),
    oblique=re.compile(
        rf"(?:\b(?i:{_PREPOSITION}|de[mns]|eine[mns])|[A-ZÄÖÜ{ACTOR}][\w{ACTOR}-]+ (?:der|einer))"
        rf"\s+{_NOUN_PHRASE}$"
    ),
    owner=re.compile(
        r"(?i:antrag|vorsto(?:ß|ss)|motion|initiative|papier|bericht|studie|entwurf|vorschlag|plan"
        rf"|vertreter\w*|mehrheit|teile|brief|programm) (?:von|vom|de[rs])\s+{_NOUN_PHRASE}$"
    ),
    before_subject=re.compile(
        r"\s*(?:(?:sich|es|das|dies|ihn|auch|aber|etwa|nun|jedoch|dagegen|hingegen|gestern|heute"
        r"|dazu|daher|deshalb|zudem|nur|vor allem|allerdings|indes|bereits|zuletzt|am \w+)\s+){0,3}"
        rf"(?:(?:der|die|das|eine?)\s+)?(?:(?:{_ADJECTIVE}|{_WORD})\s+){{0,3}}"
    ),
    subject_may_follow=True,
    subjunctive=re.compile(
        r"(?<!\b[Ii]ch )\b(?:seien|sei(?! (?:es|denn|Dank)\b)|"
        + either("""
            habe werde solle müsse könne dürfe wolle möge wisse gebe gehe brauche bleibe komme stehe
            liege gelte mache führe lasse sehe halte bringe zeige handle handele drohe fehle bestehe
            bedeute schade koste nütze helfe trage schaffe setze stelle nehme finde gehöre reiche
            treffe sorge diene hänge entspreche gefährde belaste verhindere fördere schütze stärke
            schwäche senke erhöhe wirke lohne tue spreche laufe zahle leide bedürfe scheine
            verstoße verstosse widerspreche profitiere funktioniere verursache ermögliche benötige
            erfordere verdiene vernichte bedrohe entstehe steige sinke wachse biete rechne
            ändere ruhe nutze richte lege gewinne verliere erreiche erhalte betreffe
            beruhe passe verlaufe lägen? gäben? kämen? nähmen? stünden? besäßen ließen?
            bräuchten?""")
        + r")\b(?! ich\b)"
    ),
    conditional=re.compile(r"\b(?:hätten?|würden?|wären?|müssten?|sollten?|könnten?|dürften)\b"),
)

_NOISE = either("""
    Beifall Applaus Heiterkeit Widerspruch Zurufe? Zwischenrufe? Gegenrufe? Lachen Gelächter Unruhe
    Glocke Buhrufe Pfiffe Zustimmung Rufe? Oh-Rufe Bravorufe Abg\\.""")
_INSIDE = r"(?:[^()\[\]]|\([^()]{1,60}\)|\[[^\[\]]{1,60}\]){0,600}+"
_OPINION = either("""
    Gast(?:kommentar|beitrag|kolumne) Kommentar(?:e|_der_anderen)? Meinung(?:en)? Leitartikel
    Kolumne Standpunkt Tribüne Leserbriefe? Debattenbeitrag Essay Meinung_(?:&|und)_Debatte""")

GENRES = Genres(
    note=re.compile(
        rf"[(\[](?:(?:[\w,]+ ){{0,3}}{_NOISE}(?!\w)|{PERSON} \[[^\]\n]{{2,40}}\]:){_INSIDE}[)\]]"
    ),
    interview=re.compile(r"(?i:interview|\bim gespräch\b|gespräch (?:mit|führte)|fragen an\b)"),
    standfirst=re.compile(r"(?i:interview|gespräch)|^(?:[A-ZÄÖÜ(]\S* ){2,}(?:spricht )?über "),
    interviewer=re.compile(
        r"(?:(?i:interview|gespräch|fragen)(?::| von| führten?| stellten?)|^Von| sprach) $"
    ),
    question_heading=re.compile(r"(?i:f|frage)"),
    answer_heading=re.compile(r"(?i:a|antwort)"),
    address=re.compile(
        rf"(?:^|, )(?:Herr|Frau) (?:(?:{TITLE}|Dr\.|Prof\.) )*(?P<name>{PERSON})(?=[,?:])"
    ),
    you=re.compile(r"(?<=[\w,] )(?:Sie|Ihnen|Ihre?[mnrs]?)\b"),
    speech=re.compile(
        r"(?:\w+ )?\w*(?i:rede|ansprache|gru(?:ß|ss)wort|votum|referat|statement|stellungnahme"
        r"|erklärung|mitteilung|positionspapier|brief)\b[^\n.]{0,80}?(?: von| vom| de[rs]|:) "
        r"|Es spricht:? |Redner(?:in)?: "
    ),
    salutation=re.compile(
        r"(?:Liebe|Sehr (?:geehrte|verehrte)|Geschätzte|Werte|Verehrte)r? [A-ZÄÖÜ]|Hohes Haus"
        r"|Meine (?:sehr \w+ )?Damen und Herren|(?:Herr|Frau) \w*[Pp]räsident(?:in)?[!,]"
        r"|Es gilt das gesprochene Wort"
    ),
    opinion=re.compile(rf"(?:Ein )?(?i:{_OPINION})(?=\s*(?:$|[:|/–-]|von |zu[mr]? ))"),
    byline=re.compile(rf"(?:(?:Ein )?(?i:{_OPINION}):? )?(?i:von|autor(?:in)?:|text:) "),
    the_author=re.compile(r"(?:Der|Die) (?:Gast)?(?i:autor|verfasser)(?:in)?\b"),
    reporting=re.compile(r"[,\"“»] (?:sagte?|erklärte?|betonte?|meinte?|so) (?!ich\b|dass\b)"),
    demands=re.compile(
        r"(?i:forderung|vorschläge|ma(?:ß|ss)nahmen|punkte|anliegen|ziele|katalog|programm|sieht.*vor)"
    ),
)
