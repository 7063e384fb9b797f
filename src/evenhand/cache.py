"""Files that are slow to make and safe to lose, kept outside any project."""

import hashlib
import json
import logging
import os
import zipfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock

from evenhand.runs import replacing_file

log = logging.getLogger(__name__)

Files = dict[str, bytes]

_MOST_ENTRIES = 8  # those used last


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "evenhand"
    return Path(os.environ.get("EVENHAND_CACHE") or usual).expanduser()


def cached(key: Mapping[str, object], make: Callable[[], Files]) -> Files:
    """Return what `make` gave for this key. One process makes it, while any others wait."""
    digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
    path = cache_folder() / f"evenhand-{digest[:24]}.zip"
    if files := _read(path):
        return files
    with ExitStack() as held:
        with suppress(OSError):  # then writing fails too, and says why
            path.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(path.with_name("evenhand.lock")))
        if files := _read(path):
            return files
        files = make()
        try:
            _write(path, files)
        except OSError as error:
            log.warning(
                f"{path.parent} can't be written ({error.strerror}), so the next run will repeat "
                "this step. Set EVENHAND_CACHE to a folder with room."
            )
        return files


def _read(path: Path) -> Files | None:
    """Return an entry's files. A zip has checksums, so a damaged one counts as missing."""
    try:
        with zipfile.ZipFile(path) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
    except (OSError, EOFError, zipfile.BadZipFile):
        return None
    with suppress(OSError):
        os.utime(path)
    return files


def _write(path: Path, files: Files) -> None:
    entries = sorted(path.parent.glob("evenhand-*.zip"), key=lambda each: -each.stat().st_mtime)
    left_by_a_kill = path.parent.glob(".evenhand-*.partial")
    for stale in [*entries[_MOST_ENTRIES - 1 :], *left_by_a_kill]:
        stale.unlink(missing_ok=True)
    with replacing_file(path) as staged, zipfile.ZipFile(staged, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
