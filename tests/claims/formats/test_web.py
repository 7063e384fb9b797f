"""Saved web pages. All names and texts are fiction."""

import pytest

from tests.files import records

TEXT = "Der Hafenrat will, dass die Fähre auch im Winter jede Stunde fährt."
STORY = f"<h1>Fähre</h1><p class='articleParagraph'>{TEXT}</p><p>Die Stadt zögert noch.</p>"
TEASER = "<article><h3><a href='/b'>Neuer Steg</a></h3><p>Er ist bald fertig.</p></article>"


def page(body, head=""):
    return f"<!DOCTYPE html><html><head><title>Fähre</title>{head}</head><body>{body}</body></html>"


@pytest.mark.parametrize(
    "body",
    [
        f"<main><div class='text'>{STORY}</div><section>{TEASER}{TEASER}</section></main>",
        f"""<div id="menu"><a href="/">Start</a></div><div id="content">{STORY}
        <div class="ad">Anzeige</div></div><div id="consent"><p>Cookies erlauben?</p></div>""",
    ],
    ids=["teasers", "menus"],
)
def test_the_story_and_its_date_are_found(saved, caplog, body):
    data = (
        '{"@context": "https://schema.org", "@type": "NewsArticle", "datePublished":"2019-05-03"}'
    )
    head = f'<script type="application/ld+json">{data}</script>'
    (article,) = records(saved("a.html", page(body, head)))
    assert article["text"].removeprefix("Fähre\n\n") == f"{TEXT}\n\nDie Stadt zögert noch."
    assert (article["title"], article["date"], caplog.text) == ("Fähre", "2019-05-03", "")


def test_a_page_with_several_articles_gives_them_all(saved):
    first = f"<article><h2>Fähre</h2><time datetime='2019-05-03'></time><p>{TEXT}</p></article>"
    second = "<article><h2>Steg</h2><div>4. Mai 2019</div><p>Er bleibt.</p></article>"
    found = records(saved("a.html", page(f"{first}{second}<aside>{TEASER}</aside>")))
    assert [(each["title"], each["date"]) for each in found] == [
        ("Fähre", "2019-05-03"),
        ("Steg", "2019-05-04"),
    ]
    assert found[0]["text"] == f"Fähre\n\n{TEXT}"


def test_a_guessed_date_is_doubted(saved, caplog):
    (article,) = records(saved("a.html", page(f"<article>{STORY}</article><p>© 2019 Verlag</p>")))
    assert f"{article['date']} is guessed" in caplog.text


@pytest.mark.parametrize(
    ("head", "content"),
    [
        ("<meta charset=iso-8859-2>", "Łódź wächst".encode("iso-8859-2")),
        ("<meta charset=iso-8859-2>", "Łódź wächst".encode()),
        ("<meta charset=utf-8>", "Łódź w".encode() + "ächst".encode("cp1252")),
    ],
)
def test_a_page_in_the_encoding_that_it_declares_or_in_another(saved, caplog, head, content):
    path = saved("a.html", f"<html><head>{head}</head><p>".encode() + content + b"</p></html>")
    assert (records(path)[0]["text"], caplog.text) == ("Łódź wächst", "")
