"""Print docs/commands.md from the command line's own help. `make reference` runs it."""

from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from evenhand.cli import app


def commands(command: Any = None, name: str = "evenhand") -> Iterator[tuple[str, Any]]:
    command = command or get_command(app)
    if not hasattr(command, "commands"):
        yield name, command
    for word, each in getattr(command, "commands", {}).items():
        yield from commands(each, f"{name} {word}")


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
    return "" if option.is_flag else option.metavar or option.name.upper()


def page() -> str:
    lines = [
        "# Commands\n",
        "Generated from `--help` by `make reference`.\n",
        "The exit status is 0 when a command is done, 1 when it is done but a file was unreadable,",
        "2 after a mistake in the command or its input, 3 when the guard fails and 4 when it is",
        "inconclusive. Figures go to standard output;",
        "progress and warnings go to standard error.",
    ]
    for name, command in commands():
        lines += [f"\n## {name}\n", f"{command.help}\n", "| | |", "| --- | --- |"]
        lines += map(_row, command.params)
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
