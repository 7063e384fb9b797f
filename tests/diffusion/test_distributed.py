import pytest
import torch

from evenhand import EvenhandError
from evenhand.diffusion import distributed


def test_a_model_on_apples_gpu_names_a_device_that_exists(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert distributed.own_device(torch.device("mps", 0)).type == "mps"


def test_each_process_takes_its_own_gpu_and_no_other(monkeypatch):
    monkeypatch.setattr(distributed, "count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 1)
    own = torch.device("cuda", 1)
    assert {distributed.own_device(name) for name in (None, "cuda", own)} == {own}
    for name in "cuda:0", "cpu":
        with pytest.raises(EvenhandError, match="Leave --device out"):
            distributed.own_device(name)
