"""How English says who speaks, and on which side."""

import re

from evenhand.claims.languages.en_organizations import PARTIES
from evenhand.claims.languages.rules import ACTOR, PERSON, Genres, Grammar, Nouns, either

POST = either("""
    chair(?:wo)?man chair leader president director head spokes(?:wo)?man spokesperson secretary
    minister chancellor premier governor mayor senator congress(?:wo)?man representative speaker
    commissioner ambassador chief executive officer official founder manager adviser advisor analyst
    economist professor researcher scientist campaigner coordinator lawyer attorney judge justice
    inspector detective prosecutor author editor ecologist sheriff superintendent
    councill?or candidate nominee member fellow expert general pope mp mep msp ceo whip
    aide envoy lawmaker treasurer strategist organi[sz]er alderman""")
HONORIFIC = r"(?:Mrs?|Ms|Miss|Dr|Prof|Sir|Dame|Lord|Lady|Baroness|Sen|Rep|Gov|Gen|Rev)\b\.?"
BODY = either("""
    party union association federation council committee commission department ministry government
    administration agency authority office institute university college society foundation group
    alliance coalition league campaign network congress senate parliament house court bank board
    company corporation inc ltd organi[sz]ation international watch fund trust club church police
    service news times post press centre center forum movement chamber nations states kingdom
    assembly bureau cabinet opposition conference confederation friends action""")
_WORD = r"(?:(?:[A-Z]\.){1,4}|[A-ZÀ-Þ][\w&-]*(?:['’](?!s\b)\w+)?)"
ORDINARY = either("""
    The A An This That These Those In On At By For With From But And Or If As While When After
    Before However Meanwhile Although Though Yet According Last Earlier Later Yesterday
    (?<!USA_)Today Among Amongst Early Just During Following Once He She
    It They We I You His Her Its Their Our My Both Some Many Most Other Several Unlike Despite There
    What Who Why How No Not Now Then Also Speaking Asked Since Because So Still Instead Under All
    (?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day January February March April June July August
    September October November December""")
_PROPER = rf"(?!{ORDINARY}\b(?!\.[A-Z ]))(?:{HONORIFIC}|{_WORD})"
_PROPER_NAME = rf"(?<![\w'’-]){_PROPER}(?: (?:(?:van|von|de[rl]?|bin|al-?) ?)?{_PROPER}){{0,7}}"
_GROUP = either("""
    critics opponents supporters officials experts scientists researchers activists campaigners
    protesters residents lawmakers ministers leaders analysts economists prosecutors authorities
    environmentalists farmers employers unions groups members organi[sz]ers doctors teachers
    businesses councils landlords tenants witnesses eyewitnesses sources advocates media reports
    firefighters""")
_PARTY = "|".join(re.escape(name) for name in sorted(PARTIES, key=len, reverse=True) if name[3:])

NOUNS = Nouns(
    party=re.compile(rf"(?<![\w-])(?=[A-Z])(?i:{_PARTY})(?![\w-]| [A-Z])"),
    organization=re.compile(
        rf"{_PROPER_NAME}(?: (?:of|for|on|against) (?:the )?{_PROPER}(?: {_PROPER}){{0,3}})?"
        r"|\b(?:government|administration|ministry|department|commission|committee|council|police"
        r"|company|firm|party|union|association|organi[sz]ation|agency|group|court|opposition|charity)\b"
    ),
    body=re.compile(rf"\b(?i:{BODY})\b|^[A-Z]{{2,6}}$"),
    title=re.compile(rf"\b(?:[Pp]rime |[Vv]ice[ -])?(?i:{POST})\b(?! (?i:{BODY}|{POST})\b)"),
    group=re.compile(
        rf"\b(?i:{_GROUP})\b|(?:(?<=\b[Tt]he )|(?<=\b[Hh]is )|(?<=\b[Hh]er )|(?<=\b[Aa] ))"
        r"(?:[a-z-]+ )?(?!who|also|ha[sd]|have)[a-z]{3,}(?= (?:said|says|told)\b)"
    ),
    anaphor=re.compile("company|party|organi[sz]ation|group|agency|charity|firm"),
    pronoun=re.compile(
        r"\b(?:(?P<he>[Hh]e)|(?P<she>[Ss]he)|(?P<they>[Tt]hey|[Ii]t(?= (?:also )?(?:said|says|added"
        r"|wants|called|calls|warned|argue[sd]|opposes|supports|demand)))|(?P<we>[Ww]e|I))\b"
    ),
    woman=re.compile(r"(?:\b(?:Mrs|Ms|Miss|Dame|Lady|Baroness)\.?|woman),? +$"),
    man=re.compile(r"(?:\b(?:Mr|Sir|Lord)\.?|(?<!wo)man),? +$"),
    title_to_name=re.compile(
        rf"(?: (?:of|for|at) (?:the )?{_WORD}(?: {_WORD}){{0,3}}){{0,2}},?\s+(?:{HONORIFIC} )*"
    ),
    conjunction=re.compile(
        r"(?: \([^()]{1,40}\))?(?:,?\s+(?P<last>and|or|nor|as well as)\s+|,\s+)(?:the )?"
    ),
    list_opening=re.compile(r"(?:^|: |\b(?i:by|from|while|both) )(?:(?i:the) )?$"),
)


