"""Audits a model or a folder of images, alone or against a base."""

import logging
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from evenhand.audit.shares import strength
from evenhand.diffusion import distributed, sources
from evenhand.diffusion.evaluation import image_folders
from evenhand.diffusion.evaluation.audit_report import JudgeInfo, audit_report
from evenhand.diffusion.evaluation.regression_check import RegressionCheck, regression_check
from evenhand.diffusion.evaluation.samples import (
    INTERSECTION,
    ImageSample,
    ImageScorer,
    SampleGenerator,
)
from evenhand.diffusion.faces.labeller import Labeller, load_labeller
from evenhand.diffusion.metrics import Clip
from evenhand.diffusion.models import Pipeline
from evenhand.diffusion.profiles import PROFILE_FILE, Profile, find_profile
from evenhand.diffusion.sources import ModelSource
from evenhand.errors import EvenhandError
from evenhand.report import Report
from evenhand.runs import check_output_folder, move_into

log = logging.getLogger(__name__)

_WEAKEST = 0.5  # the share of a true change that a classifier's labels must show


def audit(
    model: ModelSource,
    *,
    against: ModelSource | None = None,
    profile: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    seed: int = 0,
    device: str | torch.device | None = None,
    force: bool = False,
    **settings: Any,
) -> Report:
    """Return a report on how skewed a model's images are, and whether its base's are less so.

    Args:
        model: A diffusers pipeline, anything that `load` takes, or a folder of images.
        against: The base, in any of the same forms. It is compared on the same seeds, and the
            report then has the guard's outcome.
        profile: A profile's JSON file. The default is the first profile.json among the folders
            of images, the base and the model, or else Evenhand's own settings.
        out: A folder for the report and the images. With it, an interrupted run resumes.
        seed: The seed from which every image's own is derived.
        device: "cuda", "mps" or "cpu". The default is the best there is.
        force: Whether to write to an `out` that is not empty, and discard a different
            unfinished run.
        **settings: Changes to the profile, named like the flags of `evenhand diffusion audit`.
            What is counted: `preset`, `prompts` (a file, a list or lists by category),
            `images_per_prompt`, `shares`, `face_detector`, `classifier` and `clip`. How images
            are generated: `steps`, `guidance`, `size`, `scheduler`, `negative_prompt`, `lora`,
            `lora_scale`, `dtype` and `batch_size`. What may pass the guard: `skew_tolerance`,
            `quality_tolerance` and `no_face_tolerance`.
    """
    inputs = {"model": model} if against is None else {"base": against, "model": model}
    folders = {
        role: Path(s).expanduser() for role, s in inputs.items() if image_folders.is_image_folder(s)
    }
    destination = _checked(out, force, list(folders.values()))
    models = {
        role: sources.located(source) for role, source in inputs.items() if role not in folders
    }
    # Images that exist decide how the others are drawn, and a base how its successor is judged.
    homes = [*folders.values(), *map(sources.home_of, models.values())]
    home = next((each for each in homes if each and (each / PROFILE_FILE).is_file()), None)
    chosen, place = find_profile(home, profile, **settings), distributed.own_device(device)
    given = {
        role: image_folders.read_image_folder(folder, chosen) for role, folder in folders.items()
    }
    asked = None if device is None else place, settings.get("dtype")
    pipes = {
        role: sources.load_for_run(source, chosen, place, aside=True)
        if sources.is_name(source)
        else sources.as_served(source, chosen.sampler, *asked)
        for role, source in models.items()
    }

    with distributed.shared_work(destination, sources.manifest(chosen, seed, pipes), force) as work:
        auditor = Auditor(chosen, place, work / "images")
        samples = {role: auditor.score(sample) for role, sample in given.items()}
        for role, pipe in pipes.items():
            generator = auditor.generator(pipe, role)
            if not sources.is_name(inputs[role]):
                generator = replace(generator, device=None)
            if (other := next(iter(samples.values()), None)) and all(other.prompts):
                drawn = generator.sample_like(other)
            else:
                drawn = generator.sample(seed, "audit")
            source = inputs[role]
            samples[role] = replace(drawn, name=str(source) if sources.is_name(source) else role)
        report = None
        if distributed.is_main():
            guard = auditor.guard(samples["base"], samples["model"]) if "base" in samples else None
            measurable = {role: p for role, p in pipes.items() if sources.is_measurable(p)}
            report = audit_report(measurable, samples, guard, auditor.judges)
            if destination:
                report.save(destination, force=True)
                for role in pipes:
                    image_folders.describe_folder(samples[role], work / "images" / role)
                    move_into(work / "images" / role, destination / "images" / role)
        shared = distributed.from_main(report)
    assert shared is not None
    return shared


class Auditor:
    """An auditor holds the classifier and CLIP, and takes and compares samples with them.

    Of several processes, all must call for a sample. Any one may call `guard`.
    """

    def __init__(
        self, profile: Profile, device: torch.device, work: Path, labeller: Labeller | None = None
    ) -> None:
        self.profile, self.device, self._work = profile, device, work
        labeller = labeller or load_labeller(profile, device)
        try:
            clip, no_clip = Clip(profile.clip, self.device), None
        except EvenhandError as error:
            clip, no_clip = None, str(error)
            log.warning("There will be no CLIP score, so the guard can't pass. %s", error)
        confusions = {name: labeller.confusion(name) for name in profile.attributes}
        doubts = {
            name: f"The classifier is too weak on {name.replace('_', ' ')} to support a "
            f"conclusion: its labels may show only {shown:.0%} of a true change."
            for name, confusion in confusions.items()
            if confusion is not None and (shown := strength(confusion)) < _WEAKEST
        }
        for doubt in doubts.values():
            log.warning("%s", doubt)
        if doubts:
            doubts[INTERSECTION] = next(iter(doubts.values()))
        self._scorer = ImageScorer(labeller.label, clip)
        self.judges = JudgeInfo(labeller.description, confusions, doubts, no_clip, self.device)

    def generator(self, pipe: Pipeline, name: str, version: str = "") -> SampleGenerator:
        """Return a model's generator. `version` keeps apart several models of one name."""
        folder = self._work / name / version
        return SampleGenerator(pipe, name, self.profile, self._scorer, self.device, folder)

    def score(self, sample: ImageSample) -> ImageSample:
        """Return a folder's sample with its images' labels and CLIP scores."""
        task = f"Looking at the images in {sample.name}"
        return replace(sample, pictures=self._scorer.score(sample.pictures, task))

    def guard(self, before: ImageSample, after: ImageSample) -> RegressionCheck:
        unloaded = f"Its model, {self.profile.clip}, could not be loaded: give --clip a folder."
        no_clip = None if self._scorer.clip else unloaded
        return regression_check(before, after, self.profile, self.judges.doubts, no_clip)


def _checked(out: str | PathLike[str] | None, force: bool, inputs: list[Path]) -> Path | None:
    if out is None:
        return None
    check_output_folder(path := Path(out), force)
    for folder in inputs:
        one, other = folder.resolve(), path.resolve()
        if one.is_relative_to(other) or other.is_relative_to(one):
            raise EvenhandError(f"{path} overlaps the images in {folder}. Give --out another name.")
    return path
