"""Interviews, speeches, op-eds and records. All people here are fictional."""

import pytest

from evenhand.claims.actors.floor import Header
from evenhand.claims.schema import Article
from tests.claims.actors.reading import claimants, names, sides

pytestmark = pytest.mark.usefixtures("a_tagger_that_never_errs")

DEMAND = "Die Regierung muss die Maut abschaffen."
OURS = "Der Landtag hat getagt. Wir fordern das Ende der Maut."


def who(text, part=None, **header):
    return [
        (c.actor.name, c.actor.organization) for c in claimants(text, part, **header) if c.actor
    ]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize(
    "opening",
    [
        "Anna Brandl über den Verkehr|Frau Brandl, die FDP will eine Maut. Ist das klug?",
        "Interview: Kurt Lenz|Anna Brandl führt die Stadt.|Die FDP will eine Maut. Ist das klug?",
        "Mit Anna Brandl sprach Kurt Lenz|Was planen Sie?|Viel.|Die FDP will eine Maut. Und Sie?",
        "Anna Brandl im Gespräch|Frage: Was nun?|Antwort: Ja.|Frage: Die FDP will eine Maut. Gut?",
        "Anna Brandl|BOTE: Was nun?|Brandl: Viel.|BOTE: Die FDP will eine Maut. Ist das klug?",
    ],
)
def test_in_an_interview_answers_are_the_guests_and_questions_are_not(opening, gap):
    heading = "Antwort: " if "Frage" in opening else "Brandl: " if "BOTE" in opening else ""
    text = f"{opening}|{heading}Nein. {DEMAND} Warum auch nicht?".replace("|", gap)
    assert names(text, "FDP") == ["FDP"]
    assert names(text, DEMAND) == ["Anna Brandl"]
    assert claimants(text, opening.rpartition(". ")[2]) == []


def test_an_english_interview():
    text = (
        "An interview with Anna Brandl, director of the Transport Institute\n\n"
        "Labour wants a toll. What do you say to that?\n\nIt is wrong. The council must drop it."
    )
    assert names(text, "Labour") == ["Labour"]
    assert who(text) == [("Anna Brandl", "Transport Institute")]


def test_the_line_that_introduces_a_guest_is_no_statement():
    text = "Anna Brandl (SPD) über die Maut.\n\nFrau Brandl, was nun?\n\nDie Maut muss weg."
    assert claimants(text, "über") == []


def test_questions_as_subheadings_make_no_interview():
    text = "Anna Brandl plant eine Maut.\n\nWas kostet das?\n\nViel.\n\nWann kommt sie?\n\nIm Mai."
    assert names(text) == []


@pytest.mark.parametrize(
    ("text", "header"),
    [
        (f"Rede von Anna Brandl, Präsidentin des Städtetags\n\n{OURS}", {}),
        (f"Grusswort der Präsidentin des Städtetags, Anna Brandl\n\n{OURS}", {}),
        (f"Anna Brandl vom Städtetag am 1. Mai\n\nLiebe Gäste! Kurt Lenz irrt. {DEMAND}", {}),
        (OURS, {"title": "Ansprache von Anna Brandl (Städtetag)"}),
        (f"Sehr geehrte Damen und Herren! {DEMAND}", {"author": "Anna Brandl (Städtetag)"}),
        (OURS, {"author": "Anna Brandl, Präsidentin des Städtetags"}),
        (f"Gastbeitrag von Anna Brandl\n\n{DEMAND}\n\nDie Autorin leitet den Städtetag.", {}),
        (f"Meinung\n\n{DEMAND}\n\nAnna Brandl ist Geschäftsführerin beim Städtetag.", {}),
        (f"Von Anna Brandl\n\n{DEMAND}\n\nAnna Brandl ist Chefin des Städtetags.", {}),
        (f"Leserbrief\n\n{DEMAND}\n\nAnna Brandl, Sprecherin des Städtetags", {}),
        (f"{DEMAND}\n\nDie Autorin ist Chefin des Städtetags.",
         {"author": "Von Anna Brandl", "section": "Kommentar"}),
    ],
)  # fmt: skip
def test_a_speech_or_an_op_ed_is_its_authors(text, header):
    assert who(text, "Maut", **header) == [("Anna Brandl", "Städtetag")]


