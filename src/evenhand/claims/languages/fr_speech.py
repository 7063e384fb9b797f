"""How French says who speaks, and on which side."""

import re

from evenhand.claims.languages.fr_organizations import (
    ADJECTIVE,
    BODY,
    NAME,
    NAMES,
    OF,
    PARTIES,
    PORTFOLIO,
    THE,
    WORD,
)
from evenhand.claims.languages.rules import ACTOR, CAPITAL, PERSON, Genres, Grammar, Nouns, either

_HIS = """
    président directeur député sénateur conseiller chancelier chef patron dirigeant fondateur
    représentant délégué rapporteur ambassadeur gouverneur préfet procureur avocat candidat élu
    chercheur expert coordinateur militant eurodéputé"""
_HER = """
    présidente directrice députée sénatrice conseillère chancelière cheffe patronne dirigeante
    fondatrice représentante déléguée rapporteuse ambassadrice gouverneure préfète procureure
    avocate candidate élue chercheuse experte coordinatrice militante eurodéputée professeure"""
_EITHER = """
    ministre secrétaire porte-parole maire bourgmestre commissaire responsable leader membre
    économiste professeur syndicaliste parlementaire juge pape roi reine pdg garde_des_sceaux"""
_RANK = "(?:vice-|co-?|député-|sénateur-|premi(?:er|ère)[ -])"
POST = rf"(?i:{_RANK}?{either(f'{_HER} {_HIS} {_EITHER}')})(?![\w-])"
HONORIFIC = r"(?:MM?\.|Mmes?\b\.?|Mlle|Me|Mgr|[DP]r\b\.?|Monsieur|Madame|Maître)"
_ARTICLE = rf"(?:{THE}|une? |des |s(?:on|a|es) |leurs? |ce(?:t|tte|s)? )"
_PARTY = "|".join(map(re.escape, sorted(PARTIES, key=len, reverse=True)))
_GROUP = either("""
    opposants partisans détracteurs experts scientifiques chercheurs militants manifestants
    habitants riverains députés sénateurs parlementaires élus ministres dirigeants responsables
    analystes économistes écologistes agriculteurs éleveurs employeurs patronat syndicats
    associations organisations organisateurs médecins enseignants étudiants salariés grévistes
    entreprises cantons communes régions maires avocats enquêteurs témoins sources médias
    signataires auteurs initiants pays états gauche droite""")
_IMPERSONAL = (
    r"(?! (?:ne |n['’])?(?:y |fau|fall|s['’]agi|semble|reste|convient|existe|importe|suffi))"
)
_DESCRIPTION = rf"(?: {ADJECTIVE}| [A-Z]{{2,5}}\b){{0,3}}(?: chargée?)?"

NOUNS = Nouns(
    party=re.compile(rf"(?<![\w-])(?={CAPITAL})(?!Les Verts)(?i:{_PARTY})(?![\w-])"),
    organization=NAMES,
    body=re.compile(rf"\b(?i:{BODY})\b|^[A-Z]{{2,6}}$"),
    title=re.compile(
        rf"(?<![\w-]){POST}(?: (?:générale?|fédérale?|nationale?|d['’][ÉE]tat|de l['’][ÉE]tat)\b)?"
    ),
    group=re.compile(rf"(?<![\w-])(?!États-|Pays-)(?i:{_GROUP})(?![\w-])(?: {ADJECTIVE})?"),
    anaphor=re.compile("(?i:entreprise|société|parti|organisation|groupe|mouvement|ONG)"),
    pronoun=re.compile(
        rf"\b(?:(?P<he>[Ii]l{_IMPERSONAL}|[Cc]e dernier|[Cc]elui-ci)"
        r"|(?P<she>[Ee]lle|[Cc]ette dernière|[Cc]elle-ci|(?<=[Ss]elon )elle)"
        r"|(?P<they>[Ii]ls|[Ee]lles|(?<=[Ss]elon )eux)|(?P<we>[Nn]ous|[Jj]e|[Jj](?=['’])))\b"
    ),
    woman=re.compile(
        rf"(?:\b(?:Mme\.?|Madame|Mlle)|\b(?:(?i:{either(_HER)})|[Ll]a {POST}){_DESCRIPTION}"
        rf"{PORTFOLIO}),? +$"
    ),
    man=re.compile(
        rf"(?:\b(?:M\.|Monsieur)|\b(?:(?i:{either(_HIS)})|[Ll]e {POST}){_DESCRIPTION}"
        rf"{PORTFOLIO}),? +$"
    ),
    title_to_name=re.compile(
        rf"{_DESCRIPTION}(?: {OF}{NAME}|{PORTFOLIO})(?: {ADJECTIVE})?(?: ?\([\w-]+\))?"
        rf" ?,?\s+(?:{HONORIFIC} )?"
    ),
    conjunction=re.compile(
        r"(?: \([^()]{1,40}\))?(?:,?\s+(?P<last>et|ou|ni|ainsi que?)(?:\s+|['’])|,\s+)"
        rf"(?:{THE}|{HONORIFIC} )?"
    ),
    list_opening=re.compile(rf"(?:^|: |\b(?i:par|tandis que|alors que) )(?i:{THE})?$"),
)

