import json

import numpy as np
import pytest
import torch
from diffusers import StableDiffusionPipeline

from evenhand.diffusion import models
from evenhand.diffusion.evaluation.audit import audit
from evenhand.diffusion.evaluation.auditor import Auditor
from evenhand.diffusion.evaluation.pruning_report import pruning_report, pruning_summary
from evenhand.diffusion.evaluation.sample_generator import ImageScorer, SampleGenerator
from evenhand.diffusion.evaluation.speed import measure_costs
from evenhand.diffusion.generation import seed_for
from evenhand.diffusion.images import find_images, read_image
from evenhand.diffusion.profiles import Sampler, find_profile
from tests.diffusion.launching import in_two_processes

CPU = torch.device("cpu")


def requests(sample):
    return [(each.prompt, each.seed) for each in sample.pictures]


def pixels(folder):
    return {p.relative_to(folder): np.asarray(read_image(p), int) for p in find_images(folder)}


def assert_same_images(first, second):
    one, other = pixels(first), pixels(second)
    assert one.keys() == other.keys()
    assert max(np.abs(one[name] - other[name]).max() for name in one) <= 1


@pytest.fixture
def pruned(model):
    pipe = models.load(model, device="cpu")
    names = [block.name for block in models.find_blocks(pipe.unet)]
    models.remove_blocks(pipe.unet, names[:2])
    gates = {name: [0.9, index / len(names)] for index, name in enumerate(names)}
    ranking = {name: sum(curve) for name, curve in gates.items()}
    known = {"curves": gates, "curve_steps": [0, 50], "ranking": ranking}
    models.set_plan(pipe, models.Plan(base="tiny", method="fairprune", removed=names[:2], **known))
    return pipe


def test_each_prompt_is_drawn_until_it_has_its_faces_or_reaches_the_cap(model, tmp_path, caplog):
    profile = find_profile(model, prompts=["a", "b"], images_per_prompt=2, tries_per_image=3)
    # The rounds are: a a b b, a b b, a b b.
    answers = iter([1, 0, 0, 0, 0, 0, 0, 1, 0, 0])
    scorer = ImageScorer(
        lambda images: [("cold", "dark") if next(answers) else None for _ in images]
    )
    generator = SampleGenerator(models.load(model), "tiny", profile, scorer, CPU, tmp_path)
    pictures = generator.sample(7, "test").pictures
    assert [(each.prompt, bool(each.cell)) for each in pictures] == [
        *zip("aaaa", [True, False, False, True], strict=True),
        *[("b", False)] * 6,
    ]
    assert [each.seed for each in pictures[:4]] == [seed_for(7, "test", "a", n) for n in range(4)]
    assert "fewer than 2 faces after 6 tries: 1 of 2" in caplog.text


def test_a_second_model_gets_the_same_seeds_and_another_purpose_fresh_ones(model, pruned, tmp_path):
    auditor, base = Auditor(find_profile(model), CPU, tmp_path), models.load(model)
    before = auditor.generator(base, "base").sample(0, "choice")
    after = auditor.generator(pruned, "base", "pruned").sample_like(before)
    assert requests(after) == requests(before)
    assert after.pictures[0].image() != before.pictures[0].image()
    assert after.counts().sum(axis=1).tolist() == [4, 4, 4]
    fresh = auditor.generator(base, "base").sample(0, "final")
    assert not {*requests(fresh)} & {*requests(after)}


def test_the_whole_report_of_a_pruned_pipeline(model, pruned, tmp_path):
    base = StableDiffusionPipeline.from_pretrained(model)
    weights = {name: each.clone() for name, each in base.unet.state_dict().items()}
    settings = {"scheduler": "euler a", "guidance": 2, "negative_prompt": "blur", "size": "48x32"}
    figures = audit(pruned, against=base, out=tmp_path, **settings).to_dict()
    used = figures["models"]["model"]["sampler"]
    assert (used["width"], used["height"], used["dtype"]) == (48, 32, "float32")
    assert (used["scheduler"], used["negative_prompt"], used["steps"]) == ("euler a", "blur", 2)
    assert figures["costs"]["model"]["parameters"] == pruned.unet.num_parameters()
    assert figures["costs"]["model"]["flops"] < figures["costs"]["base"]["flops"]
    assert 0 < figures["quality"]["distances"]["ssim"]["value"] < 1
    assert figures["quality"]["distances"]["dinov2_frechet"] > 0
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count('src="data:image') == page.count("src=") == 4 * 5
    assert page.count('class="series"') == len(models.find_blocks(base.unet))
    assert type(base.scheduler).__name__ == "PNDMScheduler"
    assert all(torch.equal(each, weights[name]) for name, each in base.unet.state_dict().items())


