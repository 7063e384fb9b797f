"""What varies between the exports of one archive. All names and texts are fiction."""

import json

import pytest

from evenhand import claims
from evenhand.claims.formats.wrapping import reflowed
from tests.files import docx, pdf, records, rtf

RULE = "_" * 60


def fields(path, *keys):
    return [tuple(map(article.get, keys)) for article in records(path)]


def uni(*head, text=("Eins.",)):
    return [*head, "Copyright 2019 Seeverlag", "Length: 9 words", "Body", *text, "End of Document"]


@pytest.mark.parametrize(
    ("line", "date", "precision"),
    [
        ("jeudi 1er août 2019 18:02 GMT", "2019-08-01", None),
        ("3 maart 2019 zondag", "2019-03-03", None),
        ("3 de marzo de 2019", "2019-03-03", None),
        ("3 maggio 2019 venerdì", "2019-05-03", None),
        ("März/April 2019", "2019-03-01", "month"),
    ],
)
def test_nexis_dates(saved, line, date, precision):
    path = saved("a.docx", docx(*uni("Fähre", "Seeblatt", line)))
    assert fields(path, "title", "date", "date_precision") == [("Fähre", date, precision)]


def test_nexis_with_a_cover_two_sources_links_and_a_highlight(saved):
    cover = [
        "Job Number: 1",
        "Documents (1)",
        "1. Fähre",
        "Client/Matter: -None-",
        "News",
        "-None-",
    ]
    text = ["Eins.\nLink zur Grafik", "Link zum PDF Link zum PDF", "Link zum Hafen fehlt."]
    parts = uni("Fähre", "Netzdienst", "Seeblatt", "May 3, 2019", text=text)
    parts.insert(6, "Byline: Eva Orth\nHighlight: Sie fährt.")
    assert fields(
        saved("a.docx", docx(*cover, *parts)), "title", "author", "highlight", "text"
    ) == [("Fähre", "Eva Orth", "Sie fährt.", "Eins.\n\nLink zum Hafen fehlt.")]


def test_nexis_as_pdf_with_a_wrapped_headline_and_a_running_head(saved):
    first = """Page 1 of 2\n#Ferry fares\n#to rise\nLake Post\nMay 3, 2019 Friday\nLength: 9 words
Body\nThe harbour board wants fares to rise under a long-\nterm plan that was agreed by the"""
    second = "Ferry fares to rise Page 2 of 2\ncouncil last week.\nEnd of Document"
    text = "The harbour board wants fares to rise under a long-term plan that was agreed by the"
    assert fields(saved("a.pdf", pdf(first, second)), "title", "source", "text") == [
        ("Ferry fares to rise", "Lake Post", f"{text} council last week.")
    ]


def test_wiso_as_pdf_with_a_table_of_contents(saved):
    cited = "Seeblatt vom 03.05.2019, S. 2"
    pages = [
        f"Inhaltsverzeichnis\n1. Fähre\n{cited}",
        f"Dokumente\n{cited} / Region\nFähre\nDer Hafenrat will die Preise für\n© GBI-Genios",
        f"Dokumente\nalle erhöhen.\nQuelle: {cited}\nDokumentnummer: 5\nSeite 3 von 3",
    ]
    assert fields(saved("a.pdf", pdf(*pages)), "title", "date", "text") == [
        ("Fähre", "2019-05-03", "Der Hafenrat will die Preise für alle erhöhen.")
    ]


def test_a_publishers_pages_belong_together_by_their_number(saved, caplog):
    def page(text, number):
        return f"Seeblatt REGION Freitag, 3. Mai 2019\n{text}\nAlle Rechte vorbehalten\nB{number}"

    first = page("Der Hafenrat will die Prei-\n#Fähre\nVon Eva Orth", 7000001)
    pages = first, page("se erhöhen.", 7000001), page("Steg\nEr bleibt.", 7000002)
    found = fields(saved("a.pdf", pdf(*pages)), "id", "source", "title", "author", "text")
    assert found == [
        ("B7000001", "Seeblatt", "Fähre", "Eva Orth", "Der Hafenrat will die Preise erhöhen."),
        ("B7000002", "Seeblatt", "Steg", None, "Er bleibt."),
    ]
    assert not caplog.text


def test_a_publishers_pages_without_numbers_are_parted_with_a_doubt(saved, caplog):
    pages = (f"Seeblatt, 0{n}.05.2019, Nr. 9, S. 2\nKopf\nEins.\n© Seeverlag" for n in (3, 4))
    assert fields(saved("a.pdf", pdf(*pages)), "date") == [("2019-05-03",), ("2019-05-04",)]
    assert "Check their number" in caplog.text


