import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from evenhand.cache import cached


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EVENHAND_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("evenhand.cache._MOST_ENTRIES", 8)
    return tmp_path / "cache"


def test_of_several_workers_one_makes_it():
    made = []

    def make():
        made.append(1)
        time.sleep(0.1)
        return {"a": b"content"}

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: cached({"key": 1}, make), range(4)))
    assert (found, made) == ([{"a": b"content"}] * 4, [1])


@pytest.mark.parametrize("damage", [lambda b: b[:-30], lambda b: b.replace(b"old", b"odd")])
def test_a_damaged_entry_is_made_again(folder, damage):
    cached({}, lambda: {"a": b"old"})
    (entry,) = folder.glob("*.zip")
    entry.write_bytes(damage(entry.read_bytes()))
    assert cached({}, lambda: {"a": b"new"}) == cached({}, dict) == {"a": b"new"}


def test_a_cache_that_cannot_be_written_only_costs_time(folder, caplog):
    folder.write_text("a file")
    assert cached({}, lambda: {"a": b"1"}) == {"a": b"1"}
    assert "EVENHAND_CACHE" in caplog.text


def test_the_entries_used_last_are_kept_and_so_are_other_files(folder):
    folder.mkdir()
    (folder / "mine.zip").write_text("mine")
    for number in range(12):
        assert cached({"n": 0}, lambda n=number: {"a": bytes([n])}) == {"a": b"\0"}
        cached({"n": number}, lambda: {"a": b"other"})
        for file in folder.iterdir():
            os.utime(file, (0, file.stat().st_mtime - 10))
    assert len(list(folder.glob("*.zip"))) == 8 + 1
    assert (folder / "mine.zip").exists()
