"""French and English, through the resolver. The people are fictional."""

import re

import pytest

from evenhand.claims.actors.resolver import ActorResolver, Header, Mention
from evenhand.claims.languages.states import is_government
from evenhand.claims.masking import masker
from evenhand.claims.sentences import split_sentences

NAMES = re.compile(r"(?:(?:Anne|Paul) )?(?:Roux|Vidal)")


@pytest.fixture(autouse=True)
def a_tagger_that_never_errs(monkeypatch):
    def tag(texts):
        return [[name.span() for name in NAMES.finditer(text)] for text in texts]

    monkeypatch.setattr(masker, "load_tagger", lambda name: tag)


def actors(language, marked, kind):
    """Whom the words in angle brackets name."""
    span, text = (marked.index("<"), marked.index(">") - 1), re.sub("[<>]", "", marked)
    sentences = split_sentences(text)
    number = max(n for n, (start, _) in enumerate(sentences) if start <= span[0])
    return ActorResolver(text, sentences, None, [language]).named(number, Mention(span, kind))


def sides(text, **header):
    """Of the last sentence, by the rules alone."""
    sentences = split_sentences(text)
    found = ActorResolver(text, sentences, None, ["fr"], Header(**header))
    signs = {1: "+", -1: "-", None: "?"}
    claimants = found.claimants(len(sentences) - 1)
    return " ".join(signs[each.side] + each.actor.name for each in claimants if each.actor)


@pytest.mark.parametrize(
    ("language", "text", "organization"),
    [
        ("fr", "Il y a là <Anne Roux> (UDC/VD).", "UDC"),
        ("fr", "La députée socialiste <Anne Roux> refuse.", "PS"),
        ("fr", "Le sénateur LR de Paris, <Paul Vidal>, refuse.", "LR"),
        ("fr", "Le secrétaire général de la CGT, <Paul Vidal>, refuse.", "CGT"),
        (
            "fr",
            "Selon <Roux>, présidente de la Ligue contre le bruit, non.",
            "Ligue contre le bruit",
        ),
        ("fr", "Pour <Anne Roux> du syndicat étudiant FAGE, c'est non.", "FAGE"),
        ("fr", "La conseillère fédérale <Anne Roux> refuse.", "Conseil fédéral"),
        ("fr", "Le ministre russe de l’Intérieur, <Paul Vidal>, refuse.", "Gouvernement russe"),
        ("fr", "C'est non, dit <Vidal>, le Premier ministre irakien.", "Gouvernement irakien"),
        ("fr", "Le porte-parole du Kremlin, <Paul Vidal>, refuse.", "Gouvernement russe"),
        ("fr", "La CGT proteste. La ministre du Travail <Roux> refuse.", "Gouvernement français"),
        ("fr", "L'ancien Premier ministre <Paul Vidal> refuse.", None),
        ("fr", "La maire de Talau, <Anne Roux>, refuse.", None),
        ("en", "It is wrong, said <Anne Roux>, D-Nevada.", "Democrats"),
        ("en", "The Greek foreign minister <Paul Vidal> is against it.", "Greece Government"),
        ("en", "It hurts Iran. President of Ukraine <Vidal> said so.", "Ukraine Government"),
        ("en", "It is wrong, said <Vidal>, the Prime Minister of Iraq.", "Iraq Government"),
        ("en", "The GOP is for it, but not Commerce Secretary <Roux>.", "US Government"),
        ("en", "Federal Councillor <Anne Roux> is against it.", "Federal Council"),
        ("en", "The White House spokesman <Paul Vidal> is against it.", "US Government"),
        ("en", "The mayor of Talau, <Anne Roux>, is against it.", None),
        ("en", "It was <Anne Roux> of Nigeria and Paul Vidal of Benin.", None),
    ],
)
def test_whom_a_person_speaks_for(language, text, organization):
    (actor,) = actors(language, text, "person")
    assert actor.organization == organization