_ADVERB = either("""
    (?:lui|elles?|eux)_aussi aussi ainsi alors encore déjà toujours donc même enfin ensuite
    notamment toutefois cependant néanmoins pas jamais plus hier \\w+ment
    (?:lun|mar|mercre|jeu|vendre|same)di dimanche en_outre par_ailleurs de_son_côté pour_sa_part
    quant_à_(?:lui|elle) à_nouveau de_nouveau""")
_AUXILIARY = r"(?:a|ai|ont|avons|avai(?:en)?t|aurai(?:en)?t|s['’](?:est|était)|se sont)"
# After these words it is a noun.
_NO_NOUN = "".join(
    rf"(?<!\b{word})"
    for word in ("[Ll]a ", "[Uu]ne ", "[Ss]a ", "[Cc]ette ", "de ", "[Ll]eur ", "[Ll]['’]", "en ")
)


def _verbs(stems: str, forms: str, participles: str) -> str:
    """Return a pattern for the verbs in -er with these stems, and for others' finite forms.

    A participle counts only after its auxiliary, which may have the subject on it: "a-t-il dit".
    """
    finite = rf"{_NO_NOUN}(?:{either(stems)}(?:e|ent|e?ons|e?ait|e?aient)|{either(forms)})"
    helped = rf"(?:{_AUXILIARY} +|(?<={ACTOR} ))(?:{_ADVERB} ){{0,2}}"
    return rf"\b(?:{helped}(?:{either(stems)}é|{either(participles)})e?s?(?! par\b)|{finite})\b"


_SAYING = _verbs(
    """
    déclar affirm estim expliqu ajout soulign précis indiqu annonc assur jug insist rappel rappell
    not observ confi lanc martel martèl comment répliqu rétorqu déplor regrett accus reproch constat
    consid[éè]r pens esp[éè]r confirm rel[eè]v résum argument avanc alert menac qualifi tweet twitt
    réit[éè]r témoign racont inquiét inquièt indign félicit interrog""",
    """
    di(?:t|sent|sait) écri(?:t|vent) répond(?:ent)? poursui(?:t|vent) conclu(?:t|ent)
    crai(?:nt|gnent) averti(?:t|ssent) prévien(?:t|nent) promet(?:tent)? reconna(?:ît|it|issent)
    admet(?:tent)? croi(?:s|t|ent) réagi(?:t|ssent) dément(?:ent)? fait_(?:valoir|savoir)
    font_(?:valoir|savoir)""",
    """
    dit écrit répondu poursuivi conclu averti prévenu promis reconnu admis réagi démenti
    fait_(?:valoir|savoir|part)""",
)
_SUPPORTING = _verbs(
    """
    demand réclam exig propos souhait décid autoris désir préconis recommand prôn approuv salu plaid
    adopt revendiqu exhort encourag sugg[éè]r""",
    r"""
    veu(?:t|x|lent) voul(?:ons|ait) (?:voudr|aimer)ai(?:en)?t soutien(?:s|t|nent) soutenons
    défend(?:ent)? appell?e(?:nt)?(?=_.*\b(?:à|au)\b) entend(?:ent)?(?=_\w+(?:er|ir|re)\b)""",
    r"soutenu défendu appelé(?=_.*\b(?:à|au)\b)",
)
_OPPOSING = _verbs(
    "rejet rejett refus dénonc condamn critiqu contest oppos fustig protest bloqu désapprouv",
    "combat(?:tent)? exclu(?:t|ent) met(?:tent)?_en_garde",
    "combattu exclu mis_en_garde",
)
_PREPOSITION = either("""
    à au aux de du des en dans sur sous par pour avec sans contre chez vers envers entre devant
    après avant depuis parmi""")