def test_the_pruning_report_needs_no_classifier(model, pruned, tmp_path):
    profile = find_profile(model, classifier="absent", clip="absent")
    report = pruning_report(pruned, models.load(model), profile)
    assert "fairprune: 2." in str(report) and "Seconds an image" in str(report)
    assert report.save(tmp_path).read_text("utf-8").count("<img") == 4 * 3


@pytest.mark.parametrize(("share", "outcome"), [(0.01, "was reached"), (0.5, "was not reached")])
def test_the_report_says_whether_the_budget_was_reached(model, pruned, share, outcome):
    plan = models.plan_of(pruned).model_copy(update={"budget": {"share_of_flops": share}})
    costs = measure_costs({"base": models.load(model), "model": pruned}, Sampler(), CPU)
    assert f"{share:.0%} of the FLOPs, and {outcome}" in pruning_summary(plan, costs)[0]


def test_a_miniature_that_draws_mush_fails_on_quality(tmp_path):
    profile = find_profile(models.locate("miniature"), images_per_prompt=1)
    auditor, pipe = Auditor(profile, CPU, tmp_path), models.load("miniature", device="cpu")
    before = auditor.generator(pipe, "base").sample(0, "audit")
    pipe.unet.conv_out.weight.zero_()
    guard = auditor.guard(before, auditor.generator(pipe, "mush").sample_like(before))
    assert {check.name: check.outcome for check in guard.checks}["quality"] == "failed"


def test_a_generated_folder_stands_in_for_its_model(run, model, tmp_path):
    status, output, _ = run("diffusion", "generate", model, "--steps", 3, "--out", tmp_path / "a")
    assert (status, "12 images: 12 with a face" in output) == (0, True)
    arguments = "--against", tmp_path / "a", "--out", tmp_path / "b", "--json"
    status, output, _ = run("diffusion", "audit", model, *arguments)
    assert status == 4  # so few images leave the guard inconclusive
    assert json.loads(output)["quality"]["distances"]["ssim"]["value"] == pytest.approx(1)
    assert_same_images(tmp_path / "a", tmp_path / "b" / "images" / "model")


def test_running_out_of_memory_keeps_what_is_drawn(run, model, tmp_path, monkeypatch):
    drawn, call = [], StableDiffusionPipeline.__call__

    def limited(self, prompt, num_inference_steps=50, guidance_scale=7.5, **rest):
        if drawn and len(prompt) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        drawn.extend(prompt)
        settings = {"num_inference_steps": num_inference_steps, "guidance_scale": guidance_scale}
        return call(self, prompt, **settings, **rest)

    monkeypatch.setattr(StableDiffusionPipeline, "__call__", limited)
    command = "diffusion", "generate", model, "--out", tmp_path / "out"
    status, _, errors = run(*command, "--batch-size", 8)
    assert (status, "Lower --batch-size" in errors) == (2, True)
    assert not (tmp_path / "out").exists()
    status, _, errors = run(*command, "--steps", 3)
    assert (status, "differs in: steps" in errors) == (2, True)
    assert run(*command, "--batch-size", 2)[0] == 0
    assert len(drawn) == len(find_images(tmp_path / "out")) == 12


def test_two_processes_draw_and_report_what_one_does(model, tmp_path):
    command = "diffusion", "audit", model, "--json", "--device", "cpu", "--out", tmp_path / "two"
    statuses, outputs = in_two_processes(*command)
    assert (statuses, outputs[1]) == ([0, 0], b"")
    alone = audit(model, out=tmp_path / "one", device="cpu").to_dict()
    assert json.loads(outputs[0])["shares"] == alone["shares"]
    assert_same_images(tmp_path / "one" / "images", tmp_path / "two" / "images")
