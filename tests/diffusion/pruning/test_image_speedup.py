import json
from dataclasses import replace

import pytest
import torch

from evenhand import EvenhandError, diffusion
from evenhand.diffusion import models
from evenhand.diffusion.evaluation.pruning_report import budget_reached
from evenhand.diffusion.evaluation.speed import DenoiserCost, time_images
from evenhand.diffusion.models import StepCache, costs
from evenhand.diffusion.profiles import Profile, Sampler
from evenhand.diffusion.pruning.result import without
from evenhand.diffusion.pruning.search import Search, blocks_on_offer
from evenhand.diffusion.pruning.timing import Timing
from tests.diffusion.models.examples import some_blocks
from tests.diffusion.tiny import tiny_pipeline

CPU = torch.device("cpu")
SAMPLER = Sampler(steps=8, guidance=3, width=32, batch_size=1)
BRIEF = ["--gate-steps", 2, "--repair-steps", 2, "--train-batch-size", 2, "--device", "cpu"]


@pytest.fixture
def counted_time(monkeypatch):
    """Make time pass by the numbers that linear and convolutional layers put out."""
    now = [0]

    def tick(module, inputs, output):
        if type(module) in (torch.nn.Linear, torch.nn.Conv2d):
            now[0] += output.numel()

    monkeypatch.setattr(costs.Clock, "read", lambda _: now[0])
    monkeypatch.setattr(costs, "FEWEST_PASSES", 1)
    monkeypatch.setattr("evenhand.diffusion.pruning.search._FEWEST_IMAGES", 1)
    with torch.nn.modules.module.register_module_forward_hook(tick):
        yield


def speedup(base, removed, cache):
    pipe = models.with_denoiser(base, without(base, removed, cache))
    before, after = time_images([base, pipe], SAMPLER, CPU)
    return before.seconds / after.seconds


@pytest.mark.parametrize(
    ("family", "cache"),
    [
        ("sd15", StepCache(2.5, 2, 700, 400)),
        ("sdxl", StepCache(3, 1, 0, 0)),
        ("sd3", StepCache(3, 0)),
    ],
)
def test_the_parts_times_predict_a_whole_images(family, cache, counted_time):
    base = tiny_pipeline(family)
    timing, removed = Timing.measure(base, SAMPLER, (8, 8)), some_blocks(models.denoiser(base))
    assert timing.speedup([], StepCache(depth=cache.depth)) == pytest.approx(1)
    assert timing.speedup(removed, cache) == pytest.approx(speedup(base, removed, cache), rel=0.02)


def test_the_shortest_interval_that_is_fast_enough_is_taken():
    """Of 10 steps, those with a full pass cost 1, and the others nothing."""
    timesteps = [*range(1000, 0, -100)]
    timing = Timing(timesteps, 0.2, {"": 1, "deep": 1}, None, {"1": ["deep"]}, [], False)
    assert timing.speedup([], StepCache(4)) == pytest.approx(1 / (0.2 + 0.8 * 4 / 10))  # 0, 2, 6, 9
    assert timing.fitted([], StepCache(), 1.9).interval == 3.25
    assert replace(timing, whole_intervals=True).fitted([], StepCache(), 1.9).interval == 4
    assert timing.speedup([], timing.fitted([], StepCache(), 4)) == pytest.approx(1 / 0.44)
    with pytest.raises(EvenhandError, match=r"20% of their time is outside it.*below 5\.0"):
        blocks_on_offer(None, timing, 5)


def test_harmless_blocks_go_before_a_cache_is_used_and_a_wrong_prediction_is_corrected(
    counted_time,
):
    base = tiny_pipeline("sd2")
    timing = Timing.measure(base, SAMPLER, (8, 8))
    budget = blocks_on_offer(base.unet, timing, 1.03)
    idle = budget.choose(list(budget.costs))
    for name in idle:
        base.unet.get_submodule(name).to_out[0].requires_grad_(False).weight.zero_()
        base.unet.get_submodule(name).to_out[0].bias.zero_()
    search = Search(base, Profile(prompts={"": ["a"]}, sampler=SAMPLER), timing, 1.03, 0)
    best, *others = search.trials(budget, idle)
    assert best.removed and best.cache.is_idle and best.harm == 0
    assert all(each.harm > 0 for each in others if not each.cache.is_idle)

    hopeful = replace(search, timing=replace(timing, timesteps=[*range(999, 0, -25)]), wanted=1.4)
    cache = hopeful.timing.fitted([], StepCache(), 1.4)
    final = hopeful.confirmed(best.model_copy(update={"removed": [], "cache": cache}))
    assert speedup(base, [], cache) < 1.4 <= speedup(base, [], final.cache)


