"""No GPU runs here: torch's answers about the devices are faked."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from evenhand import EvenhandError, claims, device
from evenhand.claims.detector_v1 import torch_backend
from evenhand.claims.detector_v1.cascade import IDS
from evenhand.device import claims_device, exclusive, pick_device
from tests.toy import TINY_ENCODER


@pytest.fixture
def machine(monkeypatch):
    def fake(gpus=0, cuda_starts=True, kernel_runs=True, mps=False):
        def ones(size, device):
            if not kernel_runs:
                raise RuntimeError("CUDA error: no kernel image is available\nCompile with")
            return torch.zeros(size)

        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(gpus) and cuda_starts)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
        monkeypatch.setattr(torch, "ones", ones)

    device._has_working_gpu.cache_clear()
    yield fake
    device._has_working_gpu.cache_clear()


def test_a_gpu_that_works_is_the_default(machine):
    machine(gpus=2)
    assert str(pick_device()) == str(claims_device()) == "cuda:0"
    assert str(claims_device("cuda:1")) == "cuda:1"


@pytest.mark.parametrize(
    ("fault", "cause"), [("cuda_starts", "does not start"), ("kernel_runs", "no kernel image")]
)
def test_a_gpu_that_torch_cannot_use_is_passed_over(machine, caplog, fault, cause):
    machine(gpus=1, **{fault: False})
    assert str(pick_device()) == str(claims_device()) == "cpu"
    (warning,) = caplog.messages
    assert cause in warning
    with pytest.raises(EvenhandError, match=f"{cause}.*--device cpu"):
        pick_device("cuda")


def test_on_a_mac_claims_use_mps_only_when_asked(machine):
    machine(mps=True)
    assert [str(each) for each in (pick_device(), claims_device(), claims_device("mps"))] == [
        "mps",
        "cpu",
        "mps",
    ]


def test_threads_take_turns_on_mps(monkeypatch, request):
    folder = request.path.parent / "fixtures" / "model-v1"
    backend = claims.load(folder, encoder=TINY_ENCODER, exact=True).coder.backend
    monkeypatch.setattr(torch_backend, "exclusive", lambda _: exclusive("mps"))
    inside, most, begin = [], [], backend.classifier.encoder.begin

    def slowly(rows):
        inside.append(rows)
        time.sleep(0.01)
        most.append(len(inside))
        inside.pop()
        return begin(rows)

    monkeypatch.setattr(backend.classifier.encoder, "begin", slowly)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: backend.finish([np.array([2, 5, 3])], IDS), range(8)))
    assert most == [1] * 8
