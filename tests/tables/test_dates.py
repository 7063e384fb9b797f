import pytest

from evenhand.tables import DateOrder, to_iso
from evenhand.tables.dates import date_within, leading_date, leading_month, order_shown_by


@pytest.mark.parametrize(
    "text",
    """2015-12-24 00:00:00|20151224|2015/12/24|24.12.2015|24.12.15|24. 12. 2015|24/12/2015|12/24/15
    |24. Dez. 2015|24-Dec-15|24th December 2015|December 24, 2015|Donnerstag, 24. Dezember 2015
    |Thu, 24 Dec 2015 12:00 AM|24 décembre 2015
    |jeudi 24 décembre 2015|24 de diciembre de 2015|giovedì 24 dicembre 2015|do 24 dec. 2015
    |42362|1450915200000|1450915200""".split("|"),
)
def test_spellings_of_one_day(text):
    assert to_iso(text) == "2015-12-24"


@pytest.mark.parametrize("text", ["24.12.2015 18:30", "12/24/2015 6:30 PM", "2015-12-24 18:30"])
def test_the_time_of_day_is_kept(text):
    assert to_iso(text) == "2015-12-24T18:30:00"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("03/04/2015", "day or the month"), ("31.02.2015", "no such day"), ("2015", "not a date")],
)
def test_nothing_is_guessed(text, cause):
    with pytest.raises(ValueError, match=cause):
        to_iso(text)


def test_an_order_is_given_or_shown_by_the_column():
    assert to_iso("03/04/2015", DateOrder.MONTH_FIRST) == "2015-03-04"
    assert to_iso("03/04/2015", order_shown_by(["01/02/2015", "24/12/2015"])) == "2015-04-03"
    assert order_shown_by(["12/24/2015", "24/12/2015"]) is None


@pytest.mark.parametrize(
    ("line", "day"),
    [
        ("27. Februar 2012 Montag 9:50 PM GMT+1", "2012-02-27"),
        ("May 2, 2002, Thursday,, FINAL EDITION", "2002-05-02"),
        ("Mieten seit 2010 um 3,5 Prozent gestiegen", None),
        ("3 Marktplätze 2010 saniert", None),
    ],
)
def test_a_headline_is_not_a_date(line, day):
    assert leading_date(line) == day


@pytest.mark.parametrize(
    "text", ["Mar 1, 2016", "mar. 1er mars 2016", "1 Maerz 2016", "1 mrt 2016"]
)
def test_march_is_told_from_tuesday(text):
    assert to_iso(text) == "2016-03-01"


def test_a_month_alone_and_a_day_within_a_line():
    assert list(map(leading_month, ["Mai/Juni 2002", "Winter 2002"])) == ["2002-05-01", None]
    assert date_within("Monde, lundi 4 mai 2015 90 mots") == ("2015-05-04", 7, 23)
