"""Flags that mean the same in every command."""

from pathlib import Path
from typing import Annotated

from typer import Option

OutFolder = Annotated[Path, Option(metavar="DIR", help="The folder to write.")]
Force = Annotated[bool, Option("--force", help="Replace existing output.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object in place of the tables.")]
Seed = Annotated[int, Option(min=0, help="The same seed repeats a run exactly on one machine.")]
Device = Annotated[
    str | None,
    Option(help="cuda, mps or cpu. Default: the best there is, but for claims never mps."),
]
