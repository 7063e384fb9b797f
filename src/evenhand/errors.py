"""Errors that a user can put right. Each names the place, the cause and the way out."""

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from pydantic import ValidationError

Option = Literal["encoding", "columns", "labels", "date_order"]


class EvenhandError(Exception):
    """A user's mistake: the command line prints it without a traceback and exits with 2."""


@dataclass(frozen=True)
class Question:
    """A refusal or a doubt about a file, which an option of `claims.read` would settle."""

    file: str
    option: Option
    problem: str  # whole sentences that name no flag
    key: str = ""  # the column that is wanted, or the label whose role is unknown
    choices: tuple[str, ...] = ()  # encodings, the file's headings, roles or date orders
    blocking: bool = True  # whether the file was left out


class NeedsAnswers(EvenhandError):
    """An error that may come with questions, whose answers would put it right."""

    def __init__(self, message: str, *questions: Question) -> None:
        super().__init__(message)
        self.questions = questions


class UnreadableFileError(NeedsAnswers):
    """One file is at fault, so a batch can go on with the others."""


def describe_invalid(error: "ValidationError") -> str:
    """Return the first fault that pydantic found, in a line."""
    fault = error.errors()[0]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    key = key.removeprefix(".")
    if fault["type"] == "missing":
        return f"'{key}' is missing"
    if fault["type"] == "extra_forbidden":
        return f"'{key}' is not a known setting"
    cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"'{key}' is {fault['input']!r:.40}, but {cause}" if key else cause


def first_line(error: BaseException) -> str:
    """Return the first line of another library's error, to quote in one of ours."""
    return (str(error).strip() or type(error).__name__).splitlines()[0]


def needs_extra(extra: str) -> str:
    """Return the end of a sentence that begins with what the user asked for."""
    # This very Python has Evenhand already, so pip fetches only what the extra adds.
    command = f'{sys.executable} -m pip install "evenhand[{extra}]"'
    return f"needs the extra '{extra}'. Run `{command}`"
