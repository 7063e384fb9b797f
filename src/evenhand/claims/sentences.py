"""Cut text into sentences without altering it.

The permissively licensed splitters cut after German ordinals ("Der 3. Parteitag") or keep a long
quotation in one piece, and they can't tell a headline from a hard-wrapped line.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from evenhand.claims.languages import RULES, guess_language
from evenhand.claims.languages.rules import LanguageRules

Span = tuple[int, int]

QUOTES = "\"„“”‟«»‚‘’'‹›"


_STOP = re.compile(
    rf"(?<![.!?…])([.!?…]++)((?:[{QUOTES})\]]|[ \u00a0\u202f][»›](?=[\s,;)]|\.(?!\.)|$))*+)"
)
_NEXT_WORD = re.compile(
    rf"[\s{QUOTES}(\[–—•*-]{{0,200}}+([CDJLNS]['’](?=\w)|\w[\w\u0300-\u036f\u00ad]{{0,40}})?"
)
_INITIALS = re.compile(r"([^\W\d]{1,2}\.)*[^\W\d]|([^\W\d]{1,4}\.)+[^\W\d]{1,2}")
_DATE = re.compile(
    r"(?<![\d.])[0-3]?\d\.[ \u00a0]?(?:0?[1-9]|1[0-2])\.(?:[ \u00a0](?:19|20)\d\d\b)?"
)
_LINE = re.compile(r"[^\n\r\u2028\u2029\f\v\x85]+")
_CONTENT = re.compile(r"[^\s\u200b\ufeff](?:.*[^\s\u200b\ufeff])?", re.DOTALL)
_WRAP_WIDTHS = range(25, 135)
_BULLETS = "•▪‣◦●■►"
LIST_MARK = re.compile(rf"[{_BULLETS}·]\s*|(?:[-–—*]|\d\d?[.)]|\(?[a-z\d]\))[ \t\u00a0]+")
_BULLET = re.compile(rf"(?<=\s)[{_BULLETS}]")


def split_sentences(text: str) -> list[Span]:
    """Return the sentences' spans, trimmed of white space. Nothing else is left out."""
    rules = RULES[guess_language(text)]
    cuts = {0, len(text), *_line_cuts(text, rules), *_stop_cuts(text, rules)}
    cuts.update(bullet.start() for bullet in _BULLET.finditer(text))
    cuts.update(_note_cuts(text, rules))
    pieces = (_CONTENT.search(text, start, end) for start, end in pairwise(sorted(cuts)))
    return [piece.span() for piece in pieces if piece]


def _plain(word: str) -> str:
    return unicodedata.normalize("NFC", word).replace("\u00ad", "")


def _word_after(text: str, position: int) -> str:
    match = _NEXT_WORD.match(text, position)
    return _plain(match[1] or "") if match else ""


def _opens_sentence(word: str, rules: LanguageRules) -> bool:
    return len(word) > 1 and word.istitle() and rules.is_function_word(word.lower())


def _note_cuts(text: str, rules: LanguageRules) -> Iterator[int]:
    """Yield both ends of each note of applause, unless it interrupts a sentence."""
    for note in rules.genres.note.finditer(text):
        before = text[max(0, note.start() - 20) : note.start()].rstrip()
        is_between = not before or before[-1] in f".!?:)]{QUOTES}"
        if is_between and text[note.end() : note.end() + 1].isspace():
            yield from note.span()


def _stop_cuts(text: str, rules: LanguageRules) -> Iterator[int]:
    dates = _DATE.finditer(text) if rules.ordinal else ()  # as in "ab 1. 3. 2016"
    in_dates = {at for date in dates for at in range(date.start(), date.end() - 1)}
    for stop in _STOP.finditer(text):
        if stop.start() in in_dates:
            continue
        following = _word_after(text, stop.end())
        opens = _opens_sentence(following, rules)
        spaced = text[stop.end() : stop.end() + 1].isspace()
        if following[:1].islower() or not (spaced or (opens and text[stop.end()].isalpha())):
            continue
        if stop[1] in ("...", "…") or stop[2][-1:] in (")", "]"):
            ends = opens or stop[1] == "."  # else an omission, or an aside such as "(!)"
        elif stop[1] == "." and not stop[2]:
            before = _plain(text[max(0, stop.start() - 60) : stop.start()]).split()[-2:]
            line = text[max(0, stop.start() - 8) : stop.start()].rpartition("\n")
            is_numbering = line[1] and line[2].strip().isdigit() and len(line[2].strip()) < 3
            ends = not is_numbering and _full_stop_ends(before, following, rules)
        else:
            ends = True
        if ends:
            yield stop.end()


