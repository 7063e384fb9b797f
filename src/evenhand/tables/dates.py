"""Dates as people, spreadsheets and archives write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from enum import StrEnum

_MONTHS = [
    names.split("|")
    for names in """january|januar|jänner|janvier february|februar|feber|février
    march|märz|maerz|mrz|mars april|avril may|mai june|juni|juin july|juli|juillet august|août
    september|septembre october|oktober|octobre november|novembre december|dezember|décembre
    """.split()
]
_WEEKDAY = r"(?:(?:mon?|tue|wed|thu|fri?|sat?|sun|di|mi|do|so)(?:[a-z]*(?:day|tag|woch))?\.?,? )?"
_YEAR = r"(?P<year>\d{4}|\d\d)(?![\d:])"
_NUMERIC = re.compile(rf"{_WEEKDAY}(\d{{1,4}})([./-]) ?(\d\d?)\2 ?(\d{{1,4}})(?!\d)")
_NAMED = [
    re.compile(
        rf"{_WEEKDAY}(?P<day>\d\d?)(?:st|nd|rd|th)?[. /-]+(?P<month>[^\W\d]+)[., /-]+{_YEAR}"
    ),
    re.compile(rf"{_WEEKDAY}(?P<month>[^\W\d]+)[. ]+(?P<day>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}"),
]
_TIME = re.compile(
    r"(?:[ ,t|–-]|um|at)+(\d\d?)(?::|\.(?!\d\d\.))(\d\d)(?::(\d\d))?[.\d]* ?(?:([ap])\.?m\b)?.*"
)


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"


class AmbiguousDateError(ValueError):
    """03/04/2015"""


def to_iso(text: str, order: DateOrder | None = None) -> str:
    """With its time of day, unless that is midnight. Raises ValueError rather than guess."""
    moment = _moment(" ".join(text.split()), order)
    return (moment.date() if moment.time() == time.min else moment).isoformat()


def leading_date(line: str) -> str | None:
    """The day with which a line such as 'May 2, 2002 Thursday, Final Edition' begins."""
    with suppress(ValueError):
        return _day(" ".join(line.lower().split()), None)[0].isoformat()
    return None


def order_shown_by(texts: Iterable[str]) -> DateOrder | None:
    """One date such as 24/12/2015 settles the order for its column."""
    orders = set()
    for text in texts:
        if (match := _NUMERIC.match(text.lower())) and len(match[1]) <= 2 and match[2] != ".":
            orders |= {DateOrder.DAY_FIRST} if int(match[1]) > 12 else set()
            orders |= {DateOrder.MONTH_FIRST} if int(match[3]) > 12 else set()
    return orders.pop() if len(orders) == 1 else None


def _moment(text: str, order: DateOrder | None) -> datetime:
    if re.fullmatch(r"[2-5]\d{4}([.,]\d+)?", text):  # a spreadsheet's count of days
        seconds = round(float(text.replace(",", ".")) * 86400)
        return datetime(1899, 12, 30) + timedelta(seconds=seconds)
    if re.fullmatch(r"1\d{9}|(1\d|[2-9])\d{11}", text):  # seconds or milliseconds, as in JSON
        return datetime(1970, 1, 1) + timedelta(
            seconds=int(text) // (1 if len(text) == 10 else 1000)
        )
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    day, rest = _day(text.lower(), order)
    if not rest:
        return datetime.combine(day, time.min)
    if not (match := _TIME.fullmatch(rest)):
        raise ValueError("it is not a date")
    hour = int(match[1]) % 12 + 12 * (match[4] == "p") if match[4] else int(match[1])
    return datetime.combine(day, time(hour, int(match[2]), int(match[3] or 0)))


def _day(text: str, order: DateOrder | None) -> tuple[date, str]:
    """The day at the start of the text, and what follows it."""
    year, month, day, end = _parts(text, order)
    if len(year) not in (2, 4):
        raise ValueError("its year is unclear")
    # Nobody codes the newspapers of the future.
    century = 0 if len(year) == 4 else 2000 if 2000 + int(year) <= date.today().year else 1900
    try:
        return date(century + int(year), month, day), text[end:]
    except ValueError:
        raise ValueError("there is no such day") from None


def _parts(text: str, order: DateOrder | None) -> tuple[str, int, int, int]:
    if match := _NUMERIC.match(text):
        first, second = int(match[1]), int(match[3])
        if len(match[1]) == 4:
            return match[1], second, int(match[4]), match.end()
        if match[2] == "." or first == second:
            order = DateOrder.DAY_FIRST
        if not (order := order or order_shown_by([text])):
            raise AmbiguousDateError("either the day or the month could come first")
        day, month = (first, second) if order == DateOrder.DAY_FIRST else (second, first)
        return match[4], month, day, match.end()
    for pattern in _NAMED:
        if (match := pattern.match(text)) and (number := _month(match["month"])):
            return match["year"], number, int(match["day"]), match.end()
    raise ValueError("it is not a date")


def _month(word: str) -> int | None:
    for number, names in enumerate(_MONTHS, 1):
        if len(word) >= 3 and any(name.startswith(word) for name in names):
            return number
    return None
