"""The form in which models read a sentence, with the way back to the original offsets."""

import re
import unicodedata

from evenhand.claims.text.sentences import Span

_NOISE = re.compile(
    r"(?P<hyphenation>(?<=[^\W\d_])[-\u00ad][ \t]*\r?\n\s*(?=[a-zäöüß])(?!(?:und|oder|bis)\b))"
    r"|(?P<wrapped_compound>(?<=\w-)[ \t]*\r?\n\s*(?=[A-ZÄÖÜ]))"
    r"|(?P<invisible>[\u00ad\u200b-\u200f\u2060\ufeff]+)"
    r"|(?P<space>\s{2,}|[^\S ])"
    r"|(?P<composable>\w[\u0300-\u036f]+|[\ufb00-\ufb06])"
)


def normalise(text: str) -> tuple[str, list[Span]]:
    """Undo what typesetting did; also give each resulting character's span in `text`."""
    parts: list[str] = []
    origins: list[Span] = []
    position = 0
    for noise in _NOISE.finditer(text):
        replacement = ""
        if noise.lastgroup == "space":
            replacement = " "
        elif noise.lastgroup == "composable":
            replacement = unicodedata.normalize("NFKC", noise[0])
        parts += [text[position : noise.start()], replacement]
        origins += [(index, index + 1) for index in range(position, noise.start())]
        origins += [noise.span()] * len(replacement)
        position = noise.end()
    origins += [(index, index + 1) for index in range(position, len(text))]
    return "".join(parts) + text[position:], origins
