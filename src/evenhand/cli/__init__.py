"""The command line. Commands parse, call the library and print; they import it late, for --help."""

import io
import logging
import sys
from typing import Annotated

import typer

from evenhand import EvenhandError, __version__
from evenhand.cli import claims, demo, diffusion

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(demo.demo)
app.add_typer(claims.app, name="claims")
app.add_typer(diffusion.app, name="diffusion")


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
