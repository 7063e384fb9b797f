"""Turn a file's bytes into text, in the encoding that it was saved in."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

from evenhand.errors import EvenhandError, Question, UnreadableFileError
from evenhand.limits import ARTICLE_LENGTH, longest_record

USUAL_ENCODINGS = ("utf-8", "cp1252", "mac_roman", "cp850", "cp1250", "cp1251", "cp1254", "utf-16")
_SAMPLE = 1 << 16
_UTF_16 = ("utf-16", "utf-16-le", "utf-16-be")
_CODE_PAGES = ("cp1252", "mac_roman", "cp850")  # those of Excel's three kinds of CSV
# What German, French and English texts hardly hold, but a wrong code page makes of their letters.
_ODD = re.compile(
    r"[^\0-\x7f\xa0\xadäöüÄÖÜßàâçéèêëîïôùûÀÇÉÈáíóúñ„“”‚‘’«»‹›–—…€£§°©®•·²]|\w[„”‚§]\w"
)


def encoding_of(sample: bytes, stated: str | None = None) -> str | None:
    """None if the bytes aren't text. `stated` holds for all that isn't plainly Unicode."""
    # A sample may end within a character, which counts as a fault only if there is no other clue.
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(sample, sample[:-3].isascii())
    faults = text.count("\ufffd") - sample.count("\ufffd".encode())
    is_wide = b"\0" in sample[:4096] or sample.startswith((b"\xff\xfe", b"\xfe\xff"))
    if sample.startswith(codecs.BOM_UTF8) or not (faults or is_wide):
        return "utf-8-sig"
    if stated and not is_wide:
        return stated
    # A code page would garble the whole of a file that is UTF-8 but for a few faults.
    if not is_wide and 2 * faults <= len(text) - len(text.encode("ascii", "ignore")):
        return "utf-8-sig"
    if not is_wide and not _ODD.search(sample.decode("cp1252", "replace")):
        return "cp1252"
    import chardet  # takes a moment to import

    choices = _UTF_16 if is_wide else _CODE_PAGES
    found = chardet.detect(
        sample, include_encodings=choices, no_match_encoding=None, empty_input_encoding=None
    )["encoding"]
    return found and codecs.lookup(found).name


def sample_of(path: Path) -> bytes:
    """The first block that isn't plain ASCII, which every encoding spells alike."""
    with path.open("rb") as file:
        if b"\0" in (first := file.read(_SAMPLE))[:4096] or not first.isascii():
            return first + file.read(_SAMPLE)
        blocks = iter(partial(file.read, _SAMPLE), b"")
        return next((b" " * 4096 + b + file.read(_SAMPLE) for b in blocks if not b.isascii()), b"")


def checked_encoding(name: str) -> str:
    try:
        b"a".decode(name, "ignore")
    except (LookupError, ValueError):
        raise EvenhandError(
            f"There is no encoding '{name}'. Give --encoding one such as "
            f"{', '.join(USUAL_ENCODINGS)}."
        ) from None
    return name


@contextmanager
def open_text(path: Path, encoding: str | None = None, errors: str = "strict") -> Iterator[TextIO]:
    """Line ends are left as they are."""
    if (found := encoding_of(sample_of(path), encoding)) is None:
        raise UnreadableFileError(f"{path} is not a text file. Save it as UTF-8 text.")
    try:
        with path.open(encoding=found, errors=errors, newline="") as file:
            yield file
    except UnicodeError:
        with path.open(encoding=found, errors="replace") as file:
            line = next((n for n, text in enumerate(lines(file), 1) if "\ufffd" in text), 1)
        problem = f"{path}, line {line}: a character is damaged or the file is cut off."
        raise UnreadableFileError(
            f"{problem} Save it again as UTF-8. Or name its encoding with --encoding.",
            Question(str(path), "encoding", problem, choices=USUAL_ENCODINGS),
        ) from None


def lines(file: TextIO) -> Iterator[str]:
    """Like iterating over the file, but a line can't fill the memory."""
    longest, number = longest_record(), 0
    while line := file.readline(longest):
        number += 1
        if len(line) == longest:
            raise ARTICLE_LENGTH.refusal(f"{file.name}, line {number}")
        yield line


def doubt_about(path: Path) -> str | None:
    """A sentence that shows the words which a guessed code page may have garbled."""
    sample = sample_of(path)
    if (found := encoding_of(sample)) is None or found.startswith("utf"):
        return None
    words = zip(sample.split(), sample.decode(found, "replace").encode().split(), strict=True)
    odd = [
        word.decode()[-30:] for raw, word in words if _ODD.search(raw.decode("cp1252", "replace"))
    ]
    if not odd:
        return None
    shown = ", ".join(f"'{word}'" for word in list(dict.fromkeys(odd))[:3])
    return f"{path} is not UTF-8, and is read as {found}, which gives words such as {shown}."
