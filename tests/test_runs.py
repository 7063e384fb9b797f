import pytest

from evenhand import EvenhandError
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
