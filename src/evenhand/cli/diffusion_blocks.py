"""evenhand diffusion blocks"""

from typing import Annotated

import typer
from typer import Argument

from evenhand.cli.options import Json
from evenhand.cli.output import show

app = typer.Typer()


@app.command()
def blocks(
    model: Annotated[
        str,
        Argument(
            metavar="MODEL",
            help="A hub name, a diffusers folder, a .safetensors checkpoint, or miniature.",
        ),
    ],
    as_json: Json = False,
) -> None:
    """List each attention block's parameters and FLOPs. Needs only the configuration files."""
    from evenhand.diffusion.models.listing import list_blocks

    show(list_blocks(model), as_json, None)