def _verbs(stems: str, forms: str) -> str:
    # After these words it is a noun, an infinitive or a passive.
    ruled_out = "to [Tt]he a its his her their be been being was were is are".split()
    not_after = "".join(rf"(?<!\b{word} )" for word in ruled_out)
    return rf"\b{not_after}(?:{either(stems)}(?:e?s|e?d)?|{either(forms)})\b"


_SAYING = _verbs(
    """
    add argue claim warn explain announce insist stress note suggest declare believe maintain
    acknowledge concede admit confirm assert contend comment remark respond complain accuse describe
    conclude predict fear promise vow pledge emphasi[sz]e allege tweet ask recall praise defend
    dismiss estimate expect hope agree""",
    """
    says? said tells? told writes wrote thinks? thought stated reported denie[sd] replie[sd]
    continued admitted points?_out pointed_out called calls felt feels""",
)
_FOR = (
    r"\b(?:(?:call|push|press|campaign)ing (?:for|on)|demanding|urging|proposing|seeking)\b|"
    + _verbs(
        "demand want support back urge propose endorse welcome favou?r advocate recommend approve",
        r"(?:call|push|press|campaign)(?:s|es|ed)?_(?:for|on) seeks? sought",
    )
)
_AGAINST = r"\b(?:opposed to|opposing|resisting)\b|" + _verbs(
    "oppose reject resist condemn critici[sz]e denounce veto block",
    r"(?:object(?:s|ed)?)_to (?:rules?|ruled)_out warn(?:s|ed)?_against",
)
_PREPOSITION = either("""
    of to in on at by for with from into about against over under between among than toward towards
    near during""")
_NOUN_PHRASE = rf"(?:(?:the|an?|former|senior|{_WORD}(?:['’]s)?)\s+){{0,5}}"

_MODIFIERS = rf"(?:(?!(?:{_PREPOSITION}|that|and|is|was|has|had)\b)[a-z-]+\s+){{0,2}}"

