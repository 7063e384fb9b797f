"""Write docs/commands.md and docs/python.md from the code's own help. `make reference` runs it."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from typer.main import get_command

from evenhand import claims, diffusion
from evenhand.claims.networks.network import Network
from evenhand.cli import app
from evenhand.report import Report

RESULTS = claims.Corpus, claims.Detector, Network, Report


def commands(command: Any = None, name: str = "evenhand") -> Iterator[tuple[str, Any]]:
    command = command or get_command(app)
    if not hasattr(command, "commands"):
        yield name, command
    for word, each in getattr(command, "commands", {}).items():
        yield from commands(each, f"{name} {word}")


def functions() -> Iterator[tuple[str, Callable[..., Any]]]:
    for half in claims, diffusion:
        for name in half.__all__:
            if inspect.isfunction(function := getattr(half, name)):
                yield f"{half.__name__.removeprefix('evenhand.')}.{name}", function


def members(kind: type) -> Iterator[tuple[str, Any]]:
    return ((f"{kind.__name__}.{n}", each) for n, each in vars(kind).items() if n[0] != "_")


def call(name: str, member: Any) -> str:
    """Return a call as one writes it: without types, and a property without brackets."""
    if isinstance(member, property | cached_property):
        return name
    given = inspect.signature(member).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def docstring(member: Any) -> tuple[str, dict[str, str]]:
    """Return a docstring's text, and what it says of each parameter under `Args:`."""
    text, _, rest = (inspect.getdoc(member) or "").partition("\n\nArgs:\n")
    section, *after = re.split(r"\n\n(?=\S)", rest, maxsplit=1)
    _, *parts = re.split(r"^    (\*{0,2}\w+):", section, flags=re.MULTILINE)
    meanings = (" ".join(each.split()) for each in parts[1::2])
    return "\n\n".join([text, *after]), dict(zip(parts[::2], meanings, strict=True))


def _row(parameter: Any) -> str:
    is_argument = parameter.param_type_name == "argument"
    spelling = parameter.metavar if is_argument else " ".join([*parameter.opts, _value(parameter)])
    text = parameter.help or ""
    if parameter.required and not is_argument:
        text += " Required."
    elif parameter.default is not None and parameter.default is not False:
        text += f" Default: `{parameter.default}`."
    cells = f"`{spelling.strip()}`", text.strip()
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _value(option: Any) -> str:
    return (
        " ".join(option.secondary_opts) if option.is_flag else option.metavar or option.name.upper()
    )


def _commands_page() -> Iterator[str]:
    yield """# Commands

Generated from `--help` by `make reference`.

The exit status is 0 when a command is done, 1 when it is done but a file was unreadable, 2 after a
mistake in the command or its input, 3 when the guard fails and 4 when it is inconclusive. Figures
go to standard output; progress and warnings go to standard error."""
    for name, command in commands():
        yield from (f"\n## {name}\n", f"{command.help}\n", "| | |", "| --- | --- |")
        yield from map(_row, command.params)


def _python_page() -> Iterator[str]:
    yield """# Python

Generated from the docstrings by `make reference`.

Import the halves with `from evenhand import claims, diffusion`. A mistake raises
`evenhand.EvenhandError`. Progress goes to standard error, and remarks to the logger `evenhand`.

## Functions"""
    yield from map(_entry, functions())
    for kind in RESULTS:
        yield f"\n## {kind.__name__}\n\n{inspect.getdoc(kind)}"
        yield from map(_entry, members(kind))


def _entry(named: tuple[str, Any]) -> str:
    name, member = named
    code = textwrap.fill(call(name, member), 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
    text, arguments = docstring(member)
    items = (f"- `{argument}`: {meaning}" for argument, meaning in arguments.items())
    listed = "\n".join(
        textwrap.fill(item, 100, subsequent_indent="  ", break_on_hyphens=False) for item in items
    )
    return "\n" + "\n\n".join(filter(None, [f"### {name}", code, text, listed]))


def pages() -> dict[Path, str]:
    lines = {"commands.md": _commands_page(), "python.md": _python_page()}
    return {Path(__file__).with_name(name): "\n".join(each) + "\n" for name, each in lines.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
