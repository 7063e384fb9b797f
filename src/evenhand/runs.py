"""Output that appears whole or not at all, and work that resumes where it stopped."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from evenhand.errors import EvenhandError

RUN_FORMAT_VERSION = 1


def check_output_file(path: Path, force: bool, inputs: Iterable[Path] = ()) -> None:
    if path.is_dir():
        raise EvenhandError(f"{path} is a folder. Give --out a file name.")
    if path.exists() and any(path.samefile(each) for each in inputs):
        raise EvenhandError(f"{path} is also an input. Give --out another name.")
    if path.exists() and not force:
        raise EvenhandError(f"{path} exists. Choose another name, or add --force to replace it.")
    _check_writable(path)
    try:
        with suppress(FileNotFoundError):
            path.open("rb+").close()  # Windows refuses a file that Excel has open
    except PermissionError:
        raise EvenhandError(f"{path} is open in another program. Close it there.") from None


def check_output_folder(path: Path, force: bool) -> None:
    if path.exists() and not path.is_dir():
        raise EvenhandError(f"{path} is a file. Give --out a folder's name.")
    if path.exists() and any(path.iterdir()) and not force:
        raise EvenhandError(
            f"{path} exists and is not empty. Choose another name, or add --force to replace "
            "Evenhand's files in it."
        )
    _check_writable(path)


def _check_writable(path: Path) -> None:
    nearest = next(each for each in [path, *path.absolute().parents] if each.exists())
    if nearest != path and not nearest.is_dir():
        raise EvenhandError(f"{path} can't be written: {nearest} is a file, not a folder.")
    if not os.access(nearest, os.W_OK):
        raise EvenhandError(f"{path} can't be written: no permission. Choose another place.")


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yield a file to write, which takes the place of `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield staged
        with staged.open("rb+") as file:
            os.fsync(file.fileno())
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill, whose files and folders then move to `path`. Others there stay."""
    home = path if path.is_dir() else path.parent
    home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", ".", home) as temporary:
        staged = Path(temporary) / "output"
        staged.mkdir()
        yield staged
        if home != path:
            staged.rename(path)
        else:
            for file in staged.iterdir():
                if file.is_dir() and (path / file.name).exists():
                    (path / file.name).rename(Path(temporary) / f"old-{file.name}")
                file.replace(path / file.name)


def move_into(folder: Path, out: Path) -> None:
    """Move files into a folder. Those of the same names are replaced, and others left alone."""
    if not out.exists():
        out.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(folder, out)
        return
    for path in sorted(folder.iterdir(), key=Path.is_file):  # the listing last
        if path.is_dir():
            move_into(path, out / path.name)
        else:
            shutil.move(path, out / path.name)


@contextmanager
def resumable(out: Path | None, manifest: Mapping[str, object], force: bool) -> Iterator[Path]:
    """Yield the `work_folder` for an output folder, or a temporary one if there is no output."""
    if out is None:
        with tempfile.TemporaryDirectory() as temporary:
            yield Path(temporary)
        return
    check_output_folder(out, force)
    with work_folder(out, manifest, force) as work:
        yield work


@contextmanager
def work_folder(out: Path, manifest: Mapping[str, object], force: bool) -> Iterator[Path]:
    """Yield a folder for checkpoints, `OUT.partial`, that lasts until the block ends well.

    The manifest holds all that the result depends on, so that only the same job resumes.
    """
    work = Path(f"{out.resolve()}.partial")
    record = work / "manifest.json"
    wanted = json.loads(json.dumps({"format_version": RUN_FORMAT_VERSION, **manifest}))
    if record.exists():
        found = json.loads(record.read_text(encoding="utf-8"))
        changed = sorted(key for key in wanted | found if wanted.get(key) != found.get(key))
        if changed and not force:
            raise EvenhandError(
                f"{work} holds an unfinished run that differs in: {', '.join(changed)}. "
                "Repeat that command to finish it, or add --force to start afresh."
            )
        if changed:
            shutil.rmtree(work)
    elif work.exists():
        raise EvenhandError(f"{work} is in the way. Move it, or give --out another name.")
    if not work.exists():
        with replacing_folder(work) as staged:
            (staged / record.name).write_text(json.dumps(wanted, indent=2), encoding="utf-8")
    try:
        yield work
    except BaseException:
        # With nothing to resume, the folder would only block a corrected command.
        if list(work.iterdir()) == [record]:
            shutil.rmtree(work)
        raise
    shutil.rmtree(work)


def absolute_if_folder(name: str) -> str:
    """Make a folder's path absolute, so that a model finds its encoder from anywhere."""
    is_folder = name not in ("bundled", "spacy") and Path(name).is_dir()
    return str(Path(name).resolve()) if is_folder else name