def test_a_newsletter_is_one_document(saved, caplog):
    page = "Hafenbrief, 3. Mai 2019\nEs gibt Neues.\n© Hafenverein 2019"
    assert len(records(saved("a.pdf", pdf(page, page, page)))) == 1
    assert not caplog.text


def test_proquest_with_a_cover_labels_in_the_text_and_a_missing_text(saved, caplog):
    lines = f"""{RULE}|Report Information from ProQuest|{RULE}|Table of contents|1. Fares: a row
        |{RULE}|Document 1 of 2|Fares: a row|Abstract: In short.|Full text: The board meets.
        |Location: Town hall|Time: 7 pm|All may come.|It is free.|Credit: By Eva Orth|Location: Ulm
        |Publication date: May 3-May 9, 2019|ProQuest document ID: 1|{RULE}|Document 2 of 2|Pier
        |Publication info: Lake Post|Full text: Not available.|Publication date: Jun 2019
        |ProQuest document ID: 2|{RULE}|Contact ProQuest"""
    path = saved("a.txt", "\r\n\r\n".join(line.strip() for line in lines.split("|")))
    text = "The board meets.\n\nLocation: Town hall\n\nTime: 7 pm\n\nAll may come.\n\nIt is free."
    assert fields(path, "title", "date", "highlight", "text") == [
        ("Fares: a row", "2019-05-03", "In short.", text),
        ("Pier", "2019-06-01", None, ""),
    ]
    assert [record.message[-30:] for record in caplog.records] == [" 1 of 2 articles have no text."]


def test_proquest_as_html(saved):
    one = """<div><p>Fares</p><p><b>Publication info:&nbsp;</b>Lake Post; Ulm 03 May 2019: 4.</p>
    <p><b>Full text:</b></p><text><p>One.</p><p>Two.</p></text><p><b>Subject:</b> Ships</p>
    <p><b>ProQuest document ID:</b> {}</p><p><b>Database:</b> Newsstream</p></div>"""
    path = saved("a.html", f"<html><body>{one.format(1)}{one.format(2)}</body></html>")
    found = fields(path, "title", "source", "date", "text")
    assert found == [("Fares", "Lake Post", "2019-05-03", "One.\n\nTwo.")] * 2


def test_europresse_in_print_and_on_the_web(saved):
    text = """<div class="titreArticle"><p class="titreArticleVisu">Le bac</p></div></header>
    <div class="docOcurrContainer"><p>Le <mark>port</mark> refuse.</p>
    <p>Cet article est paru dans <a>Le Lac</a></p></div>"""
    page = f"""<html><body><article><header><span class="DocPublicationName">Le Lac, no. 41</span>
    <span class="DocHeader">Région, vendredi 3 mai 2019 - 90 mots, p. 2</span>{text}</article>
    <article><header><div>Lac Info</div><div class="docAuthors">Eva Orth</div>{text}
    <div class="publiC-lblNodoc">news·20190504·LI·7</div></article></body></html>"""
    assert fields(saved("a.html", page), "source", "date", "author", "title", "text") == [
        ("Le Lac", "2019-05-03", None, "Le bac", "Le port refuse."),
        ("Lac Info", "2019-05-04", "Eva Orth", "Le bac", "Le port refuse."),
    ]


def test_factivas_codes_in_a_table_and_words_that_look_like_them(saved):
    rows = {"HD": "Fares", "PD": "3 May 2019", "SN": "Lake Post", "LP": "One.\\par IN ALL, two."}
    rows |= {"IN": "i74 : Shipping", "AN": "Document LAKEP00020190503ef5300001"}
    table = "".join(f"\\trowd {code}\\cell {value}\\cell\\row\n" for code, value in rows.items())
    found = fields(saved("a.rtf", "{\\rtf1 " + table + "}"), "title", "text")
    assert found == [("Fares", "One.\n\nIN ALL, two.")]


def test_a_wire_story_gets_its_paragraphs_back(saved):
    head = ["Fares", "9 words", "3 May 2019", "Lake Wire", "English"]
    text = ["The harbour board wants to ask the U.S.", " Navy for a ferry, it said on", " Friday."]
    path = saved("a.rtf", rtf(*head, *text, "    None came.", "Document " + "A" * 25))
    sentence = "The harbour board wants to ask the U.S. Navy for a ferry, it said on Friday."
    assert fields(path, "text") == [(f"{sentence}\n\nNone came.",)]


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        ("Sie for-|dert", "Sie fordert"),
        ("Sie for -|dert", "Sie fordert"),
        ("die EU-|Kommission", "die EU-Kommission"),
        ("Bus-|und Bahnfahrer", "Bus- und Bahnfahrer"),
        ("die rot-|grüne Mehrheit", "die rot-grüne Mehrheit"),
        ("ein 20-|jähriger", "ein 20-jähriger"),
        ("er - der Rat -|will", "er - der Rat - will"),
        ("D|er Rat", "Der Rat"),
    ],
)
def test_words_at_the_end_of_a_line(lines, joined):
    assert reflowed(lines.split("|"), typeset=True, hyphenated=True) == [joined]


