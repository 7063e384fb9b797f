"""`diffusion.prune` on tiny random models of the real classes."""

import copy
import json
import shutil

import numpy as np
import pytest
import torch

from evenhand import EvenhandError, diffusion
from evenhand.diffusion import models
from evenhand.diffusion.dataset import read_examples
from evenhand.diffusion.pruning import losses, training_loop
from evenhand.diffusion.pruning.budgets import parse_budget
from evenhand.diffusion.pruning.job import PruningJob
from evenhand.diffusion.pruning.prune import read_settings
from evenhand.diffusion.pruning.result import without
from tests.diffusion.tiny import FAMILIES, tiny_pipeline


def picture(pipe):
    noise = torch.Generator().manual_seed(0)
    settings = {"num_inference_steps": 2, "height": 32, "width": 32, "output_type": "np"}
    return pipe("a cook", generator=noise, **settings).images


@pytest.fixture(scope="module")
def profile(model, tmp_path_factory):
    folder = shutil.copytree(model, tmp_path_factory.mktemp("profile") / "copy")
    settings = json.loads((folder / "profile.json").read_text())
    settings |= {"keep_prompts": ["a lake"], "images_per_prompt": 2}
    settings["sampler"] |= {"width": 32}
    (folder / "profile.json").write_text(json.dumps(settings))
    return folder / "profile.json"


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_is_pruned_and_repaired_and_its_plan_applies_again(
    family, data, profile, brief, tmp_path
):
    pipe = tiny_pipeline(family)
    before, weights = picture(pipe), copy.deepcopy(models.denoiser(pipe).state_dict())
    settings = brief | {"profile": profile, "quality_tolerance": 1, "skew_tolerance": 1}
    pruned = diffusion.prune(pipe, data, remove=2, out=tmp_path / "out", **settings)

    present = [len(models.find_blocks(models.denoiser(each))) for each in (pipe, pruned)]
    assert present[0] - present[1] == 2
    assert np.array_equal(picture(pipe), before)
    torch.testing.assert_close(models.denoiser(pipe).state_dict(), weights, rtol=0, atol=0)
    kept = models.denoiser(pruned).state_dict()
    assert any(not torch.equal(kept[key], weights[key]) for key in kept if ".to_q.weight" in key)
    again = diffusion.prune(pipe, plan=tmp_path / "out" / "model" / "plan.json", profile=profile)
    assert models.plan_of(pruned).guard and not models.plan_of(again).guard
    for same in again, diffusion.load(tmp_path / "out" / "model", device="cpu"):
        np.testing.assert_allclose(picture(same), picture(pruned), atol=1e-5)


@pytest.mark.parametrize(("family", "dtype"), [("sdxl", "float16"), ("flux", "bfloat16")])
def test_recomputing_activations_in_half_precision_changes_no_result(
    family, dtype, data, profile, brief, tmp_path, monkeypatch
):
    """As on a GPU, where no input of a recomputed layer needs a gradient."""
    config, chosen = read_settings(tiny_pipeline(), brief | {"profile": profile, "device": None})
    base, given = models.load(tiny_pipeline(family), dtype=dtype), read_examples([data], chosen)[0]
    results = []
    for limit in 10**9, 0:
        monkeypatch.setattr(training_loop, "_RECOMPUTE_ABOVE", limit)
        job = PruningJob(
            base, "tiny", chosen, config, tmp_path / str(limit), parse_budget(2, None, None), given
        )
        gates = job.fit()
        pruned = without(base, gates.least_useful_first()[:2])
        results.append([gates.history, job.repair(pruned)])
    torch.testing.assert_close(*results)
    assert any(each.any() for key, each in results[1][1].items() if "lora_B" in key)


def test_gates_close_on_the_blocks_that_matter_least(model, data):
    """All other blocks are made loud, so that only these two leave the image's meaning alone."""
    pipe = diffusion.load(model, device="cpu")
    names = [block.name for block in models.find_blocks(pipe.unet)]
    idle = {names[1], names[6]}
    for name in names:
        for tensor in pipe.unet.get_submodule(name).to_out[0].parameters():
            tensor.data = tensor.data * (1e-3 if name in idle else 6)
    settings = {"denoising_weight": 0, "semantic_weight": 300, "train_batch_size": 2}
    pruned = diffusion.prune(
        pipe, data, remove=2, method="fairprune", gate_steps=40, gate_learning_rate=0.05, **settings
    )
    plan = models.plan_of(pruned)
    assert (set(plan.removed), plan.decided) == (idle, True)
    assert all(0 <= gate <= 1 for curve in plan.curves.values() for gate in curve)


