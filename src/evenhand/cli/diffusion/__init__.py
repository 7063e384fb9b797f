"""evenhand diffusion"""

import typer

from evenhand.cli.diffusion import auditing, blocks, classifier, pruning

app = typer.Typer(no_args_is_help=True, help="Prune image generators, and audit their skew.")
for _commands in (blocks, pruning, auditing, classifier):
    app.add_typer(_commands.app)
