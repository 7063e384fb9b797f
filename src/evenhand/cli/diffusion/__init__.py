"""Defines the commands under `evenhand diffusion`."""

import typer

from evenhand.cli.diffusion import audit, prune

app = typer.Typer(no_args_is_help=True, help="Audit, repair and prune image generators.")
app.add_typer(prune.app)
app.add_typer(audit.app)