_BEFORE_TITLE = r"(?:ancien(?:ne)?|nouve(?:au|l|lle)|actuel(?:le)?) |ex-"
_NOUN_PHRASE = rf"(?i:{_ARTICLE})?(?:{_BEFORE_TITLE}|(?i:{HONORIFIC}) )?"
_FROM = rf"(?:d[eu] |des |d['’]){_NOUN_PHRASE}"

GRAMMAR = Grammar(
    boundary=re.compile(
        r'[,;:"—]|\s[–-]+\s|\b(?i:que|lorsque|puisque|quand|car)\b|\b(?i:(?:lors|puis)?qu)[\'’]'
        rf"|\b(?:et|mais)(?= (?:{THE})?{ACTOR})"
    ),
    saying=re.compile(_SAYING),
    supporting=re.compile(_SUPPORTING),
    opposing=re.compile(_OPPOSING),
    siding=re.compile(
        r"\b(?:suis|est|sommes|sont|étai(?:en)?t|vot(?:e|ent|é)|prononc(?:e|ent|ée?s?)"
        r"|manifest(?:ent|é)|milit(?:e|ent|é)|lutt(?:e|ent|é))\b"
        rf"(?= (?:{_ADVERB} ){{0,2}}(?:pour|contre|en faveur|(?:dé)?favorable|hostile|opposé))"
    ),
    pro=re.compile(r"\b(?:pour(?! (?:sa|leur) part| \w+(?:er|ir)\b)|en faveur|favorables?)\b"),
    contra=re.compile(r"\b(?:(?<!par )contre|défavorables?|hostiles?|opposée?s?)\b"),
    negation=re.compile(r"\b(?i:pas(?! seulement)|jamais|aucune?|ni|nullement)\b|\bne \w+ plus\b"),
    denial=re.compile(
        rf"\W*(?:mais )?(?:pas {_NOUN_PHRASE}{ACTOR}+|{_NOUN_PHRASE}{ACTOR}+ non)\W*"
    ),
    refusal=re.compile(r"(?i:pas d|non\b|aucune?\b|contre\b|ne pas\b|halte\b)"),
    deed=re.compile(r"\b(?:a|ont|avai(?:en)?t|prévoi(?:en)?t)\b"),
    obligation=re.compile(r"\b(?:doi(?:t|vent)|devr(?:a|ont|ai(?:en)?t)|faut|faudrait)\b"),
    before_source=re.compile(
        rf"(?:(?:\b(?i:selon|d['’]après|à en croire)|^Pour) {_NOUN_PHRASE}"
        rf"|\b(?i:aux yeux|de l['’]avis|aux dires|selon (?:une?|les?) \w+) {_FROM}"
        rf"|(?P<contra>\b(?:opposition|objections?|critiques?|contre l['’]avis) {_FROM}"
        rf"|\b(?:rejeté|critiqué|dénoncé|combattu|contesté|condamné)e?s? par {_NOUN_PHRASE})"
        rf"|(?P<pro>\b(?:soutien|appui|avec les voix) {_FROM}"
        rf"|\b(?:soutenu|proposé|salué|défendu|réclamé|demandé|voulu)e?s? par {_NOUN_PHRASE})"
        rf"|(?P<unlike>\b(?i:contrairement) (?:à|aux?) {_NOUN_PHRASE}))\s*$"
    ),
    after_source=None,
    oblique=re.compile(rf"(?:\b(?i:{_PREPOSITION})\s+|\b[Dd]['’]){_NOUN_PHRASE}\s*$"),
    owner=re.compile(
        r"(?i:motion|amendement|initiative|rapport|étude|projet|proposition|plan|communiqué|lettre"
        rf"|programme|représentants|membres|majorité) {_FROM}$"
    ),
    before_subject=re.compile(
        rf"-(?:t-)?|\s*(?:(?:{_ADVERB}|ce \w+|(?:à|sur|dans) (?:{_ARTICLE})?[\w{ACTOR}]+) ){{0,3}}"
        rf"{_NOUN_PHRASE}\s*"
    ),
    subject_may_follow=False,
    subjunctive=None,
    conditional=re.compile(r"\b\w+rai(?:en)?t\b"),
    aside=re.compile(r"(?:(?<= a)|(?<= ont)|(?<= avait)|(?<=s['’]est)), [^,]{2,50},(?= )"),
)

