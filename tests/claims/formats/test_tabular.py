import openpyxl
import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.gold import coded_articles
from tests.files import quoted, records

TEXT = "Es schneit. „Wir brauchen größere\nHeime“, sagt Brandl. Weidner lehnt das ab."
AGAINST = "Weidner lehnt das ab."


@pytest.mark.parametrize(
    ("yes", "no"),
    [("ja", "NEIN"), ("+", "-"), ("1", "0"), ("+1", "−1"), ("1,0", "-1,0"), ("WAHR", "FALSCH")],
)
def test_polarity_as_people_write_it(saved, yes, no):
    table = f"Kodierung\n\nAKTEUR;Kategorie;Zustimmung;Zitat\nA;101.0;{yes};Ja.\nB;;{no};Nö."
    assert quoted(saved("a.csv", table)) == [("Ja.", "A", ["101"], 1), ("Nö.", "B", None, -1)]


def test_zero_is_neutral_beside_minus_one(saved):
    table = saved("a.csv", "actor,stance,quote\nA,0,x\nB,-1,y")
    assert [claim[3] for claim in quoted(table)] == [None, -1]


def test_unknown_names_are_asked_for_and_can_be_given(saved):
    table = saved("a.csv", "Wer,Stelle,Haltung,Datum\nBrandl,Ja.,Top,03/04/2015")
    hints = {}
    for flag, hint in [
        ("--column quote=", {"columns": {"quote": "stelle", "actor": "Wer"}}),
        ("--date-order mdy", {"date_order": "mdy"}),
        ("--label for=Top", {"labels": {"for": "top"}}),
    ]:
        with pytest.raises(EvenhandError, match=flag):
            claims.read(table, **hints)
        hints |= hint
    assert quoted(table, **hints) == [("Ja.", "Brandl", None, 1)]
    assert records(table, **hints)[0]["date"] == "2015-03-04"


def test_a_misspelt_column_is_an_error(saved):
    with pytest.raises(EvenhandError, match=r"no table with a column 'Tga'"):
        claims.read(saved("a.csv", "text,Tag\nx,y"), columns={"date": "Tga"})


def test_one_clear_date_settles_its_column(saved):
    table = saved("a.csv", "text,date\nx,03/04/2015\ny,24/12/2015\nz,NA")
    assert [r.get("date") for r in records(table)] == ["2015-04-03", "2015-12-24", None]


def test_sentences_with_a_column_that_says_which_are_claims(saved):
    table = saved("a.csv", f"Artikel-ID;Satz;Claim\n7;{AGAINST};ja\n7;Es schneit.;nein\n8;Offen.;")
    assert quoted(table) == [(AGAINST, None, None, None)]
    coded = coded_articles(claims.read(table))
    assert [(article.group, article.non_claims) for article in coded] == [("7", 0), ("7", 1)]


def test_press_releases_with_a_party_and_a_category_are_not_statements(saved):
    (release,) = records(saved("a.csv", f"party,category,text\nGrüne,Verkehr,{'Lang. ' * 400}"))
    assert (release["category"], "claims" in release) == ("Verkehr", False)


def test_our_own_event_list_reads_back(saved, tmp_path):
    coded = saved("a.csv", "article_id,person,concept,agreement,quote\n7,A,x,1,Ja.\n7,B,x,0,Nö.")
    claims.network(claims.read(coded), type="eventlist").save(tmp_path / "events.csv")
    assert records(tmp_path / "events.csv") == records(coded)


def test_speeches_are_not_statements(saved):
    (speech,) = records(saved("a.csv", "speaker,party,text\nBrandl,Grüne,Guten Tag."))
    assert speech == {"id": "a-1", "speaker": "Brandl", "party": "Grüne", "text": "Guten Tag."}


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        (AGAINST, AGAINST),
        ('""Wir brauchen grössere Heime""', "„Wir brauchen größere\nHeime“"),
        ("wir brauchen [...] sagt Brandl.", "Wir brauchen größere\nHeime“, sagt Brandl."),
    ],
)
@pytest.mark.parametrize("link", ["Artikel-ID;a", "Datei;a.txt", "Notiz;"])
def test_a_quotation_is_located_in_its_article(saved, typed, words, link):
    heading, cell = link.split(";")
    table = saved("coded.csv", f'{heading};Akteur;Zitat\n{cell};Brandl;"{typed}"')
    inputs = table, saved("a.txt", TEXT), saved("b.txt", "Anderes.")
    assert quoted(*inputs) == [(words, "Brandl", None, None)]
    coded, uncoded = records(*inputs)
    assert (coded["text"], coded["codings"][0]["complete"]) == (TEXT, True)
    assert "claims" not in uncoded


def test_the_article_may_stand_in_each_row_or_on_another_sheet(saved, tmp_path):
    rows = f'id,Volltext,Zitat,Akteur\n1,"{TEXT}",{AGAINST},Weidner\n2,"{TEXT}",Es schneit.,Brandl'
    workbook = openpyxl.Workbook()
    for row in [
        ("Artikel-ID", "Zitat", "Akteur"),
        (1, AGAINST, "Weidner"),
        (1, "Es schneit.", "Brandl"),
    ]:
        workbook.active.append(row)
    sheet = workbook.create_sheet("Artikel")
    for row in [("ID", "Text"), (1, TEXT)]:
        sheet.append(row)
    workbook.save(tmp_path / "b.xlsx")
    for path in saved("a.csv", rows), tmp_path / "b.xlsx":
        (article,) = claims.read(path)
        assert (article.id, article.text) == ("1", TEXT)
        assert [(c.start, c.actor) for c in article.claims] == [(55, "Weidner"), (0, "Brandl")]


def test_a_quotation_that_is_not_there_is_kept_and_makes_no_false_negatives(saved, caplog):
    table = saved("coded.csv", f"article_id,actor,quote\na,Weidner,{AGAINST}\na,Brandl,Umschrieben")
    inputs = table, saved("a.txt", TEXT)
    assert [claim[0] for claim in quoted(*inputs)] == [AGAINST, "Umschrieben"]
    assert "row 3: the quotation is not in article 'a'" in caplog.text
    coded = coded_articles(claims.read(*inputs))
    assert [(article.group, article.non_claims) for article in coded] == [("a", 0), ("a", 0)]


def test_statements_without_quotations_and_a_row_of_totals(saved, caplog):
    table = saved("a.csv", "person,organization,concept,agreement\n,SPD,101,1\nSumme,,101,7")
    assert quoted(table) == [("[SPD: 101]", "SPD", ["101"], 1)]
    assert "row 3: it has neither" in caplog.text


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_predictions_stay_predictions(saved, tmp_path, suffix):
    claim = '{"id": "c1", "start": 55, "end": 76, "score": 0.75, "coder": "bert"}'
    line = f'{{"id": "a", "text": "{TEXT.replace(chr(10), " ")}", "claims": [{claim}], '
    corpus = saved("a.jsonl", line + '"codings": [{"coder": "bert", "kind": "predicted"}]}')
    claims.read(corpus).save(table := tmp_path / f"detected{suffix}")
    assert quoted(table) == quoted(corpus) == [(AGAINST, None, None, None)]
    with pytest.raises(EvenhandError, match="only a model's predictions"):
        coded_articles(claims.read(table))
    assert records(corpus, table) == records(corpus)
