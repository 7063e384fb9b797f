"""Stopped in any way, the same command finishes the job."""

import errno
import resource
import shutil
import subprocess
import sys

import pyarrow.parquet
import pytest

from evenhand import claims
from evenhand.claims import coder
from evenhand.claims.batch import shards
from evenhand.claims.formats import jsonl
from tests.toy import FIXTURES, TINY_ENCODER, read_jsonl, toy_article, write_jsonl

SMALL_CHUNKS = 1000  # characters: 4 toy articles


@pytest.fixture
def detect(run, toy_model, toy_file, monkeypatch):
    monkeypatch.setattr(coder, "CHARACTERS_AT_ONCE", SMALL_CHUNKS)

    def detect(out, *flags, source=toy_file, model=toy_model):
        return run("claims", "detect", source, "--model", model, "--out", out, *flags)

    return detect


@pytest.fixture
def marked(monkeypatch):
    """The ids of the articles that are worked on. Ctrl-C is pressed once, at the twentieth."""
    ids, sound = [], coder.with_prediction

    def with_prediction(article, *others):
        ids.append(article.id)
        if len(ids) == 20:
            raise KeyboardInterrupt
        return sound(article, *others)

    monkeypatch.setattr(coder, "with_prediction", with_prediction)
    return ids


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx", "parquet", "dna"])
def test_every_format_resumes_to_what_one_run_gives(suffix, detect, marked, tmp_path):
    out, whole = tmp_path / f"out.{suffix}", tmp_path / f"whole.{suffix}"
    assert detect(out)[0] == 130
    assert names(tmp_path) == [f"{out.name}.partial"]
    status, _, err = detect(out)
    assert (status, names(tmp_path)) == (0, [out.name])
    assert "Resuming: 16 of 42" in err
    assert "Articles: 42. Sentences: 210." in err
    assert marked[20:] == [f"toy-{number}" for number in range(16, 42)]
    detect(whole)
    assert [a.to_dict() for a in claims.read(out)] == [a.to_dict() for a in claims.read(whole)]


def test_it_refuses_another_job_and_keeps_the_work(detect, marked, unseen_file, tmp_path):
    out = tmp_path / "out.jsonl"
    detect(out)
    for cause, (status, _, err) in {
        "input": detect(out, source=unseen_file),
        "model": detect(out, "--encoder", TINY_ENCODER, model=FIXTURES / "model-v1"),
        "exact": detect(out, "--exact"),
    }.items():
        assert (status, f"differs in: {cause}." in err) == (2, True)
    assert len(marked) == 20
    assert detect(out, "--force", source=unseen_file)[0] == 0
    assert [each["id"] for each in read_jsonl(out)] == [f"toy-{n}" for n in range(100, 112)]


def test_the_unfinished_work_is_not_taken_for_input(detect, marked, tmp_path):
    write_jsonl(tmp_path / "in.jsonl", map(toy_article, range(42)))
    assert [detect(tmp_path / "out.csv", source=tmp_path)[0] for _ in range(2)] == [130, 0]


def test_a_disk_that_fills_at_the_end_costs_no_detecting(detect, tmp_path, monkeypatch):
    def write(articles, path):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(jsonl, "write", write)
        assert detect(tmp_path / "out.jsonl")[0] == 2
    assert names(tmp_path) == ["out.jsonl.partial"]
    monkeypatch.setattr(coder, "predict", None)
    assert detect(tmp_path / "out.jsonl")[0] == 0
    assert len(read_jsonl(tmp_path / "out.jsonl")) == 42


def test_a_real_kill_and_a_real_limit_on_writing(detect, toy_model, toy_file, tmp_path):
    out, whole = tmp_path / "out.jsonl", tmp_path / "whole.jsonl"
    detect(whole)
    script = f"""import os, sys
from evenhand.claims import coder
from evenhand.claims.batch.detect import Journal
from evenhand.cli import main
coder.CHARACTERS_AT_ONCE = {SMALL_CHUNKS}
add = Journal.add
Journal.add = lambda self, r: os.kill(os.getpid(), 9) if r.number == 7 else add(self, r)
main(sys.argv[1:])"""
    command = [sys.executable, "-c", script, "claims", "detect", toy_file, "--model", toy_model]
    command += ["--out", out]

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (25_000, 25_000))

    full = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)
    assert (full.returncode, "Traceback" in full.stderr) == (2, False)
    assert "finished.sqlite: Can't be written" in full.stderr
    killed = subprocess.run(command, capture_output=True, text=True)
    assert (killed.returncode, "Resuming" in killed.stderr, out.exists()) == (-9, True, False)
    assert "Resuming: 28 of 42" in detect(out)[2]
    assert read_jsonl(out) == read_jsonl(whole)


def test_damaged_work_is_named(detect, marked, tmp_path):
    detect(tmp_path / "out.csv")
    (tmp_path / "out.csv.partial" / "finished.sqlite").write_text("no database" * 100)
    status, _, err = detect(tmp_path / "out.csv")
    assert (status, "finished.sqlite is damaged" in err) == (2, True)


def test_shards_hold_what_one_file_does(detect, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "_ARTICLES_IN_A_SHARD", 20)
    monkeypatch.setattr(shards, "_ROWS_IN_A_SHARD", 100)
    folder = tmp_path / "out"
    for name in ("one.jsonl", "one.parquet"):
        detect(tmp_path / name)
    detect(folder, "--shards", "jsonl")
    parts = [read_jsonl(folder / name) for name in names(folder)]
    assert list(map(len, parts)) == [20, 20, 2]
    assert [each for part in parts for each in part] == read_jsonl(tmp_path / "one.jsonl")
    assert detect(folder, "--shards", "parquet")[0] == 2
    assert (
        "also holds the input" in detect(folder, "--shards", "jsonl", "--force", source=folder)[2]
    )
    detect(folder, "--shards", "parquet", "--force")
    assert names(folder) == ["part-000000.parquet", "part-000001.parquet"]
    assert pyarrow.parquet.read_table(folder) == pyarrow.parquet.read_table(
        tmp_path / "one.parquet"
    )


def test_a_run_that_was_stopped_at_version_1_is_finished(run, tmp_path, monkeypatch):
    stored, out = FIXTURES / "run-v1", tmp_path / "out.jsonl"
    shutil.copytree(stored / "work", f"{out}.partial")
    monkeypatch.setattr(coder, "predict", None)
    model = "--model", FIXTURES / "model-v1", "--encoder", TINY_ENCODER, "--exact"
    assert run("claims", "detect", stored / "articles.jsonl", *model, "--out", out)[0] == 0
    assert read_jsonl(out) == read_jsonl(stored / "detected.jsonl")


def test_a_run_with_a_codebook_from_before_the_stance_model_is_finished_by_it(
    run, tmp_path, monkeypatch, tiny_stance
):
    stored, out = FIXTURES / "run-v1-codebook", tmp_path / "out.jsonl"
    shutil.copytree(stored / "work", f"{out}.partial")
    monkeypatch.setattr(coder, "predict", None)
    record = shutil.copytree(FIXTURES / "model-v1", tmp_path / "model") / "model.json"
    record.write_text(record.read_text().replace('"threshold": 0.9', '"threshold": 0.1'))
    flags = "--model", record.parent, "--encoder", TINY_ENCODER, "--exact"
    flags += "--codebook", stored / "codebook.csv", "--out", out
    assert run("claims", "detect", stored / "articles.jsonl", *flags)[0] == 0
    found = [(each["categories"], each["polarity"]) for each in read_jsonl(out)[0]["claims"]]
    assert found == [(["20", "22"], -1), (["10", "12"], 1)]