@pytest.mark.parametrize(
    "text",
    [
        "Speech by Anna Brandl, chair of the Tenants Union\n\nThe mayor waits. We want a rent cap.",
        "Opinion\n\nBy Anna Brandl\n\nThe city must pass a rent cap.\n\n"
        "The writer is the director of the Tenants Union.",
    ],
)
def test_in_english_too(text):
    assert who(text, "rent cap") == [("Anna Brandl", "Tenants Union")]


@pytest.mark.parametrize(
    ("author", "organization"),
    [("Anna Brandl (SPD)", "SPD"), ("Dr. Anna Brandl (BÜNDNIS 90/DIE GRÜNEN)", "Grüne")],
)
def test_a_member_of_parliament_as_the_author_holds_the_floor(author, organization):
    assert who(DEMAND, author=author) == [("Anna Brandl", organization)]


@pytest.mark.parametrize(
    ("fields", "organization"),
    [
        ({"speaker": "Anna Brandl", "party": "Talpartei"}, "Talpartei"),
        ({"author": "Anna Brandl", "party": "DIE LINKE"}, "Linke"),
        ({"speaker": "Anna Brandl", "role": "Bundesministerin der Justiz"}, "Bundesregierung"),
    ],
)
def test_so_does_the_speaker_in_a_table_of_speeches(fields, organization):
    header = Header.of(Article(id="a", text=DEMAND, **fields))
    assert who(DEMAND, **vars(header)) == [("Anna Brandl", organization)]


def test_what_an_author_reports_is_anothers():
    text = (
        "Kommentar\n\nVon Anna Brandl\n\nDie FDP will eine Maut. Sie sei gerecht. Das ist falsch."
    )
    assert [names(text, part) for part in ("Maut", "gerecht", "falsch")] == [
        ["FDP"],
        ["FDP"],
        ["Anna Brandl"],
    ]
    both = "Anna Brandl (SPD):\nDie FDP will eine Maut, aber wir lehnen sie ab."
    assert sides(both) == "+FDP -Anna Brandl"


@pytest.mark.parametrize(
    ("text", "header"),
    [
        (f"Von Kurt Lenz\n\nDer Landtag tagt. {DEMAND}", {}),
        (f"Der Landtag tagt. {DEMAND}", {"author": "Kurt Lenz (dpa)"}),
        (f"Rede von Anna Brandl stösst auf Kritik\n\nDer Landtag tagt. {DEMAND}", {}),
        (f"Wir warten, sagte Anna Brandl.\n\nDer Landtag tagt. {DEMAND}", {"author": "Kurt Lenz"}),
    ],
)
def test_a_reporter_claims_nothing(text, header):
    assert names(text, **header) == []


@pytest.mark.parametrize("gap", ["\n", " "])
@pytest.mark.parametrize(
    "note",
    [
        "(Beifall bei der SPD und der LINKEN)",
        "(Lebhafter Beifall bei der CDU/CSU – Zuruf von der AfD: Wir fordern Neuwahlen! Sofort!)",
        "(Kurt Lenz [FDP]: Das lehnen wir ab!)",
        "(Zwischenruf des Abg. Lenz.)",
        "[Applaus]",
    ],
)
def test_a_note_of_applause_is_no_statement(note, gap):
    text = f"Anna Brandl (Talau) (SPD):\nWir wollen Busse.{gap}{note}{gap}{DEMAND}"
    assert claimants(text, note[-6:]) == claimants(text, "Talau") == []
    assert who(text, "Busse") == who(text) == [("Anna Brandl", "SPD")]


def test_a_minister_in_a_record_speaks_for_the_government():
    text = f"Anna Brandl, Bundesministerin für Verkehr:\nDer Bundestag weiß es. {DEMAND}"
    assert who(text) == [("Anna Brandl", "Regierung Deutschland")]
