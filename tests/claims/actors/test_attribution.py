"""Who speaks in a report, with no help from the actor head. All people here are fictional."""

import pytest

from tests.claims.actors.reading import claimants, names

pytestmark = pytest.mark.usefixtures("a_tagger_that_never_errs")

BOTH = "Ministerin Anna Brandl traf den Verbandschef Jonas Weidner. "
SAID = "Die Maut sei falsch, sagte Anna Brandl. "
TALKS = "Ms Anna Brandl met Mr Jonas Weidner in the town hall. "


@pytest.mark.parametrize(
    "text",
    [
        "Die Maut schade der SPD, sagte Anna Brandl.",
        "Die Maut schade dem Land, so die grüne Nationalrätin Anna Brandl.",
        "Laut Anna Brandl schadet die Maut der SPD.",
        "Anna Brandl zufolge schadet die Maut.",
        "Gegenüber der SPD betonte die Chefin des Städtetags, Anna Brandl, den Nutzen der Maut.",
        "Anna Brandl, die den Städtetag führt, warnt die Regierung.",
        BOTH + "Die Maut sei falsch, sagte sie.",
        SAID + "Der Bundesrat müsse umdenken. Er habe nichts gelernt. Die Preise würden steigen.",
        SAID + "«Die SPD will zu viel. Das ist teuer. Es trifft die Armen.»",
        'Anna Brandl sagte: "Die Maut ist falsch. Jonas Weidner sagt das auch. Sie ist zu teuer."',
        "The toll would hurt the town, Anna Brandl said on Monday.",
        "According to Anna Brandl, the toll is bad for Labour.",
        '"The toll is wrong," said Anna Brandl, director of the Transport Institute.',
        "Anna Brandl, who chairs the committee, told the Talau Times that the toll is wrong.",
        "On Monday Transport Minister Anna Brandl called for a toll on the bridge.",
        TALKS + "She said that the toll was too high.",
        '"The toll is wrong," Anna Brandl said. "It hurts the poor.\n\n"And it is of no use."',
    ],
)
def test_the_speaker_is_found(text):
    assert names(text) == ["Anna Brandl"]


@pytest.mark.parametrize(
    "text",
    [
        BOTH + "Die Maut sei falsch, sagte er.",
        SAID + "Jonas Weidner widerspricht. Die Maut sei nötig.",
        TALKS + "He wants the toll to be lower.",
    ],
)
def test_the_word_passes_to_another(text):
    assert names(text) == ["Jonas Weidner"]


def test_a_quotation_is_of_the_one_named_at_its_end():
    text = SAID + "„Das ist teuer. Aber es lohnt sich“, entgegnete Jonas Weidner."
    assert names(text, "teuer") == ["Jonas Weidner"]


@pytest.mark.parametrize(
    "text",
    [
        SAID + "Der Landtag berät am Montag.",
        "Die Regierung muss nun sagen, was kommt.",
        'Der Landtag tagt.\n\n"',
        '"The toll is wrong," Anna Brandl said. The bridge was opened by the Council in May.',
    ],
)
def test_a_reporters_own_words_are_nobodys(text):
    assert [each.actor for each in claimants(text)] == [None]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Die Maut komme, sagte ein Sprecher des Städtetags.", "Städtetag"),
        ("Die Maut komme, sagte eine SPD-Sprecherin.", "SPD"),
        ("Der Bundesrat will die Maut.", "Bundesrat"),
        ("The toll is fair, a spokesman for the Transport Institute said.", "Transport Institute"),
        ("The Talau Teachers Union met in May. The union says it is time.", "Talau Teachers Union"),
        ("Greenpeace wants an end to the subsidy.", "Greenpeace"),
    ],
)
def test_an_organization_that_speaks_is_its_own(text, name):
    (actor,) = (each.actor for each in claimants(text))
    assert (actor.name, actor.kind, actor.organization) == (name, "organization", name)
