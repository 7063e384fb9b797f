"""evenhand diffusion blocks"""

import typer

from evenhand.cli.diffusion.options import Model
from evenhand.cli.options import Json
from evenhand.cli.output import show

app = typer.Typer()


@app.command()
def blocks(model: Model, as_json: Json = False) -> None:
    """List each attention block's parameters and FLOPs. Needs only the configuration files."""
    from evenhand.diffusion.models.listing import list_blocks

    show(list_blocks(model), as_json, None)
