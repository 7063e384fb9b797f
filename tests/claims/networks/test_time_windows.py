from datetime import date, datetime

import pytest

from evenhand import EvenhandError, claims
from tests.claims.networks.debates import TOWN, article, cells, random_debate


def repeated(*days):
    return [article(f"a{n}", day, ("Ada", "buses", 1)) for n, day in enumerate(days)]


PERIODS = {
    ("week", False): lambda day: day.isocalendar()[:2],
    ("week", True): lambda day: day.isocalendar().week,
    ("month", False): lambda day: (day.year, day.month),
    ("month", True): lambda day: day.month,
    ("year", False): lambda day: day.year,
}


@pytest.mark.parametrize(("rule", "as_dna"), PERIODS)
def test_duplicates_follow_the_standard_librarys_calendar(rule, as_dna):
    edges = ["1969-12-28", "1969-12-29", "2015-12-31", "2016-01-03", "2016-01-04", "2018-12-31"]
    debate = random_debate(0, actors=2, concepts=1, articles=150) + repeated(*edges)
    distinct = {
        (claim.actor, PERIODS[rule, as_dna](date.fromisoformat(each.date)))
        for each in debate
        for claim in each.claims
    }
    network = claims.network(debate, rows="actor", duplicates=rule, dna_compatible=as_dna)
    assert network.matrix.statements == len(distinct)


def windows(corpus, unit, size=1, **more):
    network = claims.network(corpus, rows="actor", time_window=unit, window_size=size, **more)
    return [(f"{w.start:%m-%d}", f"{w.stop:%m-%d}", w.statements) for w in network.windows()]


def test_windows_cover_whole_calendar_units():
    assert windows(TOWN, "months") == [
        ("01-01", "01-31", 5),
        ("02-01", "02-29", 0),
        ("03-01", "03-31", 4),
    ]
    assert windows(TOWN, "months", 3) == [("01-01", "03-31", 9)]
    assert windows(TOWN, "weeks")[0] == ("01-06", "01-12", 5)


def test_dnas_windows_are_centred_on_an_instant():
    corpus = repeated("2020-01-01", "2020-01-02T15:00", "2020-01-03")
    assert [count for *_, count in windows(corpus, "days")] == [1, 1, 1]
    assert [count for *_, count in windows(corpus, "days", dna_compatible=True)] == [1, 0, 1]


def test_windows_of_events():
    corpus = repeated("2020-01-09", "2020-01-01", "2020-02-01", "2020-05-01")
    assert windows(corpus, "events", 3) == [("01-01", "02-01", 3), ("01-09", "05-01", 3)]


def test_a_window_is_the_network_of_its_period():
    settings = {"type": "onemode", "stance": "subtract", "normalize": "average"}
    debate = random_debate(1, articles=60)
    for window in claims.network(debate, time_window="months", window_size=5, **settings).windows():
        alone = claims.network(debate, start=window.start, stop=window.stop, **settings)
        assert cells(window) == cells(alone.matrix) != {}


def test_an_article_stays_on_its_own_day_in_any_time_zone():
    corpus = repeated("2020-01-01T23:30:00-05:00", "2020-01-02T00:30:00+02:00")
    assert claims.network(corpus, stop=date(2020, 1, 1)).matrix.statements == 1
    assert claims.network(corpus, start=datetime(2020, 1, 1, 23, 45)).matrix.statements == 1


@pytest.mark.parametrize(("unit", "size"), [("months", 5), ("years", 10**6), ("events", 99)])
def test_a_window_longer_than_the_debate_is_refused(unit, size):
    with pytest.raises(EvenhandError, match=r"from 2020-01-06 to 2020-03-03\. Lower --window-size"):
        windows(TOWN, unit, size)
