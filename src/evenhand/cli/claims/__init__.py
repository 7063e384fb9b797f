"""evenhand claims"""

import typer

from evenhand.cli.claims import counts, detecting, importing, labelling, networks, review, training

app = typer.Typer(no_args_is_help=True, help="Find political claims in newspaper articles.")
for _commands in (importing, detecting, training, labelling, networks, review, counts):
    app.add_typer(_commands.app)
