"""Against a real Ray, which the command starts on the loopback address."""

import os
import sys
import time
from contextlib import suppress

import psutil
import pyarrow.parquet
import pytest

from evenhand import EvenhandError
from evenhand.claims.batch import cluster
from tests.toy import read_jsonl, toy_article, write_jsonl

OWN_RAY = {"RAY_ADDRESS": "", "RAY_worker_niceness": "0"}  # or a busy machine starves it
EMPTY_JOURNAL = 8192  # bytes: the two pages of a database with one empty table
SMALL_CHUNKS = """import sys
from evenhand.claims import coder
from evenhand.cli import main
coder.CHARACTERS_AT_ONCE = 2000
main(sys.argv[1:])"""


def kill_a_worker(process, journal):
    """Kill one once a chunk is saved, and return the commands and addresses that Ray had then."""
    while process.poll() is None:
        time.sleep(0.2)
        if not journal.exists() or journal.stat().st_size <= EMPTY_JOURNAL:
            continue
        with suppress(psutil.NoSuchProcess):
            commands = {each: " ".join(each.cmdline()) for each in process.children(recursive=True)}
            for child, command in commands.items():
                if command.startswith("ray::MapWorker"):
                    child.suspend()  # so that the job can't end while the sockets are listed
                    sockets = [s for each in commands for s in sockets_of(each)]
                    child.kill()
                    return commands.values(), {
                        e.ip for s in sockets for e in (s.laddr, s.raddr) if e
                    }
    pytest.fail("no worker was seen at work")


def sockets_of(process):
    try:
        return process.net_connections()
    except psutil.NoSuchProcess:
        return []


def test_the_same_claims_as_one_process_though_a_worker_is_killed(run, toy_model, tmp_path):
    archive = tmp_path / "archive"
    archive.mkdir()
    write_jsonl(archive / "a.jsonl", map(toy_article, range(200)))
    uncoded = [{"id": f"b-{n}", "text": toy_article(n)["text"]} for n in range(200, 400)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(uncoded), archive / "b.parquet")
    arguments = ["claims", "detect", archive, "--model", toy_model, "--out"]
    run(*arguments, tmp_path / "one.jsonl")
    command = [sys.executable, "-c", SMALL_CHUNKS, *arguments, tmp_path / "shards"]
    process = psutil.Popen(
        [*map(str, command), "--engine", "ray", "--workers", "2"],
        env=os.environ | OWN_RAY | {"HOME": str(tmp_path)},
    )
    try:
        commands, addresses = kill_a_worker(
            process, tmp_path / "shards.partial" / "finished.sqlite"
        )
        assert process.wait(900) == 0
    finally:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    found, expected = (
        read_jsonl(tmp_path / "shards" / "part-000000.jsonl"),
        read_jsonl(tmp_path / "one.jsonl"),
    )
    scores = [[c.pop("score", 0) for a in each for c in a["claims"]] for each in (found, expected)]
    assert found == expected
    assert scores[0] == pytest.approx(scores[1], abs=1e-6)
    assert sum(map(bool, scores[0])) == 800
    assert addresses
    assert {a.removeprefix("::ffff:") for a in addresses} <= {"127.0.0.1", "::1"}
    # It is the API server that would ask the clouds' metadata addresses.
    assert not [each for each in commands if "dashboard.py" in each]


def test_a_workers_warnings_come_once_and_its_error_is_a_message(caplog):
    good = {"number": 0, "articles": b"", "tally": "{}", "warnings": "Slow.", "error": ""}
    with pytest.raises(EvenhandError, match="No encoder"):
        list(cluster._received(iter([good, good, {"warnings": "Slow.", "error": "No encoder."}])))
    assert caplog.text.count("Slow.") == 1


@pytest.mark.parametrize(
    ("address", "workers", "device", "has_cuda", "expected"),
    [
        ("local", None, None, False, (8, 0)),  # Apple's GPU, or a build of torch for the CPU
        ("local", 4, None, False, (4, 0)),
        ("local", None, None, True, (2, 1)),
        ("local", 4, None, True, (4, 0.5)),
        ("auto", 4, None, True, (4, 1)),
        ("local", None, "cpu", True, (8, 0)),
    ],
)
def test_only_gpus_that_torch_can_use_count(
    monkeypatch, address, workers, device, has_cuda, expected
):
    monkeypatch.setattr(cluster, "_workers_have_cuda", lambda: has_cuda)
    resources = {"CPU": 8.0, "GPU": 2.0, "memory": 16e9}
    assert cluster.Cluster(address, workers).plan(device, resources, chunks=100) == expected


def test_a_missing_extra_and_flags_without_the_engine_are_named(
    run, toy_file, tmp_path, monkeypatch
):
    arguments = ["claims", "detect", toy_file, "--out", tmp_path / "a.csv"]
    assert "Add --engine ray" in run(*arguments, "--workers", 2)[2]
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "the extra 'ray'" in run(*arguments, "--engine", "ray")[2]
