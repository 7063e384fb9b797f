"""The organisation that an article gives a person. All people here are fictional."""

import pytest

from tests.claims.actors.reading import claimants

pytestmark = pytest.mark.usefixtures("a_tagger_that_never_errs")

GERMAN = """
    X (fdp., Zürich) = FDP; X (sp.) = SP; X (Bern, svp.) = SVP; X (SP/BE) = SP; X (ZH/GLP) = GLP
    X (Mitte, Luzern) = Mitte; X (45, SPD) = SPD; X (DIE LINKE) = Linke; X (CDU/CSU) = CDU/CSU
    X (Talpartei) = Talpartei; X (Zürich) = ; X (BE) = ; X (parteilos) = ; X (52) =
    Die Zürcher FDP-Nationalrätin X = FDP; Grünen-Chefin X = Grüne; Die Grüne X = Grüne
    Die freisinnige Ständerätin X = FDP; SVP-Nationalrätin und Bäuerin X = SVP
    X von der ÖVP = ÖVP; X vom Mieterverband = Mieterverband; X von Greenpeace = Greenpeace
    X, Nationalrätin der Grünliberalen, = Grünliberale; X, Zürcher SP-Ständerätin, = SP
    X, Sprecherin des Deutschen Städtetags, = Deutscher Städtetag
    X, Leiterin Klima und Energie beim WWF Schweiz, = WWF Schweiz
    X, Professorin an der Universität Talau, = Universität Talau
    X, Vizedirektorin des Bundesamts für Umwelt, = Bundesamt für Umwelt
    Die Präsidentin des Gewerbeverbands, X, = Gewerbeverband
    Gewerbeverbandspräsidentin X = Gewerbeverband; Economiesuisse-Direktorin X = Economiesuisse
    Greenpeace-Expertin X = Greenpeace; Energie-Expertin X = ; Nationalrätin X =
    Bundesrätin X = Bundesrat; Bundesrätin X (cvp.) = CVP; Alt-Bundesrätin X =
    Im Ständerat ging es um Franken. Umweltministerin X = Bundesrat
    SPÖ und ÖVP streiten. Umweltministerin X = Regierung Österreich
    Bayerns Innenministerin X = Landesregierung Bayern; EU-Kommissarin X = EU-Kommission
    X (VP) = ÖVP; Die Linkspolitikerin X = Linke; Ratspräsidentin X = Europäischer Rat
    Die ÖVP-Sprecherin im Europäischen Parlament, X, = ÖVP
    X vom Münchner ifo-Institut = ifo-Institut
    Die UN-Hochkommissarin für Menschenrechte, X, = UN; Die EU-Außenbeauftragte X = EU-Kommission
    Die frühere Ministerin X = ; Die ehemalige Präsidentin des Städtetags, X, =
"""
ENGLISH = """
    Senator X (D-Calif.) = Democrats; Labour MP X = Labour; X of the Talau Trust = Talau Trust
    X, head of policy at the Transport Institute, = Transport Institute
    Greenpeace spokeswoman X = Greenpeace; X, a Republican, = Republicans
    The director of the Talau Trust, X, = Talau Trust; Senator X of Ohio =
    Canadian Environment Minister X = Canada Government; Former Prime Minister X =
"""


def cases(table, rest):
    rows = (row.split("=") for line in table.strip().splitlines() for row in line.split(";"))
    return [(f"{words.strip()} {rest}", name.strip() or None) for words, name in rows]


@pytest.mark.parametrize(
    ("text", "organization"),
    [
        *cases(GERMAN, "fordert, dass die Maut nicht kommt."),
        *cases(ENGLISH, "said that the toll is too high."),
        ("Deshalb fordert X vom Bundesrat mehr Geld.", None),
        ("In Talau tagte der Mieterverband. Direktorin X fordert mehr Geld.", "Mieterverband"),
        (
            "Der Mieterverband tagte vor dem Parlament. Seine Präsidentin X will mehr.",
            "Mieterverband",
        ),
        ("Die Grünen waren beim Mieterverband. Verkehrssprecherin X fordert Busse.", "Grüne"),
        ("Dort waren der Mieterverband und der Bauernbund. Direktorin X fordert Busse.", None),
        ("In Talau tagte der Mieterverband. Präsidentin X fordert mehr Geld.", None),
        (
            "The Talau Trust met on the day. Its director, X, said that it is too high.",
            "Talau Trust",
        ),
    ],
)
def test_a_person_gets_the_organization_that_the_article_gives(text, organization):
    (actor,) = (each.actor for each in claimants(text.replace("X", "Anna Brandl")))
    assert (actor.name, actor.organization) == ("Anna Brandl", organization)