def test_the_papers_preset_leaves_gates_undecided_and_flags_go_over_it(model, data, brief, caplog):
    pruned = diffusion.prune(model, data, remove=3, preset="paper", gate_start=0.7, **brief)
    plan = models.plan_of(pruned)
    assert (len(models.removed_blocks(pruned.unet)), plan.repair, plan.guard) == (3, None, None)
    assert not plan.decided and "ended undecided: 0 are" in caplog.text
    # Adam moves a gate by the paper's rate at each of the four steps. With the count's penalty
    # at full weight from the start, each goes down, by 1 + 2 + 3 + 4 ten-thousandths in sum.
    assert list(plan.ranking.values()) == pytest.approx([4 * 0.7 - 0.001] * 8, abs=1e-4)


def test_gates_see_the_unconditional_branch_too(model, data, brief, monkeypatch):
    seen, predict = [], models.Denoising.predict

    def spy(self, noisy, level, embedded):
        seen.extend(embedded["text"])
        return predict(self, noisy, level, embedded)

    monkeypatch.setattr(models.Denoising, "predict", spy)
    settings = brief | {"train_batch_size": 8, "method": "fairprune"}
    pruned = diffusion.prune(model, data, remove=1, **settings)
    for text in models.Denoising(pruned).embed(["", "a cook"])["text"]:
        assert any(torch.allclose(text, each, atol=1e-5) for each in seen)


def test_a_budget_in_flops_is_met(model, data, brief):
    pruned = diffusion.prune(model, data, save_flops="10%", method="fairprune", **brief)
    before, after = (models.count_flops(p.unet).total for p in (diffusion.load(model), pruned))
    assert 0.10 <= 1 - after / before < 0.13


def test_gates_and_repair_learn_in_half_precision(data, profile, brief):
    pipe = tiny_pipeline().to(dtype=torch.float16)
    pruned = diffusion.prune(pipe, data, remove=1, profile=profile, **brief)
    assert pruned.unet.dtype == torch.float16
    assert len({curve[-1] for curve in models.plan_of(pruned).curves.values()}) > 2
    assert not torch.equal(pruned.unet.conv_in.weight, pipe.unet.conv_in.weight)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda loss: loss * torch.nan, "NaN or infinite at step 3"),
        (lambda loss: torch.empty(2**60), "ran out of memory. Lower --train-batch-size"),
    ],
)
def test_a_run_that_fails_resumes_to_the_same_result(
    fault, message, model, data, brief, tmp_path, monkeypatch
):
    settings = brief | {"remove": 2, "method": "fairprune"}
    whole = models.plan_of(diffusion.prune(model, data, **settings))
    steps, denoising = [], losses.denoising

    def fail_once(*arguments):
        steps.append(denoising(*arguments))
        return fault(steps[-1]) if len(steps) == 3 else steps[-1]

    monkeypatch.setattr(losses, "denoising", fail_once)
    monkeypatch.setattr("evenhand.diffusion.pruning.training_loop._SECONDS_BETWEEN_CHECKPOINTS", -1)
    with pytest.raises(EvenhandError, match=message):
        diffusion.prune(model, data, out=tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()
    monkeypatch.delattr(models.Denoising, "encode")  # the latents must come from the cache
    assert models.plan_of(diffusion.prune(model, data, out=tmp_path / "out", **settings)) == whole
    assert len(steps) == 5 and not (tmp_path / "out.partial").exists()


def test_unlabelled_images_are_classified_and_empty_cells_reported(
    model, data, brief, tmp_path, caplog
):
    for number in range(1, 7):  # the first three cells
        shutil.copy(data / f"{number}.png", tmp_path)
    rows = "".join(f"{number}.png,a cook\n" for number in range(1, 7))
    (tmp_path / "metadata.csv").write_text(f"file_name,text\n{rows}")
    with caplog.at_level("INFO", "evenhand"):
        diffusion.prune(model, tmp_path, remove=1, method="fairprune", **brief)
    assert "cold dark: 1; cold light: 2; warm dark: 3; warm light: 0" in caplog.text
    assert "These cells are empty: warm light." in caplog.text


def test_a_single_file_is_pruned_as_its_folder_is(model, data, profile, brief, tmp_path):
    models.export(diffusion.load(model, device="cpu"), tmp_path, models.COPIES)
    settings = brief | {"remove": 2, "method": "fairprune", "profile": profile}
    plans = [
        models.plan_of(diffusion.prune(each, data, **settings))
        for each in (model, tmp_path / "model.safetensors")
    ]
    assert plans[1].ranking == pytest.approx(plans[0].ranking, abs=1e-3)
