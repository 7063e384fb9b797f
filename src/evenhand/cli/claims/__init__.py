"""evenhand claims"""

import typer

from evenhand.cli.claims import (
    counts,
    detecting,
    importing,
    labelling,
    llm,
    networks,
    reading,
    review,
    training,
)

app = typer.Typer(no_args_is_help=True, help="Find political claims in newspaper articles.")
for _commands in (importing, detecting, training, labelling, llm, networks, review, counts):
    for _command in _commands.app.registered_commands:
        _command.callback = _command.callback and reading.with_flags(_command.callback)
    app.add_typer(_commands.app)