@pytest.mark.parametrize(
    ("language", "text", "names"),
    [
        ("fr", "<Le Conseil fédéral> refuse.", ["Conseil fédéral"]),
        ("fr", "Mais <Moscou> le refuse.", ["Gouvernement russe"]),
        ("fr", "Les <autorités turques> refusent.", ["Gouvernement turc"]),
        (
            "fr",
            "Le <ministère belge de l’Intérieur> refuse.",
            ["Ministère de l'Intérieur (Belgique)"],
        ),
        (
            "fr",
            "La Commission européenne a siégé. La <commission> refuse.",
            ["Commission européenne"],
        ),
        (
            "fr",
            "L'Office fédéral de la santé publique (OFSP) a siégé. L'<OFSP> refuse.",
            ["Office fédéral de la santé publique"],
        ),
        ("fr", "<La CGT et la CFDT> refusent.", ["CGT", "CFDT"]),
        ("fr", "Le <Front national> refuse.", ["FN"]),
        ("en", "The <parliament of Portugal> is against it.", ["Portugal Parliament"]),
        ("en", "The Democrats lost, and the <Senate> is against it.", ["US Senate"]),
        ("en", "<Finland and Estonia> are for it.", ["Finland Government", "Estonia Government"]),
        (
            "en",
            "The <Tax Oversight and Reform Committee> is.",
            ["Tax Oversight and Reform Committee"],
        ),
        (
            "en",
            "The Office of Trade, Energy and Roads (TER) met. The <TER> is against it.",
            ["Office of Trade, Energy and Roads"],
        ),
    ],
)
def test_the_names_of_organisations(language, text, names):
    assert [each.name for each in actors(language, text, "organization")] == names


def test_a_french_title_stands_for_its_holder():
    text = "La ministre de la Santé, Anne Roux, a reçu Paul Vidal. La <ministre> refuse."
    assert [each.name for each in actors("fr", text, "person")] == ["Anne Roux"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "« Il faut baisser les impôts », a déclaré le président de la CGT, Paul Vidal.",
            "?Paul Vidal",
        ),
        ("Anne Roux a reçu M. Vidal. « Il faut agir très vite », a-t-elle ajouté.", "?Anne Roux"),
        ("Mme Roux dit : « La taxe est injuste. Le gouvernement veut la garder. »", "?Roux"),
        ("Selon le Conseil fédéral, la taxe est utile.", "?Conseil fédéral"),
        ("Le Conseil fédéral a siégé. Il rejette la taxe.", "?Conseil fédéral"),
        ("Paul Vidal a, dès lundi, réclamé une taxe.", "+Paul Vidal"),
        ("La CGT ne soutient pas la réforme.", "-CGT"),
        ("Le PS et le PCF sont favorables à la taxe, tandis que le FN s'y oppose.", "+PS +PCF -FN"),
        ("La taxe est critiquée par la CFDT.", "-CFDT"),
        ("La CGT demande :\n- une hausse des salaires\n- pas de travail le dimanche", "-CGT"),
        ("Paul Vidal est né à Lyon. Il faut deux heures pour y aller.", ""),
        ("La demande de la CGT date de mars.", ""),
    ],
)
def test_who_speaks_in_french_and_on_which_side(text, expected):
    assert sides(text) == expected


@pytest.mark.parametrize("heading", ["Mme {}. ", "{} : "])
def test_who_holds_the_floor_in_a_french_record(heading):
    turns = [heading.format(name) + "Il faut agir.\n" for name in ["Paul Vidal", "Anne Roux"] * 2]
    assert sides("".join(turns)) == "?Anne Roux"


def test_a_french_speech_and_an_opinion_piece():
    speech = "Discours de Paul Vidal\n\nMesdames et Messieurs,\n\nIl faut baisser les impôts."
    assert sides(speech) == "?Paul Vidal"
    assert sides("Il faut agir.", section="Tribune", author="Anne Roux") == "?Anne Roux"


def test_every_languages_governments_are_known_as_such():
    assert all(map(is_government, ["Gouvernement russe", "Conseil fédéral", "UK Government"]))
    assert not is_government("Conseil national")
