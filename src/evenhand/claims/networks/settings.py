"""What network is wanted, in rDNA's words, checked before any statement is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Literal, get_args

from evenhand.errors import EvenhandError

NetworkType = Literal["twomode", "onemode", "eventlist"]
Stance = Literal["ignore", "congruence", "conflict", "subtract", "combine"]
Normalization = Literal["no", "average", "jaccard", "cosine", "activity", "prominence"]
Duplicates = Literal["include", "document", "week", "month", "year", "acrossrange"]
FigureKind = Literal["network", "stances", "timeline"]
TimeUnit = Literal["minutes", "hours", "days", "weeks", "months", "years", "events"]

_STANCES = {
    "onemode": ("ignore", "congruence", "conflict", "subtract"),
    "twomode": ("ignore", "subtract", "combine"),
    "eventlist": get_args(Stance),  # there, it only says whether stances tell duplicates apart
}
_NORMALIZATIONS = {
    "onemode": ("no", "average", "jaccard", "cosine"),
    "twomode": ("no", "activity", "prominence"),
    "eventlist": ("no",),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    type: NetworkType
    rows: str
    columns: str
    stance: Stance
    normalize: Normalization
    duplicates: Duplicates
    only: Mapping[str, Sequence[str]]
    exclude: Mapping[str, Sequence[str]]
    start: datetime | None
    stop: datetime | None
    time_window: TimeUnit | None
    window_size: int
    isolates: bool
    min_statements: int
    min_weight: float | None
    min_score: float | None
    coders: Sequence[str]
    checked: bool  # people's coding of some articles was given apart from the model's
    weighted: bool
    resamples: int | None
    seed: int
    dna_compatible: bool

    def __post_init__(self) -> None:
        _check_choice("--type", self.type, get_args(NetworkType))
        _check_choice("--duplicates", self.duplicates, get_args(Duplicates))
        _check_choice("--stance", self.stance, _STANCES, self.type)
        _check_choice("--normalize", self.normalize, _NORMALIZATIONS, self.type)
        if self.time_window:
            _check_choice("--time-window", self.time_window, get_args(TimeUnit))
        if fault := self._contradiction():
            raise EvenhandError(fault)

    def _contradiction(self) -> str | None:
        if self.rows == self.columns:
            return (
                f"--rows and --columns are both '{self.rows}'. In a one-mode network, --rows gives "
                f"the nodes and --columns what they share: try --type onemode --rows {self.rows}"
            )
        if self.stance == "combine" and self.normalize != "no":
            return "--stance combine gives codes, not amounts, to divide. Leave out --normalize."
        if self.start and self.stop and self.start > self.stop:
            return "--start is later than --stop. Swap them."
        if self.min_score is not None and not 0 <= self.min_score <= 1:
            return f"--min-score takes a probability from 0 to 1, not {self.min_score:g}."
        if self.window_size < 1:
            return f"--window-size must be 1 or more, not {self.window_size}."
        if self.window_size > 1 and not self.time_window:
            return "--window-size needs a unit. Add one, such as --time-window days"
        if self.type == "eventlist" and (self.time_window or self.min_weight is not None):
            return "An event list has no ties. Leave out --time-window and --min-weight."
        return None

    @property
    def option_needing_dates(self) -> str | None:
        if self.time_window:
            return "--time-window"
        if self.duplicates in ("week", "month", "year"):
            return f"--duplicates {self.duplicates}"
        return "--start" if self.start else "--stop" if self.stop else None


def _check_choice(
    flag: str, value: str, choices: Sequence[str] | Mapping[str, Sequence[str]], type: str = ""
) -> None:
    allowed = choices[type] if isinstance(choices, Mapping) else choices
    if value not in allowed:
        context = f" with --type {type}" if type else ""
        raise EvenhandError(
            f"{flag} can't be '{value}'{context}. Choose from: {', '.join(allowed)}"
            + (", or change --type." if type else ".")
        )


def moment(flag: str, value: str | date | None, time_of_day: time) -> datetime | None:
    """A date, with `time_of_day` unless it has its own."""
    if value is None:
        return None
    try:
        return datetime.combine(date.fromisoformat(str(value)), time_of_day)
    except ValueError:
        pass
    try:
        return clock_time(str(value))
    except ValueError:
        raise EvenhandError(f"{flag} takes a date such as 2015-12-24, not '{value}'.") from None


def clock_time(iso: str) -> datetime:
    """Without its time zone, so that an article stays on the day that is printed on it."""
    return datetime.fromisoformat(iso).replace(tzinfo=None)
