"""The flags that say how files are read, which every claims command takes."""

import inspect
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from evenhand.cli.claims.options import pairs

if TYPE_CHECKING:
    from evenhand.claims import Corpus
    from evenhand.claims.formats.hints import Hints

_PANEL = "Reading files"
Columns = Annotated[
    list[str] | None,
    Option(
        metavar="KEY=HEADING",
        help="The column that holds text, id, date, source, title, section, author, quote, "
        "article_id, actor, organization, categories, polarity or coder. Repeat it for several.",
        rich_help_panel=_PANEL,
    ),
]
Labels = Annotated[
    list[str] | None,
    Option(
        metavar="ROLE=NAME",
        help="A label or cell that means claim, actor, person, organization, for, against, "
        "category or ignore. Repeat it for several.",
        rich_help_panel=_PANEL,
    ),
]
DateOrder = Annotated[
    str | None,
    Option(
        metavar="dmy|mdy",
        help="Whether 03/04/2015 has the day or the month first.",
        rich_help_panel=_PANEL,
    ),
]
Encoding = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="That of text files which aren't Unicode, such as cp1250 or mac_roman.",
        rich_help_panel=_PANEL,
    ),
]
_FLAGS = {"column": Columns, "label": Labels, "date_order": DateOrder, "encoding": Encoding}
_given: ContextVar[dict[str, Any]] = ContextVar("reading flags")


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Return the command with the flags added. It reads its files with `read` or `read_both`."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        _given.set({name: arguments.pop(name) for name in _FLAGS})
        command(**arguments)

    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _FLAGS.items()
    ]
    own = inspect.signature(command)
    run.__signature__ = own.replace(parameters=[*own.parameters.values(), *added])  # type: ignore[attr-defined]
    run.__annotations__ = command.__annotations__ | _FLAGS
    return run


def hints() -> "Hints":
    from evenhand.claims.formats.hints import Hints

    given = _given.get()
    columns = {key: names[-1] for key, names in pairs("--column", "text", given["column"]).items()}
    labels = pairs("--label", "claim", given["label"])
    return Hints.checked(columns, labels, given["date_order"], given["encoding"])


def read(*paths: Path) -> "Corpus":
    return read_both(paths, None)[0]


def read_both(paths: Sequence[Path], other: Path | None) -> tuple["Corpus", "Corpus | None"]:
    """Return two corpora, of which only one need have a column that is named."""
    from evenhand.claims.importing.read import read_each

    first, *rest = read_each([paths, *([[other]] if other else [])], hints())
    return first, next(iter(rest), None)
