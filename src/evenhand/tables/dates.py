"""Dates as people, spreadsheets and archives write them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from functools import cache, lru_cache

_LANGUAGES = ("en", "de", "fr", "nl", "es", "it", "pt", "da", "sv")
_MONTHS = """january february march april may june july august september october november
    december""".split()
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_FIRST_WORD = re.compile(r"([^\W\d]+(?:-feira)?)\.?,? (?:(?:den|der|the|le) )?")
_YEAR = r"(?P<year>\d{4}|\d\d)(?![\d:])"
_NUMERIC = re.compile(r"(\d{1,4})([./-]) ?(\d\d?)\2 ?(\d{1,4})(?!\d)")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|[º°])?"
_NAMED = [
    re.compile(rf"{_DAY}[. /-]+(?:de |of )?(?P<month>[^\W\d]+)[., /-]+(?:del? )?{_YEAR}"),
    re.compile(rf"(?P<month>[^\W\d]+)[. ]+{_DAY}(?:, ?| ){_YEAR}"),
]
_MONTH_ONLY = re.compile(r"([^\W\d]+)\.?(?: ?[/–-] ?[^\W\d]+\.?)?,? (?:de )?([12]\d{3})(?!\d)")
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


def leading_month(line: str) -> str | None:
    """The first day of the month with which a line such as 'May/June 2002' begins."""
    match = _MONTH_ONLY.match(" ".join(line.lower().split()))
    return f"{match[2]}-{month:02}-01" if match and (month := _month(match[1])) else None


def date_within(line: str) -> tuple[str, int, int] | None:
    """The first day that a line names, and the span that it takes with its weekday."""
    for word in re.finditer(r"(?<![\w./-])\w", line[:300] if re.search(r"\d\d", line) else ""):
        with suppress(ValueError):
            day, rest = _day(line[word.start() :].lower(), None)
            return day.isoformat(), word.start(), len(line) - len(rest)
    return None


def order_shown_by(texts: Iterable[str]) -> DateOrder | None:
    """One date such as 24/12/2015 settles the order for its column."""
    orders = set()
    for text in texts:
        match = _NUMERIC.match(_after_weekday(text.lower()))
        if match and len(match[1]) <= 2 and match[2] != ".":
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
    text = _after_weekday(text)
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


def _after_weekday(text: str) -> str:
    """'Mar' is Tuesday in French, but March before a day and a year."""
    first = _FIRST_WORD.match(text)
    if not first or not re.match(r"(\S+ )?\d", text[first.end() :]):
        return text
    is_month = _NAMED[1].match(text) and _month(first[1])
    return text[first.end() :] if not is_month and _number(first[1], _WEEKDAYS, 2) else text


@lru_cache(maxsize=1024)
def _month(word: str) -> int | None:
    return _number(word, _MONTHS, 3)


def _number(word: str, keys: list[str], shortest: int) -> int | None:
    """Of a month or a weekday, whose name may be cut short."""
    word = _folded(word)
    found = (n for n, key in enumerate(keys, 1) if any(s.startswith(word) for s in _names(key)))
    return next(found, None) if len(word) >= shortest else None


@cache
def _names(key: str) -> set[str]:
    # Its parser would also take 'gestern' and guess at 03/04/2015, so only its names are used.
    from dateparser.languages.loader import default_loader

    return {
        _folded(name) for code in _LANGUAGES for name in default_loader.get_locale(code).info[key]
    }


def _folded(word: str) -> str:
    """The same for 'März', 'Maerz' and 'marz'."""
    letters = unicodedata.normalize("NFKD", word.lower())
    return "".join(c for c in letters if not unicodedata.combining(c)).replace("ae", "a")
