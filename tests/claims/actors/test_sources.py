"""Lists of actors, two camps in one sentence, and lists of demands. All people are fictional."""

from itertools import product

import pytest

from tests.claims.actors.reading import names, sides

pytestmark = pytest.mark.usefixtures("a_tagger_that_never_errs")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CDU und FDP befürworten die Maut, während SPD, Grüne und Linke sie ablehnen.",
         "+CDU +FDP -SPD -Grüne -Linke"),
        ("Während die SVP die Abgabe bekämpft, begrüssen SP und Grüne sie.", "-SVP +SP +Grüne"),
        ("Die ÖVP ist für die Maut, die SPÖ dagegen.", "+ÖVP -SPÖ"),
        ("Die ÖVP ist dafür und die SPÖ dagegen.", "+ÖVP -SPÖ"),
        ("Dagegen ist die FDP, SPD und Grüne sind dafür.", "-FDP +SPD +Grüne"),
        ("Für die Maut stimmten CDU und AfD, dagegen die Grünen und die Linke.",
         "+CDU +AfD -Grüne -Linke"),
        ("Die SPD unterstützt den Plan der Regierung, AfD und FDP lehnen ihn ab.",
         "+SPD -AfD -FDP"),
        ("Die SPD lehnt die Maut ab; die CSU dagegen fordert sie.", "-SPD +CSU"),
        ("Die SP will die Abgabe, die FDP nicht.", "+SP -FDP"),
        ("Anders als die FDP unterstützt die SP die Abgabe.", "-FDP +SP"),
        ("Gegen die Stimmen von AfD und FDP beschloss der Landtag die Maut.", "-AfD -FDP +Landtag"),
        ("Der Mieterbund fordert einen Deckel, was der Eigentümerverband ablehnt.",
         "+Mieterbund -Eigentümerverband"),
        ("Anna Brandl (SPD) fordert die Maut, Jonas Weidner (CDU) lehnt sie ab.",
         "+Anna Brandl -Jonas Weidner"),
        ("Zustimmung kam von SP und GLP, Kritik von der SVP.", "+SP +GLP -SVP"),
        ("Labour and the Greens support the toll, while the Conservatives oppose it.",
         "+Labour +Greens -Conservatives"),
        ("Democrats voted for the bill and Republicans voted against it.",
         "+Democrats -Republicans"),
        ("The toll is backed by the SNP but opposed by Labour and the Lib Dems.",
         "+SNP -Labour -Liberal Democrats"),
        ("The Talau Tenants Association wants a cap, but the Landlords Federation does not.",
         "+Talau Tenants Association -Landlords Federation"),
    ],
)  # fmt: skip
def test_each_camp_has_its_own_side(text, expected):
    assert sides(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ein Vorstoss von FDP, Mitte und Grünliberalen verlangt mehr Züge.",
         "FDP|Mitte|Grünliberale"),
        ("Deshalb fordern SPÖ, Neos sowie die Grünen Nachtbusse.", "SPÖ|Neos|Grüne"),
        ("Klimaweg, WWF und Pro Natura lehnen die Strasse ab.", "Klimaweg|WWF|Pro Natura"),
        ("Sowohl die CDU als auch die SPD wollen die Maut.", "CDU|SPD"),
        ("Anna Brandl (SP) und Kurt Lenz (FDP) fordern die Maut.", "Anna Brandl|Kurt Lenz"),
        ("Die Industrie- und Handelskammer fordert die Maut.", "Industrie- und Handelskammer"),
        ("Der Bund für Wald und Wasser fordert die Maut.", "Bund für Wald und Wasser"),
        ("Bündnis 90/Die Grünen fordert die Maut.", "Grüne"),
        ("Labour, the SNP and the Greens have called for a toll.", "Labour|SNP|Greens"),
    ],
)  # fmt: skip
def test_a_list_is_as_many_actors_and_a_name_is_one(text, expected):
    assert names(text) == expected.split("|")


def test_sides_that_someone_reports_are_no_camps():
    text = "Die SPD wolle die Maut, die FDP lehne sie ab, sagte Anna Brandl."
    assert names(text) == ["Anna Brandl"]


@pytest.mark.parametrize(
    ("marks", "gap"),
    [*product(["- - -", "• • •", "– – –", "1. 2. 3.", "a) b) c)"], ["\n", "\n\n"]), ("  ", "\n\n")],
)
def test_the_items_of_a_list_are_those_of_who_introduces_it(marks, gap):
    items = ["Mehr Nachtbusse im ganzen Tal", "Keine neuen Parkhäuser", "Ein Ticket für alle"]
    lines = [f"{mark} {item}".strip() for mark, item in zip(marks.split(" "), items, strict=True)]
    text = gap.join(["Die SPD schweigt. Der Fahrgastverband fordert:", *lines, "Es bleibt offen."])
    found = [sides(text, item) for item in items]
    assert found == ["+Fahrgastverband", "-Fahrgastverband", "+Fahrgastverband"]
    assert names(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Die FDP lehnt ab:\n- eine Maut\n- höhere Steuern", "-FDP"),
        ("Die FDP lehnt die Maut ab und fordert:\n- mehr Strassen\n- tiefere Steuern", "+FDP"),
        ("Zu den Forderungen der Grünen gehören:\n- eine Maut\n- mehr Züge", "+Grüne"),
        ("Das fordern die Parteien:\n- SPD: eine Maut\n- FDP: keine Maut", "-FDP"),
        ("Der Stand der Dinge:\n- Die SPD will die Maut.\n- Die FDP lehnt sie ab.", "-FDP"),
        ("The Tenants Union has three demands:\n* a rent cap\n* no sale of the estate",
         "-Tenants Union"),
    ],
)  # fmt: skip
def test_an_item_takes_its_side_from_the_lead_in(text, expected):
    assert sides(text) == expected
