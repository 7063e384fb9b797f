"""Make paragraphs again of lines that a PDF or a wire service has wrapped."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

_WIDEST = 170  # characters in a wrapped line
_CLOSED = re.compile(r"""[.!?:…]["'“”’«»)\]]*$""")
_APART = re.compile(r"\s{2}|\t|[•▪■*–-] |[A-ZÄÖÜ][\w-]{2,15}:\s")  # indented, listed or labelled
_LABEL = re.compile(r"(Dat(e|um)|Source|Quelle|Tit(le|el)|Auth?or|Section|Ressort):")
_HYPHEN = re.compile(r"\b(\w+) ?[-‐\xad]$")
_CONJUNCTIONS = frozenset("und oder bis sowie bzw noch and or to et ou".split())
_COLOURS = re.compile("(rot|grün|schwarz|gelb)(e[mnrs]?)?", re.IGNORECASE)
_BROKEN_COMPOUND = re.compile(rf"(?<=\w-)\n(?!(?:{'|'.join(_CONJUNCTIONS)})\b)")


def unwrapped(paragraph: str) -> str:
    """One line again. Archives wrap at hyphens, but add none."""
    lines = "\n".join(line.strip() for line in paragraph.splitlines())
    return " ".join(_BROKEN_COMPOUND.sub("", lines).split())


def reflowed(lines: Sequence[str], *, typeset: bool = False, hyphenated: bool = False) -> list[str]:
    """The paragraphs, where nothing but a short line or an empty one shows their ends.

    Lines that aren't `typeset` are taken for whole paragraphs, unless several break off.
    """
    lines = [line.rstrip() for line in lines]
    broken = [len(line) for line, below in pairwise(lines) if _breaks_off(line, below)]
    if not typeset and len(broken) < 0.15 * sum(0 < len(line) <= _WIDEST for line in lines):
        broken = []
    if not (broken or typeset):
        return [unwrapped(line) for line in lines if line]
    width = median(broken) if broken else max([60, *map(len, lines)])
    words = set(re.findall(r"\w+(?:-\w+)?", " ".join(lines).lower()))
    # A PDF's text may have a space before each hyphen, but then its dashes are longer ones.
    if hyphenated and not any(" - " in line for line in lines):
        lines = [re.sub(r"(?<=[a-zäöüß]) -$", "-", line) for line in lines]
    paragraphs: list[list[str]] = []
    for above, line in pairwise(["", *lines]):
        is_begun = bool(above) and len(paragraphs[-1]) > 1
        if line and _is_wrapped(above, line, width, is_begun):
            paragraphs[-1][-1] = _before(line.strip(), paragraphs[-1][-1], words, hyphenated)
            paragraphs[-1].append(line.strip())
        elif line:
            paragraphs.append([line.strip()])
    return [" ".join("".join(parts).split()) for parts in paragraphs]


def _breaks_off(line: str, below: str) -> bool:
    if not below or not 0 < len(line) <= _WIDEST:
        return False
    is_continued = below.split()[0].islower() and below.lstrip()[0].isalpha()
    has_kept_space = below[0] == " " and not below[1].isspace() and len(line) > 30
    return has_kept_space or (not _CLOSED.search(line) and (is_continued or line[-1] in ",\xad"))


def _is_wrapped(line: str, below: str, width: float, is_begun: bool) -> bool:
    """A short line ends a paragraph, or is a subheading, unless a sentence is under way."""
    if _breaks_off(line, below) or (len(line) <= _WIDEST and _HYPHEN.search(line)):
        return True
    if not 0 < len(line) <= min(1.4 * width, _WIDEST) or any(map(_LABEL.match, (line, below))):
        return False
    # It is full if the next word would hardly have fitted.
    filled = (len(line) + 1 + len(below.split()[0])) / width
    if is_begun and not _CLOSED.search(line):
        return filled > 0.85 or not _APART.match(below)
    is_full = width > 20 and filled > (1 if _CLOSED.search(line) else 0.85)
    return is_full and not _APART.match(below)


def _before(below: str, line: str, words: set[str], hyphenated: bool) -> str:
    """The line with the end that it has when the next follows it."""
    if len(line) == 1 and line.isupper() and line not in "AI":  # an initial, set large
        return line
    hyphen, right = _HYPHEN.search(line), re.match(r"\w+", below)
    if not hyphen or not right:
        return f"{line} "
    left, whole = hyphen[1], line[: hyphen.end(1)]
    if line[-1] == "\xad":
        return whole
    is_one_word = f"{left}{right[0]}".lower() in words
    if right[0] in _CONJUNCTIONS and not is_one_word:  # "Bus- und Bahnfahrer"
        return f"{line} "
    is_compound = (
        not (right[0].islower() and left[-1].islower())
        or f"{left}-{right[0]}".lower() in words
        or bool(_COLOURS.fullmatch(left) and _COLOURS.match(right[0]))
    )
    is_dash = line[-2] == " "
    if not is_compound and (is_one_word or (hyphenated and not is_dash)):
        return whole
    return f"{line} " if is_dash else line