@pytest.mark.parametrize(
    ("unit", "wanted", "measured", "reached"),
    [
        ("image_speedup", 2, 1.91, True),
        ("image_speedup", 2, 1.89, False),
        ("speedup", 1.25, 1.23, True),
        ("speedup", 1.25, 1.13, False),
        ("speedup", 1.1, 1, False),
    ],
)
def test_reached_means_nine_tenths_of_the_gain(unit, wanted, measured, reached):
    plan = models.Plan(base="", method="", removed=[], budget={unit: wanted})
    model = DenoiserCost(1, 1, 1, 1, "CPU", 1, 1)
    base = replace(model, **{"step_seconds" if unit == "speedup" else "image_seconds": measured})
    assert budget_reached(plan, {"base": base, "model": model}) is reached


def test_the_command_meets_the_budget_and_its_plan_applies_again(
    run, model, data, tmp_path, counted_time
):
    def seconds(folder):
        pipe = diffusion.load(folder, device="cpu")
        return time_images([pipe], Sampler(steps=12, guidance=1, batch_size=1), CPU)[0].seconds

    profile = json.loads((model / "profile.json").read_text())
    profile |= {key: str(model / profile[key]) for key in ("classifier", "clip", "image_encoder")}
    profile |= {"prompts": ["a cook"], "keep_prompts": [], "images_per_prompt": 2}
    (tmp_path / "profile.json").write_text(json.dumps(profile))
    prune = "diffusion", "prune", model, "--profile", tmp_path / "profile.json", "--batch-size", 2
    out, again = tmp_path / "out", tmp_path / "again"
    budget = "--image-speedup", "1.4x", "--data", data, *BRIEF
    status, text, errors = run(*prune, *budget, "--steps", 8, "--out", out, "--json")
    figures = json.loads(text)
    before, after = (figures["costs"][role]["image_seconds"] for role in ("base", "model"))
    assert status in (0, 3, 4) and figures["budget_reached"] and "not reached" not in errors
    assert 1.4 <= before / after < 1.7 and figures["plan"]["repair"]
    assert "chosen" in (out / "report.html").read_text("utf-8")
    assert seconds(out / "model") < 0.75 * seconds(model)

    # In two steps there is nothing to reuse.
    status, _, errors = run(*prune, "--plan", out / "plan.json", "--only", "model", "--out", again)
    assert (status, "budget was not reached" in errors) == (0, True)
    assert [each.name for each in again.iterdir() if each.is_dir()] == ["model"]
    assert seconds(again / "model") == seconds(out / "model")
    status, _, errors = run("diffusion", "prune", out, *budget, "--out", tmp_path / "twice")
    assert (status, "has a step cache already" in errors) == (2, True)


def test_a_plans_exports_are_there_before_any_image_is_drawn(model, tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    plan = models.Plan(base="tiny", method="guarded", removed=[], cache=StepCache(3))
    (tmp_path / "plan.json").write_text(plan.model_dump_json())
    out = tmp_path / "out"
    (out / "compatible").mkdir(parents=True)  # an earlier run's
    monkeypatch.setattr("diffusers.StableDiffusionPipeline.__call__", interrupt)
    with pytest.raises(KeyboardInterrupt):
        diffusion.prune(model, plan=tmp_path, only="single-file", out=out, force=True)
    assert sorted(each.name for each in out.iterdir()) == ["model.safetensors", "plan.json"]


def test_a_cache_that_is_too_deep_for_the_model_is_refused(model, tmp_path):
    plan = models.Plan(base="other", method="guarded", removed=[], cache=StepCache(3, depth=3))
    (tmp_path / "plan.json").write_text(plan.model_dump_json())
    with pytest.raises(EvenhandError, match="step cache doesn't fit this model"):
        diffusion.prune(model, plan=tmp_path)
