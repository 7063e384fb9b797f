"""Open a project of any version, to work in it or only to read it."""

import filecmp
import glob
import logging
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

from evenhand.claims.project.database import FORMAT_VERSION, Project, create_tables, is_project_file
from evenhand.claims.project.index import catch_up
from evenhand.claims.project.migration import migrate
from evenhand.errors import EvenhandError, UnreadableFileError
from evenhand.runs import check_output_file, replacing_file

log = logging.getLogger(__name__)


def open_project(path: Path) -> Project:
    """Return the project at a path. A new one is made, and one of version 1 is migrated."""
    if path.is_dir():
        raise EvenhandError(f"{path} is a folder, and a project is one file. {_usage(path)}")
    if not path.exists() or not path.stat().st_size:
        check_output_file(path, force=True)
        with replacing_file(path) as staged, closing(sqlite3.connect(staged)) as db, db:
            create_tables(db)
    if _version(path) < FORMAT_VERSION:
        _upgrade(path.resolve())
    catch_up(project := Project(path))
    return project


@contextmanager
def read_project(path: Path) -> Iterator[Project]:
    """Yield a project to read. Its file stays as it is, so an earlier release still opens it."""
    is_old = _version(path) < FORMAT_VERSION
    if not is_old and not Project(path).rows("SELECT 1 FROM stale LIMIT 1"):
        yield Project(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Project(Path(folder) / path.name)
        if is_old:
            migrate(Project(path), copy.path)
        else:
            with Project(path).transaction() as db, closing(sqlite3.connect(copy.path)) as target:
                db.backup(target)
            catch_up(copy)
        yield copy


def _version(path: Path) -> int:
    if not is_project_file(path):
        raise UnreadableFileError(f"{path} is not a review project. {_usage(path)}")
    if (version := Project(path).setting("format_version")) not in (1, FORMAT_VERSION):
        raise UnreadableFileError(
            f"{path} has format_version {version!r}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade Evenhand."
        )
    return int(version)


def _usage(path: Path) -> str:
    return (
        "Name the project first, and then the articles to add: "
        f"evenhand claims review my-project.evenhand {path}"
    )


def _upgrade(path: Path) -> None:
    """Build the new version beside the old. Until it is whole, the old one is not touched."""
    check_output_file(path, force=True)
    for name in (path.name, f"{path.stem}-v1-backup{path.suffix}"):
        for litter in path.parent.glob(f".{glob.escape(name)}.*.partial*"):  # of a killed run
            litter.unlink()
    backup = _backup(path)
    with replacing_file(path) as staged:
        migrate(Project(path), staged)
        shutil.copymode(path, staged)
        if not filecmp.cmp(path, backup, shallow=False):
            raise EvenhandError(
                f"{path} changed while it was being upgraded. Close it in the other window, and "
                "open it again."
            )
    log.info("%s is upgraded to this release's format. %s has it as it was.", path.name, backup)


def _backup(path: Path) -> Path:
    for number in count(1):
        backup = path.with_stem(f"{path.stem}-v1-backup" + f"-{number}" * (number > 1))
        if not backup.exists():
            with replacing_file(backup) as staged:
                shutil.copyfile(path, staged)
        if filecmp.cmp(path, backup, shallow=False):
            break
    return backup
