"""Find the files in folders, zips and compressed files."""

import bz2
import gzip
import lzma
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from evenhand.claims.formats.source import Probe
from evenhand.errors import EvenhandError, UnreadableFileError
from evenhand.limits import UNPACKED_SIZE
from evenhand.tables.containers import opened_zip, unpacking

_COMPRESSED: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"BZh91AY": bz2.open,
}
_DEEPEST = 3
_LITTER = re.compile(r"thumbs\.db|desktop\.ini|.*\.\w+-(wal|shm|journal)", re.IGNORECASE)


@dataclass(frozen=True)
class InputFile:
    path: Path  # as the user knows it: "archive.zip/2015/a.docx" for a packed one
    name: str  # from which its articles get ids if they have none
    unpack: Callable[[], IO[bytes]] | None = None
    depth: int = 0


def find_files(paths: Sequence[Path]) -> list[InputFile]:
    if not paths:
        raise EvenhandError("Name at least one file or folder to read.")
    files: dict[Path, Path] = {}
    for path in paths:
        if path.is_dir():
            found = [
                file
                for file in sorted(path.rglob("*"))
                if file.is_file() and _is_content(file.relative_to(path).parts)
            ]
            if not found:
                raise EvenhandError(f"{path}: this folder holds no files.")
        elif path.is_file():
            found = [path]
        else:
            fault = "is not an ordinary file" if path.exists() else "does not exist"
            raise EvenhandError(f"{path} {fault}. Check the name.")
        files |= {Path(os.path.normpath(file.absolute())): file for file in found}
    folders = [os.path.normpath((p if p.is_dir() else p.parent).absolute()) for p in paths]
    root = os.path.commonpath(folders) if len({Path(f).anchor for f in folders}) == 1 else None
    return [
        InputFile(file, printable((full.relative_to(root) if root else full).with_suffix("")))
        for full, file in files.items()
    ]


def printable(path: Path) -> str:
    """A name on disk needn't be valid Unicode."""
    return os.fsencode(path.as_posix()).decode(errors="replace")


def is_packed(probe: Probe) -> bool:
    is_document = {"[Content_Types].xml", "mimetype"}.intersection(probe.members)
    return bool(probe.members and not is_document) or probe.start.startswith(tuple(_COMPRESSED))


def members(file: InputFile, probe: Probe, alone: bool) -> Iterator[InputFile]:
    """A zip that is the only input names its articles as its folder would."""
    if file.depth == _DEEPEST:
        raise UnreadableFileError(f"{file.path} is packed {_DEEPEST} times over. Unpack it first.")
    for signature, open_file in _COMPRESSED.items():
        if probe.start.startswith(signature):
            inner = Path(file.path.stem)
            name = file.name.removesuffix(inner.suffix)
            yield InputFile(file.path / inner, name, partial(open_file, probe.path), file.depth + 1)
            return
    with opened_zip(probe.path) as archive:
        paths = {
            PurePosixPath(m.filename.replace("\\", "/").lstrip("/")): m for m in archive.filelist
        }
        paths = {path: m for path, m in paths.items() if not m.is_dir() and _is_content(path.parts)}
        if not paths:
            raise UnreadableFileError(f"{file.path} is empty: it holds no files.")
        for path, member in sorted(paths.items()):
            name = ("" if alone else f"{file.name}/") + str(path.with_suffix(""))
            yield InputFile(file.path / path, name, partial(archive.open, member), file.depth + 1)


class Unpacker:
    """One for each input, so that zips inside a zip count towards the same limit."""

    def __init__(self) -> None:
        self._size = 0

    @contextmanager
    def on_disk(self, file: InputFile) -> Iterator[Path]:
        if file.unpack is None:
            yield file.path
            return
        # Windows can't delete a file that a reader which failed still has open.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            # A member's own name could lead out of the folder.
            suffix = file.path.suffix if file.path.suffix[1:].isalnum() else ""
            path = Path(folder) / f"unpacked{suffix[:20]}"
            with unpacking(file.path), file.unpack() as packed, path.open("wb") as unpacked:
                while block := packed.read(1 << 20):
                    self._size += len(block)
                    UNPACKED_SIZE.check(self._size, file.path)
                    unpacked.write(block)
            yield path


def _is_content(parts: Sequence[str]) -> bool:
    """False for what operating systems, editors, SQLite and our own runs leave in folders."""
    if any(folder.endswith(".partial") for folder in parts[:-1]):
        return False
    hidden = any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in parts)
    return bool(parts) and not hidden and not _LITTER.fullmatch(parts[-1])