GRAMMAR = Grammar(
    boundary=re.compile(
        r'[,;:"—]|\s[–-]+\s|\b(?i:while|whereas|that|because|although|though|when)\b'
        rf"|\b(?:and|but|as|after)(?= (?:the )?{ACTOR})"
    ),
    saying=re.compile(_SAYING),
    supporting=re.compile(_FOR),
    opposing=re.compile(_AGAINST),
    siding=re.compile(
        r"\b(?:am|is|are|was|were|vote[sd]?|spoke|c[ao]mes? out|campaign(?:s|ed)?)\b"
        r"(?= (?:\w+ly |not |also )?(?:for|against|in favou?r))"
    ),
    pro=re.compile(r"\b(?:in favou?r|for)\b"),
    contra=re.compile(r"\bagainst\b"),
    negation=re.compile(r"\b(?i:not(?! only)|no|never|neither)\b|n['’]t\b"),
    denial=re.compile(rf"\W*(?:the )?{ACTOR}+ (?:do|does|did|is|are|will)(?: not|n['’]t)\W*"),
    refusal=re.compile(r"(?i:no|not|against)\b"),
    deed=re.compile(r"\b(?:has|have|had|plans?|decided)\b"),
    obligation=re.compile(r"\b(?:must|should|ought|needs? to|ha(?:s|ve) to|cannot)\b"),
    before_source=re.compile(
        r"(?:\b(?i:according to|in the (?:view|words|opinion) of)"
        r"(?: (?:an? )?\w+ (?:\w+ed )?(?:by|from))?"
        r"|(?P<contra>\b(?i:opposition|objections?|criticism|resistance) (?:came )?(?:from|of)"
        r"|\b(?:opposed|rejected|critici[sz]ed|condemned) by)"
        r"|(?P<pro>\b(?i:support|backing) (?:came )?(?:from|of)"
        r"|\b(?:backed|supported|proposed|welcomed|endorsed) by)"
        rf"|(?P<unlike>\b(?i:unlike|in contrast to)))\s+{_NOUN_PHRASE}{_MODIFIERS}$"
    ),
    after_source=None,
    oblique=re.compile(rf"\b(?i:{_PREPOSITION})\s+(?!\w+day ){_NOUN_PHRASE}$"),
    owner=re.compile(rf"\b(?:of|by|from|for)\s+{_NOUN_PHRASE}$"),
    before_subject=re.compile(
        rf"\s*(?:(?:the|an?|one|former|{_WORD}(?:['’]s)?)\s+){{0,6}}{_MODIFIERS}"
    ),
    subject_may_follow=False,
    subjunctive=None,
    conditional=re.compile(r"\b(?:would|should)\b"),
)

_NOISE = either("""
    applause laughter cheers cheering interruption interjections? boos booing hear,_hear crosstalk
    hon\\._members""")
_OPINION = either("""
    opinion op-ed comment commentary editorial column viewpoint letters? comment_is_free
    guest_(?:column|essay|comment|commentary|opinion)""")

GENRES = Genres(
    note=re.compile(rf"[(\[](?:\w+ ){{0,3}}(?i:{_NOISE})(?!\w)[^()\[\]]{{0,200}}[)\]]"),
    interview=re.compile(r"(?i:interview|in conversation|\b(?:talks|speaks) to\b|\bQ ?& ?A\b)"),
    standfirst=re.compile(r"(?i:interview|conversation|\btalks\b)|^(?:[A-Z(]\S* ){2,}on "),
    interviewer=re.compile(r"(?:(?i:interview(?:ed)?(?::| by)|(?:talks|speaks) to)|^By) $"),
    question_heading=re.compile(r"(?i:q|question)"),
    answer_heading=re.compile(r"(?i:a|answer)"),
    address=re.compile(
        rf"(?:^|, )(?:(?:{HONORIFIC}|(?=[A-Z])(?i:{POST})) )+(?P<name>{PERSON})(?=[,?:])"
    ),
    you=re.compile(r"\b(?i:your?)\b"),
    speech=re.compile(
        r"(?:\w+ ){0,2}(?i:speech|remarks|address|statement|testimony|press release|letter)\b"
        r"[^\n.]{0,80}?(?: by| from| of|:) |Speaker: "
    ),
    salutation=re.compile(
        r"Ladies and [Gg]entlemen|Dear (?i:friends|colleagues|delegates|members)|Friends[,!]"
        r"|(?:Mr\.?|Madam) (?:Deputy )?(?:Speaker|President|Chair\w*)[,!]|My fellow \w+"
        r"|Check against delivery"
    ),
    opinion=re.compile(rf"(?i:{_OPINION})(?=\s*(?:$|[:|/–-]|by ))"),
    byline=re.compile(rf"(?:(?i:{_OPINION}):? )?(?i:by|author:) "),
    the_author=re.compile(r"The (?:author|writer)\b"),
    reporting=re.compile(r"(?<!\bI )(?<!\bhave )\b(?:said|says|told)\b"),
    demands=re.compile(r"(?i:demands|proposals|measures|priorities|recommendations|\bplan\b)"),
)
