import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from evenhand import claims
from evenhand.claims.project.opening import open_project
from tests.claims.review.office import Office, statuses
from tests.toy import FIXTURES, read_jsonl

OLD = FIXTURES / "project-v1.evenhand"
EXPECTED = read_jsonl(FIXTURES / "project-v1.jsonl")


@pytest.fixture
def old(tmp_path):
    return shutil.copyfile(OLD, tmp_path / "old.evenhand")


def as_corpus(path):
    return [article.to_dict() for article in claims.read(path)]


@pytest.mark.parametrize("version", [1, 2])
def test_each_version_reads_as_it_did_and_is_left_as_it_is(tmp_path, version):
    fixture = FIXTURES / f"project-v{version}.evenhand"
    path = shutil.copyfile(fixture, tmp_path / "p.evenhand")
    assert as_corpus(path) == read_jsonl(fixture.with_suffix(".jsonl"))
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], fixture.read_bytes())


def test_version_1_migrates_whole_with_a_backup_and_takes_decisions(old, tmp_path):
    office = Office(tmp_path, old)
    assert (tmp_path / "old-v1-backup.evenhand").read_bytes() == OLD.read_bytes()
    assert (office.project.setting("format_version"), as_corpus(old)) == (2, EXPECTED)
    concepts = [(c["code"], c["name"], c["accepted"]) for c in office.call("GET", "concepts")]
    assert concepts == [("101", "Busse", 2), ("102", "Parks", 0)]
    # Eleven decisions on the page, one of them undone, and one from a file.
    query = "SELECT count(*), sum(live) FROM changes JOIN steps ON step = steps.id"
    assert tuple(office.project.rows(f"{query} WHERE kind = 'decision'")[0]) == (12, 11)
    shown = office.open(3)
    assert statuses(shown) == [(0, "accepted"), (38, "rejected")]
    assert statuses(office.undo_step(3, shown["last_step"])) == [(0, "open"), (38, "open")]
    assert office.code(1, [0], coder="Cem")["finished"]
    assert office.call("POST", "sample", size=2) == {"drawn": 2}


KILL = """
import os, signal, sys
from pathlib import Path
from evenhand.claims.project import migration, opening

module, name, calls = sys.argv[2].split()
owner = {"migration": migration, "shutil": opening.shutil, "os": os}[module]
original, made = getattr(owner, name), []

def dying(*arguments):
    made.append(original(*arguments))
    if len(made) == int(calls):
        os.kill(os.getpid(), signal.SIGKILL)

setattr(owner, name, dying)
opening.open_project(Path(sys.argv[1]))
"""


@pytest.mark.parametrize("moment", ["shutil copyfile 1", "migration follow 3", "os fsync 2"])
def test_a_kill_in_the_middle_loses_nothing(old, tmp_path, moment):
    killed = subprocess.run([sys.executable, "-c", KILL, old, moment], check=False)
    assert (killed.returncode, old.read_bytes()) == (-signal.SIGKILL, OLD.read_bytes())
    assert open_project(old).setting("format_version") == 2
    assert as_corpus(old) == EXPECTED
    assert {each.name for each in tmp_path.iterdir()} == {old.name, "old-v1-backup.evenhand"}
    assert (tmp_path / "old-v1-backup.evenhand").read_bytes() == OLD.read_bytes()


def test_an_earlier_backup_is_not_overwritten(old, tmp_path):
    (tmp_path / "old-v1-backup.evenhand").write_bytes(b"last year's")
    open_project(old)
    assert (tmp_path / "old-v1-backup.evenhand").read_bytes() == b"last year's"
    assert (tmp_path / "old-v1-backup-2.evenhand").read_bytes() == OLD.read_bytes()


def test_a_copy_of_version_1_merges_by_the_history_that_it_shares(old, tmp_path):
    copy = shutil.copyfile(OLD, tmp_path / "laptop.evenhand")
    with closing(sqlite3.connect(copy)) as db, db:
        db.execute(
            "INSERT INTO decisions VALUES (NULL, 'later', 3, 'Ada', '2026-12-26T09:00:00+00:00',"
            """ '0-18-1', 'accepted', '{"start": 0, "end": 18, "actor": "Aksoy"}', NULL)"""
        )
    office = Office(tmp_path, old)
    assert office.add_file(copy).startswith("laptop.evenhand: Ada: 1 decision on 1 article")
    assert "has all of it already" in office.add_file(OLD)
    assert office.coded("actor") == [("Anna Brandl",), ("Anna Brandl",), ("Aksoy",), (None,)]
    assert office.call("GET", "conflicts") == []
