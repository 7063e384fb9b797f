"""The command line. Commands parse, call the library and print; they import it late, for --help."""

import io
import logging
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from evenhand import EvenhandError, __version__
from evenhand.cli import claims, demo, diffusion
from evenhand.runs import locked

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(demo.demo)
app.add_typer(claims.app, name="claims")
app.add_typer(diffusion.app, name="diffusion")


def _lock_outputs(group: typer.Typer) -> None:
    """Each command holds its --out from the start, so that a second is refused before any work."""
    for command in group.registered_commands:
        command.callback = command.callback and _holding_out(command.callback)
    for inner in group.registered_groups:
        if inner.typer_instance:
            _lock_outputs(inner.typer_instance)


def _holding_out(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        is_first = os.environ.get("RANK", "0") == "0"  # torchrun's processes make one run
        with locked(arguments.get("out") if is_first else None):
            command(**arguments)

    return run


_lock_outputs(app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _evenhand(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Find out whom a model treats unevenly, fix it, and show the evidence."""


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe can't spell every name
    log = logging.getLogger("evenhand")
    log.setLevel(logging.INFO)
    log.handlers = [_ToStandardError()]
    try:
        app(arguments, prog_name="evenhand")
    except EvenhandError as error:
        message = str(error)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        message = f"{place}{error.strerror or error}. Put that right and run the command again."
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)
