"""Each archive's layout, in each kind of file that it may be saved in."""

import pytest

from evenhand.claims.formats import markup
from tests.files import docx, pdf, records, rtf

ABOUT = {"date": "2015-03-04", "source": "Tagblatt", "title": "Mehr Busse für alle"}
ABOUT |= {"section": "Inland", "text": "Eins.\n\nZwei."}
LAYOUTS = {
    "Nexis Uni": """Mehr Busse für alle|Tagblatt|Mittwoch 4. März 2015|Rubrik: Inland
        |Länge: 2 Wörter|Body|Eins.|Zwei.|Notes|Gekürzt|Load-Date: May 1, 2016|End of Document""",
    "Nexis": """FOCUS - {n} of 1,234 DOCUMENTS|Tagblatt|March 4, 2015|Mehr Busse für alle
        |SECTION: Inland|Eins.|Zwei.|SUBJECT: BUSES (90%)|PERSON: A BRANDL (50%)|GEOGRAPHIC: EU
        |LOAD-DATE: May 1, 2016""",
    "WISO": """Tagblatt vom 04.03.2015, S. 4|Ressort: Inland|Mehr Busse für alle|Eins.|Zwei.
        |Quelle: Tagblatt vom 04.03.2015, S. 4|Dokumentnummer: {n}|© GBI-Genios""",
    "Factiva": """Inland|Mehr Busse für alle|Von Anna Brandl|1.412 Wörter|4 März 2015|10:15|Tagblatt
        |TAGBL|Deutsch|(c) 2015 Tagblatt|Eins.|Zwei.|Verlag AG
        |Dokument TAGBL00020150304ed410000{n}""",
    "Factiva with field codes": """SE\tInland|HD\tMehr Busse für alle|WC\t2 words|PD\t4 March 2015
        |SN\tTagblatt|LP|Eins.|TD Zwei.|NS gtrans : Transport|PUB Verlag AG
        |AN\tDocument TAGBL00020150304ed410000{n}""",
    "ProQuest": """Document {n} of 2|Mehr Busse für alle|Author: Brandl, Anna
        |Publication info: Tagblatt ; Ulm [Ulm]. 04 Mar 2015: 4.|ProQuest document link
        |Full text: Eins.|Zwei.|Subject: Buses|Publication title: Tagblatt; Ulm|Section: Inland
        |Publication date: Mar 4, 2015|ProQuest document ID: 7{n}|Database: Newsstream""",
    "ProQuest in German": """Mehr Busse für alle|Autor: Brandl, Anna|Volltext: Eins.|Zwei.
        |Thema: Busse|Titel der Publikation: Tagblatt|Bereich: Inland
        |Publikationsdatum: 4. März 2015|ProQuest-Dokument-ID: 7{n}""",
    "Nexis Uni in French": """Mehr Busse für alle|Tagblatt|mercredi 4 mars 2015|Rubrique : Inland
        |Longueur : 2 mots|Corps|Eins.|Lien vers le PDF|Zwei.|Fin du document""",
    "Nexis in French": """Document {n} de 2|Tagblatt|Mercredi 4 Mars 2015|Mehr Busse für alle
        |RUBRIQUE: Inland|LONGUEUR: 2 mots|Eins.|Zwei.|DATE-CHARGEMENT: 5 Mars 2015""",
    "Nexis in Dutch": """{n} van 2 DOCUMENTEN|Tagblatt|4 maart 2015 woensdag
        |Kop: Mehr Busse für alle|SECTIE: Inland|LENGTE: 2 woorden|Eins.|Zwei.|TAAL: DUTCH""",
    "Nexis without counters": """Tagblatt|March 4, 2015|Mehr Busse für alle|SECTION: Inland
        |LENGTH: 2 words|Eins.|Zwei.|LOAD-DATE: May 1, 2016|Copyright 2015 Verlag AG""",
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", ["txt", "rtf", "docx", "pdf"])
def test_an_export_in_any_kind_of_file(saved, layout, kind):
    parts = [part.strip() for n in (1, 2) for part in LAYOUTS[layout].format(n=n).split("|")]
    lines = [line for part in parts for line in (part, "")]
    if kind == "pdf":
        content = pdf("\n".join(parts))
    else:
        content = {"txt": "\r\n".join(lines), "rtf": rtf(*lines), "docx": docx(*parts)}[kind]
    found = records(saved(f"a.{kind}", content))
    assert [{key: article.get(key) for key in ABOUT} for article in found] == [ABOUT, ABOUT]


@pytest.mark.parametrize("name", ["german-ui.html", "nyt_1_1993-01-03.html"])
def test_factivas_text_reads_as_its_page(samples, saved, name):
    path = samples / "imports/factiva_html" / name
    articles = markup.html_tree(markup.html_source(path), path).xpath("//div[@id='hd']/..")
    lines = [" ".join(text.split()) for each in articles for text in markup.paragraphs(each)]
    keys = ("id", "date", "source", "title", "section")
    for ours, theirs in zip(records(saved("a.txt", "\n".join(lines))), records(path), strict=True):
        assert list(map(ours.get, keys)) == list(map(theirs.get, keys))
        # Only the page tells a caption from the text.
        assert " ".join(ours["text"].split()).startswith(" ".join(theirs["text"].split()))


def test_a_numbered_report_is_no_export(saved):
    (article,) = records(saved("a.docx", docx("Vorwort", "Document 1 of 3", "Eins.")))
    assert article["text"].startswith("Vorwort")


def test_an_export_that_is_not_taken_apart_is_doubted(saved, caplog):
    records(saved("a.txt", "HD\tMehr Busse\nAN\tDocument TAGBL00020150304ed4100001\n"))
    assert "looks like an article from an archive" in caplog.text
