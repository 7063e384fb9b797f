"""Against a real Ray, which the command starts on the loopback address."""

import os
import sys
import time
from contextlib import suppress

import psutil
import pyarrow.parquet
import pytest

from evenhand import EvenhandError
from evenhand.claims.detecting import cluster
from tests.toy import read_jsonl, toy_article, write_jsonl

OWN_RAY = {"RAY_ADDRESS": "", "RAY_worker_niceness": "0"}  # or a busy machine starves it
SMALL_CHUNKS = """import sys
from evenhand.claims.detecting import chunks
from evenhand.cli import main
chunks.CHARACTERS_AT_ONCE = 2000
main(sys.argv[1:])"""


def watch(process):
    """Kills one of its workers, at work. Gives the commands and addresses that it had."""
    commands, addresses, killed = set(), set(), None
    deadline = time.monotonic() + 600
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(psutil.NoSuchProcess):
            for child in process.children(recursive=True):
                commands.add(command := " ".join(child.cmdline()))
                for each in child.net_connections():
                    addresses |= {end.ip for end in (each.laddr, each.raddr) if end}
                is_worker = command.startswith("ray::MapWorker")
                if (
                    is_worker
                    and not killed
                    and any("onnxruntime" in m.path for m in child.memory_maps())
                ):
                    child.kill()
                    killed = child
        time.sleep(0.3)
    return commands, addresses, killed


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
        commands, addresses, killed = watch(process)
    finally:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    assert (process.returncode, bool(killed)) == (0, True)
    found, expected = (
        read_jsonl(tmp_path / "shards" / "part-000000.jsonl"),
        read_jsonl(tmp_path / "one.jsonl"),
    )
    scores = [[c.pop("score", 0) for a in each for c in a["claims"]] for each in (found, expected)]
    assert found == expected
    assert scores[0] == pytest.approx(scores[1], abs=1e-6)
    assert sum(map(bool, scores[0])) == 800
    assert {a.removeprefix("::ffff:") for a in addresses} <= {"127.0.0.1", "::1"}
    # It is the API server that would ask the clouds' metadata addresses.
    assert not [each for each in commands if "dashboard.py" in each]


def test_a_workers_warnings_come_once_and_its_error_is_a_message(caplog):
    good = {"number": 0, "articles": b"", "tally": "{}", "warnings": "Slow.", "error": ""}
    with pytest.raises(EvenhandError, match="No encoder"):
        list(cluster._received(iter([good, good, {"warnings": "Slow.", "error": "No encoder."}])))
    assert caplog.text.count("Slow.") == 1


def test_a_missing_extra_and_flags_without_the_engine_are_named(
    run, toy_file, tmp_path, monkeypatch
):
    arguments = ["claims", "detect", toy_file, "--out", tmp_path / "a.csv"]
    assert "Add --engine ray" in run(*arguments, "--workers", 2)[2]
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "the extra 'ray'" in run(*arguments, "--engine", "ray")[2]
