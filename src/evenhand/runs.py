"""Output that appears whole or not at all, and work that resumes where it stopped."""

import json
import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from evenhand.errors import EvenhandError

RUN_FORMAT_VERSION = 1
_PATIENCE = (0.1, 0.2, 0.5, 1, 2, 4)  # seconds between tries at a rename


@contextmanager
def locked(out: Path | None) -> Iterator[None]:
    """Hold an output against other runs. The system frees it when a run is killed."""
    with ExitStack() as held:
        if out is not None:
            _lock(Path(out), held)
        yield


def _lock(out: Path, held: ExitStack) -> None:
    from filelock import FileLock, Timeout  # takes a moment to import

    # Where no lock can be made, the checks of the output say why, or the run goes on without.
    with suppress(OSError, NotImplementedError):
        whole = out.resolve()
        for folder in reversed([each for each in whole.parents if not each.exists()]):
            held.callback(_remove, folder.rmdir)
        lock = FileLock(whole.parent / f".{whole.name}.lock", blocking=False, is_singleton=True)
        try:
            held.enter_context(lock)
        except Timeout:
            raise EvenhandError(
                f"{out} is being written by another run. Wait for that to end, or stop it. "
                "Or give --out another name."
            ) from None
        if lock.lock_counter == 1:
            held.callback(_remove, Path(lock.lock_file).unlink)


def _remove(removal: Callable[[], None]) -> None:
    with suppress(OSError):
        removal()


def rename(path: Path, target: Path) -> None:
    """On Windows, a virus scanner or a sync client holds a new file for a moment."""
    for seconds in _PATIENCE:
        with suppress(PermissionError):
            path.replace(target)
            return
        time.sleep(seconds)
    path.replace(target)


def room_below(folder: Path) -> int:
    """Return how many characters a path may add to the folder's. Windows allows 259 in all."""
    return (259 if sys.platform == "win32" else 1023) - len(str(folder.absolute()))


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
        rename(staged, path)
    finally:
        staged.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill, whose files and folders then move to `path`. Others there stay."""
    home = path if path.is_dir() else path.parent
    home.mkdir(parents=True, exist_ok=True)
    # Not by tempfile, whose folders are private on Windows, like all that is moved out of them.
    temporary = home / f".{secrets.token_hex(4)}.partial"
    staged = temporary / "output"
    staged.mkdir(parents=True)
    try:
        yield staged
        if home != path:
            rename(staged, path)
        else:
            for file in staged.iterdir():
                if file.is_dir() and (path / file.name).exists():
                    rename(path / file.name, temporary / f"old-{file.name}")
                rename(file, path / file.name)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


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
    with locked(out):
        yield from _work_folder(Path(f"{out.resolve()}.partial"), manifest, force)


def _work_folder(work: Path, manifest: Mapping[str, object], force: bool) -> Iterator[Path]:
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


def has_begun(out: Path, manifest: Mapping[str, object]) -> bool:
    """Tell whether `OUT.partial` holds unfinished work of this very job."""
    record = Path(f"{out.resolve()}.partial") / "manifest.json"
    return record.exists() and manifest.items() <= json.loads(record.read_bytes()).items()
