"""The fast path is the default, is converted once, and gives way to float32 if it must."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.int8 import graph
from evenhand.claims.int8.graph import integer_weights
from tests.toy import FIXTURES, TINY_ENCODER

MODEL = FIXTURES / "model-v1"
SCORES = json.loads((FIXTURES / "model-v1-scores.json").read_text())


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("EVENHAND_CACHE", str(tmp_path / "cache"))
    caplog.set_level("INFO", "evenhand")


def load(encoder=TINY_ENCODER, **options):
    return claims.load(MODEL, encoder=encoder, device="cpu", **options)


def arithmetic(detector, file):
    return next(iter(detector.detect(claims.read(file)))).to_dict()["codings"][-1]["model"][
        "arithmetic"
    ]


def test_a_stored_model_runs_in_int8_unless_it_is_to_be_exact(unseen_file):
    assert load().score(list(SCORES)) == pytest.approx(list(SCORES.values()), abs=0.02)
    assert arithmetic(load(), unseen_file) == "int8"
    assert arithmetic(load(exact=True), unseen_file) == "float32"


def test_an_exit_that_it_does_not_have_is_refused(tmp_path):
    record = shutil.copytree(MODEL, tmp_path / "model") / "model.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"shortcuts": {7: 0.5}}))
    with pytest.raises(EvenhandError, match="exit after layer 7"):
        claims.load(record.parent)


def test_it_is_converted_once_for_each_processor(caplog, monkeypatch):
    assert load().score(list(SCORES)) == load().score(list(SCORES))
    assert caplog.text.count("Converting") == 1
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: {"another": True})
    load()
    assert caplog.text.count("Converting") == 2


def test_the_cache_does_not_hide_that_an_encoder_was_replaced(tmp_path):
    folder = shutil.copytree(TINY_ENCODER, tmp_path / "encoder")
    load(folder)
    (folder / "model.safetensors").unlink()
    with pytest.raises(EvenhandError, match="no usable model"):
        load(folder)


def test_a_conversion_that_fails_its_check_is_not_used(unseen_file, caplog, monkeypatch):
    sound = integer_weights

    def clipped(weight):
        integers, steps = sound(weight)
        return integers.clamp(-20, 20), steps

    monkeypatch.setattr(graph, "integer_weights", clipped)
    for _ in range(2):
        assert arithmetic(load(), unseen_file) == "float32"
    assert caplog.text.count("will run in float32, which is slower: in int8, its log odds") == 2


def test_an_unknown_architecture_runs_in_float32(unseen_file, tmp_path, caplog):
    config = shutil.copytree(TINY_ENCODER, tmp_path / "encoder") / "config.json"
    config.write_text(config.read_text().replace('"gelu"', '"relu"'))
    assert arithmetic(load(config.parent), unseen_file) == "float32"
    assert "has no int8 form" in caplog.text


def test_a_converted_detector_needs_no_transformers_and_reports_to_nobody(unseen_file, tmp_path):
    load()
    script = """import sys; from evenhand import claims
claims.load(sys.argv[1], encoder=sys.argv[2], device="cpu").detect(claims.read(sys.argv[3]))
print(sorted({"transformers", "peft", "sklearn", "onnx", "onnxruntime"} & set(sys.modules)))"""
    home = tmp_path / "home"
    home.mkdir()
    environment = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    command = [sys.executable, "-c", script, MODEL, TINY_ENCODER, unseen_file]
    assert subprocess.check_output(command, text=True, env=environment) == "['onnxruntime']\n"
    assert not list(home.iterdir())  # ONNX Runtime's telemetry would keep a device id here