_NOISE = either("""
    applaudissements rires sourires exclamations protestations murmures huées brouhaha
    interruptions? mêmes_mouvements""")
_OPINION = either("""
    tribune(?:_libre)? opinions? éditorial édito chronique commentaire point_de_vue billet
    carte_blanche libre_opinion courrier_des_lecteurs lettre_ouverte""")

GENRES = Genres(
    note=re.compile(rf"[(\[](?:\w+ ){{0,3}}(?i:{_NOISE})(?!\w)[^()\[\]]{{0,300}}[)\]]"),
    interview=re.compile(
        r"(?i:interview|\bentretien\b|\bentrevue\b|propos recueillis|questions à\b)"
    ),
    standfirst=re.compile(r"(?i:interview|entretien|entrevue|questions à\b|répond à nos)"),
    interviewer=re.compile(r"(?:(?i:recueillis|réalisée?|menée?|interview|entretien) par|^Par) $"),
    question_heading=re.compile(r"(?i:q|question)"),
    answer_heading=re.compile(r"(?i:r|réponse)"),
    address=re.compile(rf"(?:^|, ){HONORIFIC} (?P<name>{PERSON})(?=,|\s?[?:])"),
    you=re.compile(r"\b(?i:vous|votre|vos)\b"),
    speech=re.compile(
        r"(?:\w+ ){0,2}(?i:discours|allocution|déclaration|intervention|communiqué(?: de presse)?"
        rf"|lettre)\b[^\n.]{{0,80}}?(?: (?:de la|du|de|par|:) | d['’])"
        rf"(?:{HONORIFIC} )?(?={CAPITAL}|{POST})"
        r"|Orat(?:eur|rice) ?: "
    ),
    salutation=re.compile(
        r"Mesdames(?:,| et) [Mm]essieurs|(?:Mes c|C)h(?:ers?|ères?) (?i:ami|collègue|compatriote"
        r"|concitoyen|camarade)|(?:Monsieur le|Madame la) (?i:présidente?|ministre)\s?[,!]"
        r"|Seul le prononcé fait foi|La parole prononcée fait foi"
    ),
    opinion=re.compile(rf"(?:Une? )?(?i:{_OPINION})(?=\s*(?:$|[:|/–.-]|par |de {WORD}))"),
    byline=re.compile(
        rf"(?:(?:Une? )?(?i:{_OPINION})(?: de|\s?:? par)|(?i:par|aut(?:eure?|rice)\s?:)) "
    ),
    the_author=re.compile(r"L['’]aut(?:eure?|rice)\b"),
    reporting=re.compile(
        r"[,»\"] (?:a(?:-t-(?:il|elle))? )?(?:(?:déclar|expliqu|affirm|estim|ajout)[eé]|dit)\b"
    ),
    demands=re.compile(
        r"(?i:revendications|demandes|propositions|mesures|priorités|recommandations)"
    ),
)
