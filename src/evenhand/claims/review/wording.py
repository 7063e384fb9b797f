"""Messages as the page shows them: without advice for the command line, or temporary folders."""

import re

_FLAG = r"(?<![\w-])--([a-z]+(?:-[a-z]+)*)"
_COMMAND = r"\bevenhand (?:claims|demo)\b"
_UPLOADS = r"(?:\b[A-Z]:[\\/]|/)[^:\n]*?[\\/]uploads[\\/][0-9a-f-]+[\\/]?"


def for_page(message: str) -> str:
    """Return a message without the sentences that name a flag or a command.

    The first sentence of a line gives the cause, so there a flag becomes plain words.
    """
    lines = []
    for line in re.sub(_UPLOADS, "", message).splitlines():
        first, *rest = re.split(r"(?<=[.?])\s+(?=[A-Z`'-])", line)
        kept = [sentence for sentence in rest if not re.search(f"{_FLAG}|{_COMMAND}", sentence)]
        first = re.sub(_FLAG, lambda flag: f"the setting '{flag[1].replace('-', ' ')}'", first)
        lines.append(" ".join([first, *kept]))
    return "\n".join(lines)
