import copy

import pytest
import torch
from peft import LoraConfig, inject_adapter_in_model
from torch.testing import assert_close

from evenhand import EvenhandError
from evenhand.diffusion import models
from evenhand.diffusion.models import costs
from evenhand.diffusion.models.denoising import call, example_inputs
from tests.diffusion.models.examples import SIZE, closed, size_of, some_blocks, step
from tests.diffusion.tiny import tiny_pipeline

KINDS = {
    "sd15": ("sd15", {}),
    "sd3": ("sd3", {}),
    "sd3.5": ("sd3", {"dual_attention_layers": (0, 1), "qk_norm": "rms_norm"}),
    "flux": ("flux", {}),
}


@pytest.fixture(params=KINDS)
def network(request):
    family, settings = KINDS[request.param]
    return models.denoiser(tiny_pipeline(family, **settings))


def all_names(network):
    return [block.name for block in models.find_blocks(network, all_kinds=True)]


def without(network, names):
    smaller = models.sharing_copy(network)
    models.remove_blocks(smaller, names)
    return smaller


def test_removing_any_one_block_is_closing_its_gate(network):
    before = step(network)
    for block in models.find_blocks(network, all_kinds=True):
        smaller = without(network, [block.name])
        with closed(network, [block.name]):
            assert_close(step(smaller), step(network))
        assert size_of(network) - size_of(smaller) == block.parameters > 0
        assert block.name not in all_names(smaller)
    assert torch.equal(step(network), before)


def test_removal_saves_the_flops_that_were_counted(network):
    names, before = some_blocks(network), models.count_flops(network, SIZE)
    after = models.count_flops(without(network, names), SIZE)
    assert before.total - after.total == sum(before.blocks[name] for name in names)
    assert after.blocks == {name: each for name, each in before.blocks.items() if name not in names}


def test_no_norm_runs_for_a_removed_block(network):
    bare, ran = without(network, all_names(network)), []
    for name, module in bare.named_modules():
        if "Norm" in type(module).__name__ and not any(module.children()):
            module.register_forward_hook(lambda *_, name=name: ran.append(name))
    with closed(network, all_names(network)):
        assert_close(step(bare), step(network))
    assert ran
    assert [name for name in ran if "transformer_blocks" in name] == []


def test_a_gates_gradient_is_the_slope_also_with_checkpointing_and_a_lora(network):
    lora = LoraConfig(r=2, target_modules=["to_v", "proj_out"], init_lora_weights=False)
    inject_adapter_in_model(lora, network).requires_grad_(False).enable_gradient_checkpointing()
    names, inputs = all_names(network), example_inputs(network, SIZE, 1)
    gates = torch.full([len(names)], 0.7, requires_grad=True)
    direction = torch.randn(len(names), generator=torch.Generator().manual_seed(0))
    with models.gated(network, names, gates):
        call(network, *inputs).square().sum().backward()
        ends = []
        for move in (0.01, -0.02):
            gates.data += move * direction
            ends.append(call(network, *inputs).square().sum().item())
    slope = (ends[0] - ends[1]) / 0.02
    assert float(gates.grad @ direction) == pytest.approx(slope, rel=0.02, abs=0.01)


def test_a_copy_of_a_pruned_network_can_be_pruned_further_on_its_own(network):
    names = all_names(network)
    first = without(network, names[::2])
    second = copy.deepcopy(first)
    models.remove_blocks(second, names[-3:])
    assert models.removed_blocks(first) == names[::2]
    with closed(network, models.removed_blocks(second)):
        assert_close(step(second), step(network))


def test_an_unknown_block_is_refused_before_anything_is_removed():
    network = tiny_pipeline().unet
    with pytest.raises(EvenhandError, match="no block 'conv_in'"):
        models.remove_blocks(network, [all_names(network)[0], "conv_in"])
    assert len(models.find_blocks(network)) == 8


@pytest.mark.parametrize("device", ["cpu", "mps", "cuda"])
def test_time_goes_to_the_block_that_took_it_on_the_device(device, monkeypatch):
    """On a simulated device whose queue takes 1 s a linear layer, and once stalls."""
    network, state = tiny_pipeline().unet, {"queued": 0, "done": 0}

    def work(*_):
        state["queued"] += 100 if state["queued"] == 20 else 1
        if device == "cpu":
            finish()

    def finish(*_):
        state["done"] = state["queued"]

    class Event:
        def __init__(self, enable_timing):
            self.at = None

        def record(self, stream):
            self.at = state["queued"]

        def elapsed_time(self, end):
            assert end.at <= state["done"]
            return 1000 * (end.at - self.at)

    linear = [each for each in network.modules() if isinstance(each, torch.nn.Linear)]
    for layer in linear:
        layer.register_forward_hook(work)
    clock = costs.Clock(torch.device(device))
    clock.now = lambda: state["done"]
    monkeypatch.setattr(costs, "Clock", lambda _: clock)
    monkeypatch.setattr(costs, "MOST_PASSES", 3)
    monkeypatch.setattr(torch.mps, "synchronize", finish)
    for name, fake in {"synchronize": finish, "Event": Event, "current_stream": str}.items():
        monkeypatch.setattr(torch.cuda, name, fake)
    times = models.measure_seconds(network, SIZE, 1)
    assert times.total == len(linear)
    assert times.blocks == {name: 2 if name.endswith("ff") else 4 for name in all_names(network)}
    smaller = without(network, all_names(network)[:3])
    assert models.step_seconds([network, smaller], SIZE, 1) == [len(linear), len(linear) - 10]