def test_a_speech_is_its_speakers_words(saved):
    def speaker(first, last, rest):
        name = f"<name><vorname>{first}</vorname><nachname>{last}</nachname>{rest}</name>"
        return f'<p klasse="redner"><redner id="{last}">{name}</redner>{first} {last}:</p>'

    own = speaker("Eva", "Orth", "<fraktion>Seeliste</fraktion>")
    record = f"""<?xml version="1.0"?><dbtplenarprotokoll sitzung-datum="03.05.2019"><rede id="R1">
    {own}<p>Eins.</p><kommentar>(Lachen)</kommentar><name>Präsident Ul:</name><p>Eine Frage?</p>
    {speaker("Jan", "Roth", "")}<p>Warum?</p>{own}<p>Zwei.</p></rede></dbtplenarprotokoll>"""
    assert records(saved("a.xml", record)) == [
        {
            **{"id": "R1", "date": "2019-05-03", "text": "Eva Orth:\n\nEins.\n\nZwei."},
            **{"author": "Eva Orth", "speaker": "Eva Orth", "party": "Seeliste"},
            "interruptions": "(Lachen)\nPräsident Ul:\nEine Frage?\nJan Roth:\nWarum?",
        }
    ]


HTML, DAY = "<p>One.</p><figure>A pier</figure><p>Two.</p>", "2019-05-03"
NESTED = {
    "Guardian": {"webTitle": "T", "webPublicationDate": DAY, "fields": {"body": HTML}},
    "WordPress": {"title": {"rendered": "T"}, "date": DAY, "content": {"rendered": HTML}},
    "Elasticsearch": {"_source": {"headline": "T", "date": DAY, "body": ["One.", "Two."]}},
    "NewsAPI": {"source": {"id": "x"}, "title": "T", "publishedAt": DAY, "content": "One.\n\nTwo."},
}


@pytest.mark.parametrize("api", NESTED)
@pytest.mark.parametrize(
    "shape",
    [
        lambda one: {"response": {"total": 2, "results": [one, one]}},
        lambda one: [{"hits": {"hits": [one]}}] * 2,
        lambda one: {"a": one, "b": one},
    ],
    ids=["one answer", "pages", "by id"],
)
def test_articles_nested_in_json(saved, api, shape):
    path = saved("a.json", json.dumps(shape(NESTED[api])))
    assert fields(path, "title", "date", "text") == [("T", DAY, "One.\n\nTwo.")] * 2


def test_an_api_that_gives_only_the_beginning_is_doubted(saved, caplog):
    one = {"source": {"name": "Post"}, "authors": [{"name": "Eva"}], "content": "On… [+90 chars]"}
    path = saved("a.json", json.dumps({"articles": [one]}))
    assert fields(path, "source", "author") == [("Post", "Eva")]
    assert "only their beginning: 1" in caplog.text


@pytest.mark.parametrize(
    ("part", "sign"),
    [
        ("Titel: Fähre\nEs geht.", "3 lines begin with 'Titel:'"),
        ("Fähre\nSeeblatt, 3. Mai 2019\nEs geht.", "lines give a date"),
        ("Fähre\n120 Wörter\nEs geht.", "a number of words"),
        ("Es geht.\n© Seeverlag 2019", "a copyright notice"),
        ("Es geht.\n" + "=" * 20, "rules part it"),
        ("Es geht. " * 9000, "243,002 characters"),
    ],
    ids=range(6),
)
def test_many_articles_are_never_read_as_one_in_silence(saved, caplog, part, sign):
    claims.read(saved("one.txt", part))
    assert not caplog.text
    claims.read(saved("three.txt", "\n".join([part] * 3)))
    assert sign in caplog.text


def test_an_annotations_spans_are_not_nested_articles(saved):
    span = {"start": 0, "end": 3, "text": "Ja.", "labels": ["Claim"]}
    path = saved("a.json", json.dumps([{"id": 1, "Artikel": "Ja. Nein.", "label": [span]}]))
    assert fields(path, "text") == [("Ja. Nein.",)]
