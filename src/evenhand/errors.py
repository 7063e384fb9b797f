"""Errors that a user can put right. Each names the place, the cause and the way out."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class EvenhandError(Exception):
    """A user's mistake: the command line prints it without a traceback and exits with 2."""


class UnreadableFileError(EvenhandError):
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
