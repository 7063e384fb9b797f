"""From a mention to a name. All people here are fictional. [Brackets] mark the mention."""

import pytest

from evenhand.claims.actors.resolver import ActorResolver, Mention
from evenhand.claims.sentences import split_sentences

pytestmark = pytest.mark.usefixtures("a_tagger_that_never_errs")


def claimants(marked, kind=None, language="de"):
    """Of the sentence that holds the mention, or of the last one."""
    text = marked.replace("[", "").replace("]", "")
    sentences = split_sentences(text)
    mentions = [Mention((marked.index("["), marked.index("]") - 1), kind)] if kind else []
    cast = ActorResolver(text, sentences, "any", [language])
    if mentions and "\n" not in marked[: marked.index("[")]:
        return cast.actors(mentions)
    return [each.actor for each in cast.claimants(len(sentences) - 1, mentions) if each.actor]


@pytest.mark.parametrize(
    ("text", "organization"),
    [
        ("Anna Brandl kam spät. [Brandl] will Busse.", None),
        ("Anna Brandl (SPD) kam spät. [Brandls] Plan sieht Busse vor.", "SPD"),
        ("Kanzlerin Anna Brandl traf Jonas Weidner. Die [Kanzlerin] will Busse.", "Regierung"),
        ("ÖVP-Chefin Anna Brandl kam spät. Die [ÖVP-Politikerin] will Busse.", "ÖVP"),
        ("[Brandl] will Busse. Das sagte Anna Brandl, Präsidentin des Städtetags.", "Städtetag"),
        ("Jonas Weidner (CDU) widersprach [Anna\nBrandl].", None),
    ],
)
def test_a_short_form_gets_the_full_name_and_the_stated_organization(text, organization):
    (actor,) = claimants(text, "person")
    assert (actor.name, actor.kind, actor.organization) == ("Anna Brandl", "person", organization)


@pytest.mark.parametrize("models_language", ["de", "en"])
@pytest.mark.parametrize(
    ("text", "organization"),
    [
        ("Israel minister [Anna Brandl] wants the buses to be free.", "Israel Government"),
        ("Japan Premier [Anna Brandl] wants the buses to be free.", "Japan Government"),
        ("The buses should be free, said [Anna Brandl], leader of the Green Party.", "Green Party"),
        ("Israels Ministerin [Anna Brandl] will, dass die Busse fahren.", "Regierung Israel"),
    ],
)
def test_each_article_gets_the_rules_of_its_own_language(text, organization, models_language):
    (actor,) = claimants(text, "person", models_language)
    assert (actor.name, actor.organization) == ("Anna Brandl", organization)


def test_a_persons_own_organization_is_no_second_actor():
    text = "Anna Brandl vom Mieterverein und die SPD wollen Busse."
    spans = {(0, 11): "person", (16, 28): "organization", (37, 40): "organization"}
    cast = ActorResolver(text, [(0, len(text))], "any")
    found = cast.actors([Mention(*each) for each in spans.items()])
    assert [actor.name for actor in found] == ["Anna Brandl", "SPD"]


def test_the_points_under_a_headline_keep_their_own_actors():
    text = "Brandl in der Kritik\n- Der [Städtetag] plant eine Klage."
    assert [actor.name for actor in claimants(text, "organization")] == ["Städtetag"]


def test_a_final_s_is_kept_where_it_is_no_genitive():
    assert claimants("[Nikos Tsaris] will Busse.", "person")[0].name == "Nikos Tsaris"


def test_a_new_office_holder_is_not_taken_for_the_last_one_named():
    (actor,) = claimants("Ministerin Anna Brandl schwieg. Ein [Sprecher] will Busse.", "person")
    assert actor.name == "Sprecher"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Das ist der Plan des [Deutschen Städtebundes].", "Deutscher Städtebund"),
        ("Kritik kam von den [Grünen].", "Grüne"),
        ("[Ungarns Regierung] will Zäune.", "Regierung Ungarn"),
        ("[Budapest] will Zäune.", "Regierung Ungarn"),
        ("SPÖ und ÖVP sind einig. Die [Regierung] will Busse.", "Regierung Österreich"),
        ("Im Sudan herrscht Not. Das [Sozialministerium] will helfen.", "Sozialministerium"),
        ("Der Verband der Radler (VdR) tagt. Der [VdR] will Wege.", "Verband der Radler"),
        ("Es sprach Sprecher Peter Brandl (SPD). Die [SPD] will Wege.", "SPD"),
        ("Die Gewerkschaft Vida streikt. Die [Gewerkschaft] will mehr Lohn.", "Vida"),
    ],
)
def test_an_organization_gets_one_name(text, name):
    assert claimants(text, "organization")[0].name == name


INTERVIEW = "BOTE: Was nun?\nBrandl: Wir warten.\nBOTE: Worauf?\nBrandl: "


@pytest.mark.parametrize(
    ("text", "kind", "language", "name", "party"),
    [
        (
            f"Anna Brandl im Gespräch.\n{INTERVIEW}Busse müssen her.",
            None,
            "de",
            "Anna Brandl",
            None,
        ),
        (f"{INTERVIEW}Die [SPD] will Busse.", "organization", "de", "SPD", "SPD"),
        (f"{INTERVIEW}Wir wollen mit der [SPD] Busse.", "organization", "de", "Brandl", None),
        (
            "Präsident Jonas Weidner:\nBitte.\nDr. Anna Brandl (SPD):\nDanke.\n" * 2 + "Busse her!",
            *(None, "de", "Anna Brandl", "SPD"),
        ),
        (
            "Photo of Anna BrandlAnna Brandl Minister  1:46 pm\nWe need buses.",
            *(None, "en", "Anna Brandl", None),
        ),
        ("Photo of Mr Jonas WeidnerMr Jonas Weidner\nBuses!", None, "en", "Jonas Weidner", None),
        ("Mr. Weidner. Welcome.\nMs. Brandl. Thanks. We need buses.", None, "en", "Brandl", None),
    ],
)
def test_in_a_transcript_the_speaker_claims(text, kind, language, name, party):
    (actor,) = claimants(text, kind, language)
    assert (actor.name, actor.organization) == (name, party)


def test_labels_in_an_article_are_no_speakers():
    assert (
        claimants("Foto: Bote\nQuelle: Amt\nBrandl: Genug\nStand: heute\nBusse müssen her.") == []
    )