def _full_stop_ends(before: list[str], following: str, rules: LanguageRules) -> bool:
    """Tell whether a full stop ends the sentence, rather than an abbreviation or an ordinal."""
    earlier, word = (part.lstrip(QUOTES + "([") for part in ["", "", *before][-2:])
    word = rules.elision.sub("", word) if rules.elision else word
    last_part = re.split(r"[-/]", word)[-1]
    if word.isdigit() and len(word) < 3 and (not earlier or before[-1].startswith("(")):
        return False  # the number of a list item, or as in "(21. Bezirk)"
    if last_part in rules.capital_abbreviations or (
        last_part.lower() in rules.leading_abbreviations
        and not last_part.isupper()
        and last_part not in rules.not_abbreviations
    ):
        return False
    if _opens_sentence(following, rules):
        return True
    if rules.ordinal and rules.ordinal.fullmatch(word):
        counted = earlier.lower() in rules.linking or earlier.endswith((".", ",", ":"))
        return not (counted or word.isalpha() or following.lower() in rules.after_ordinals)
    if last_part == "Art":
        return not following[:1].isdigit()
    is_web_address = "." in word and word.islower() and len(word.split(".")[0]) > 2
    return is_web_address or not (
        _INITIALS.fullmatch(last_part) or last_part.lower() in rules.trailing_abbreviations
    )


def _line_cuts(text: str, rules: LanguageRules) -> Iterator[int]:
    """Yield the line ends that end a headline or a paragraph, as opposed to hard wraps."""
    for block in _blocks(text):
        lengths = sorted(len(line[0].rstrip()) for line in block)
        width = lengths[len(lengths) * 9 // 10]  # one overlong address mustn't set the width
        # A wrapped line may begin with a dash or a date too, but rarely do two.
        items = {line.start() for line in block if LIST_MARK.match(line[0].lstrip())}
        for line, next_line in pairwise(block):
            is_item = next_line.start() in items and (len(items) > 1 or line[0][-1] == ":")
            if is_item or not _wraps(line[0].rstrip(), next_line[0].strip(), width, rules):
                yield line.end()
        yield block[-1].end()


def _blocks(text: str) -> Iterator[list[re.Match[str]]]:
    """Yield runs of lines with no blank line between them."""
    block: list[re.Match[str]] = []
    for line in _LINE.finditer(text):
        if line[0].isspace():
            continue
        if block and text[block[-1].end() : line.start()] not in ("\n", "\r", "\r\n"):
            yield block
            block = []
        block.append(line)
    if block:
        yield block


def _wraps(line: str, next_line: str, width: int, rules: LanguageRules) -> bool:
    following = _word_after(next_line, 0)
    last_word = line.rsplit(maxsplit=1)[-1]
    if next_line.startswith(("- ", "* ", "• ")):
        return False
    if line.endswith(("-", ",", "\u00ad")) or last_word in rules.linking:
        return True
    if following[:1].islower():
        return True
    if _opens_sentence(following, rules) and not line.endswith(":"):
        return False
    next_word_would_not_fit = len(line) + 1 + len(next_line.split(maxsplit=1)[0]) > 0.85 * width
    return width in _WRAP_WIDTHS and next_word_would_not_fit


_NOISE = re.compile(
    r"(?P<hyphenation>(?<=[^\W\d_])[-\u00ad][ \t]*\r?\n\s*(?=[a-zäöüß])(?!(?:und|oder|bis)\b))"
    r"|(?P<wrapped_compound>(?<=\w-)[ \t]*\r?\n\s*(?=[A-ZÄÖÜ]))"
    r"|(?P<invisible>[\u00ad\u200b-\u200f\u2060\ufeff]+)"
    r"|(?P<space>\s{2,}|[^\S ])"
    r"|(?P<composable>\w[\u0300-\u036f]+|[\ufb00-\ufb06])"
)
_COMPOSABLE = re.compile(r"[\u0300-\u036f\ufb00-\ufb06]")


def is_normal(text: str) -> bool:
    """Tell quickly that `normalise` has nothing to do, as with most sentences."""
    return text.isprintable() and "  " not in text and not _COMPOSABLE.search(text)


def normalise(text: str) -> tuple[str, list[Span]]:
    """Undo what typesetting did; also give each resulting character's span in `text`."""
    parts: list[str] = []
    origins: list[Span] = []
    position = 0
    for noise in () if is_normal(text) else _NOISE.finditer(text):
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


def replace_spans(text: str, spans: list[Span], placeholder: str) -> str:
    starts, ends = [0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)]
    return placeholder.join(text[start:end] for start, end in zip(starts, ends, strict=True))
