import subprocess
import sys
from types import SimpleNamespace

import pytest

from evenhand import EvenhandError, runs
from evenhand.runs import check_output_file, replacing_file, replacing_folder, resumable


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), replacing_file(path) as staged:
        staged.write_text("half")
        raise OSError("full")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_folder_never_appears(tmp_path):
    with pytest.raises(KeyboardInterrupt), replacing_folder(tmp_path / "out") as staged:
        (staged / "a").write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_replacing_a_folder_spares_the_users_own_files(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    (tmp_path / "report").write_text("old")
    with replacing_folder(tmp_path) as staged:
        (staged / "report").write_text("new")
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {
        "thesis.txt": "mine",
        "report": "new",
    }


def test_an_input_is_not_overwritten_even_by_force(tmp_path):
    path = tmp_path / "in.csv"
    path.touch()
    with pytest.raises(EvenhandError, match="also an input"):
        check_output_file(path, force=True, inputs=[path])


def test_only_the_same_job_resumes(tmp_path):
    out = tmp_path / "out"
    with pytest.raises(KeyboardInterrupt), resumable(out, {"seed": 1}, force=False) as work:
        (work / "checkpoint").touch()
        raise KeyboardInterrupt
    with pytest.raises(EvenhandError, match="differs in: seed"), resumable(out, {"seed": 2}, False):
        pass
    with pytest.raises(KeyboardInterrupt), resumable(out, {"seed": 1}, force=True) as work:
        assert (work / "checkpoint").exists()
        raise KeyboardInterrupt
    with resumable(out, {"seed": 2}, force=True) as work:
        assert not (work / "checkpoint").exists()
    assert list(tmp_path.iterdir()) == []


def test_a_run_that_fails_before_any_work_does_not_block_the_next(tmp_path):
    with pytest.raises(EvenhandError), resumable(tmp_path / "out", {"encoder": "typo"}, False):
        raise EvenhandError("no such encoder")
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_another_program_holds_is_refused_before_the_work(tmp_path, monkeypatch):
    def locked(*_):
        raise PermissionError

    (tmp_path / "open.xlsx").touch()
    monkeypatch.setattr(type(tmp_path), "open", locked)
    with pytest.raises(EvenhandError, match="open in another program"):
        check_output_file(tmp_path / "open.xlsx", force=True)


HOLDER = """import sys, pathlib, evenhand.runs as runs
with runs.locked(pathlib.Path(sys.argv[1])):
    print(flush=True)
    input()"""


def test_a_second_run_is_refused_until_the_first_is_killed(tmp_path, run):
    (tmp_path / "a.txt").write_text("Eins.")
    command = "claims", "import", tmp_path / "a.txt", "--out", (out := tmp_path / "out.jsonl")
    with subprocess.Popen([sys.executable, "-c", HOLDER, out], stdin=-1, stdout=-1) as first:
        first.stdout.readline()
        status, _, message = run(*command, "--force")
        assert (status, "written by another run" in message) == (2, True)
        with pytest.raises(EvenhandError, match="another run"), resumable(out, {}, force=True):
            pass
        first.kill()
    assert run(*command)[0] == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.txt", "out.jsonl"]


def test_a_lock_leaves_no_folders_behind(tmp_path):
    with runs.locked(tmp_path / "a" / "b" / "out"), runs.locked(tmp_path / "a" / "b" / "out"):
        assert (tmp_path / "a" / "b").is_dir()
    assert list(tmp_path.iterdir()) == []


def test_a_rename_that_is_blocked_for_a_moment_is_tried_again(tmp_path, monkeypatch):
    faults, replace = [PermissionError()], type(tmp_path).replace

    def blocked(path, target):
        if faults:
            raise faults.pop()
        replace(path, target)

    monkeypatch.setattr(type(tmp_path), "replace", blocked)
    with replacing_file(tmp_path / "a") as staged:
        staged.write_text("new")
    assert ((tmp_path / "a").read_text(), faults) == ("new", [])


def test_output_is_staged_with_the_permissions_of_any_new_folder(tmp_path):
    (tmp_path / "plain").mkdir()
    with replacing_folder(tmp_path / "out") as staged:
        assert staged.parent.stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_windows_leaves_less_room_for_a_path(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "sys", SimpleNamespace(platform="win32"))
    assert len(str(tmp_path)) + runs.room_below(tmp_path) == 259
