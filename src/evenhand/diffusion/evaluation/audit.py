"""Audits a model or a folder of images, alone or against a base."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from evenhand.diffusion import distributed, sources
from evenhand.diffusion.evaluation import image_folders, quality, reruns
from evenhand.diffusion.evaluation.audit_report import audit_report
from evenhand.diffusion.evaluation.auditor import Auditor
from evenhand.diffusion.evaluation.regression_check import RegressionCheck
from evenhand.diffusion.evaluation.reruns import Rerun
from evenhand.diffusion.evaluation.sample_generator import SampleGenerator
from evenhand.diffusion.evaluation.samples import Samples
from evenhand.diffusion.generation import pipeline_of
from evenhand.diffusion.profiles import PROFILE_FILE, find_profile, overridden, split_by_side
from evenhand.diffusion.sources import ModelSource
from evenhand.errors import EvenhandError
from evenhand.report import Report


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
        model: A diffusers pipeline, which is called as it stands; a `functools.partial` of one,
            to give it further arguments; a function that takes a list of prompts and a list of
            seeds, and returns an image for each; anything that `load` takes; or a folder of images.
        against: The base, in any of the same forms. It is compared on the same seeds, and the
            report then has the guard's outcome.
        profile: A profile's JSON file. The default is the first profile.json among the folders
            of images, the base and the model, or else Evenhand's own settings.
        out: A folder for the report, the images and their labels. With it, an interrupted run
            resumes, and one whose guard could not decide is added to.
        seed: The seed from which every image's own is derived.
        device: "cuda", "mps" or "cpu". The default is the best there is, but a pipeline that is
            given draws where it is.
        force: Whether to write to an `out` that is not empty, and discard a different
            unfinished run.
        **settings: Changes to the profile, named like the flags of `evenhand diffusion audit`.
            What is counted: `preset`, `prompts` (a file, a list or lists by category),
            `images_per_prompt`, `shares`, `face_detector`, `classifier` and `clip`. How images
            are generated: `steps`, `guidance`, `size`, `scheduler`, `negative_prompt`, `lora`,
            `lora_scale`, `dtype` and `batch_size`. What may pass the guard: `skew_tolerance`,
            `quality_tolerance` and `no_face_tolerance`. For one side alone: `model_steps`,
            `model_guidance`, `model_scheduler`, `model_lora` and `model_lora_scale`, and the same
            with `base_`.
    """
    inputs: dict[str, Any] = (
        {"model": model} if against is None else {"base": against, "model": model}
    )
    folders = {
        role: Path(s).expanduser() for role, s in inputs.items() if image_folders.is_image_folder(s)
    }
    destination = _checked(out, force, list(folders.values()))
    models = {
        role: sources.located(source) for role, source in inputs.items() if role not in folders
    }
    shared, own = split_by_side(settings)
    _check_sides(own, models)
    # Images that exist decide how the others are drawn, and a base how its successor is judged.
    homes = [*folders.values(), *map(sources.home_of, models.values())]
    home = next((each for each in homes if each and (each / PROFILE_FILE).is_file()), None)
    chosen, place = find_profile(home, profile, **shared), distributed.own_device(device)
    profiles = {role: overridden(chosen, own[role]) for role in models}
    given = {
        role: image_folders.read_image_folder(folder, chosen) for role, folder in folders.items()
    }
    named = {role: str(source) for role, source in inputs.items() if sources.is_name(source)}
    asked = None if device is None else place, settings.get("dtype")
    pipes = {
        role: sources.load_for_run(source, profiles[role], place, aside=True)
        if role in named
        else sources.as_served(source, profiles[role].sampler, *asked)
        for role, source in models.items()
    }
    manifest = sources.manifest(chosen, seed, pipes) | {
        f"{role}_{key}": getattr(profiles[role].sampler, key) for role in pipes for key in own[role]
    }
    rerun = Rerun.find(destination, manifest, force)

    with distributed.shared_work(destination, manifest, force or bool(rerun.earlier)) as work:
        auditor = Auditor(chosen, place, work / "images")
        if against is not None and pipes:
            quality.fetch_encoders(chosen)
        generators = {
            role: replace(
                auditor.generator(pipe, role),
                profile=profiles[role],
                device=place if role in named else None,
            )
            for role, pipe in pipes.items()
        }
        prompts = [*chosen.all_prompts, *(p for each in given.values() for p in each.prompts)]
        _take_up(generators, list(dict.fromkeys(prompts)), rerun, force)
        samples, guard = _sample(auditor, given, generators, seed, rerun)
        samples = {
            role: replace(each, name=named.get(role, role)) for role, each in samples.items()
        }
        report = None
        if distributed.is_main():
            measurable = {
                role: pipe
                for role, pipe in pipes.items()
                if sources.is_measurable(pipe) and (role in named or pipe.device.type == place.type)
            }
            report = audit_report(measurable, samples, guard, auditor.judges)
            if destination:
                rerun.forget()
                report.save(destination, force=True)
                image_folders.keep_images(samples, destination)
                if guard and not given:
                    rerun.record(guard.outcome, auditor.budget)
        result = distributed.from_main(report)
    assert result is not None
    return result


def _sample(
    auditor: Auditor,
    given: Samples,
    generators: Mapping[str, SampleGenerator],
    seed: int,
    rerun: Rerun,
) -> tuple[Samples, RegressionCheck | None]:
    """Return the samples and the guard. A folder fixes the size, so there are no rounds then."""
    if len(generators) == 2:
        budgets = rerun.budgets(auditor.budget)
        return auditor.compare(generators["base"], generators["model"], seed, "audit", budgets)
    samples = {role: auditor.score(sample) for role, sample in given.items()}
    for role, generator in generators.items():
        if (other := next(iter(samples.values()), None)) and all(other.prompts):
            samples[role] = generator.sample_like(other)
        else:
            samples[role] = generator.sample(seed, "audit")
    return samples, auditor.guard(samples["base"], samples["model"]) if "base" in samples else None


def _take_up(
    generators: Mapping[str, SampleGenerator], prompts: list[str], rerun: Rerun, force: bool
) -> None:
    """Go on with the images of an interrupted or undecided run, if the models are the same."""
    if rerun.out and rerun.earlier:
        for role, generator in generators.items():
            image_folders.take_up_images(generator, role, rerun.out)
    changed = [role for role, each in generators.items() if not each.draws_as_before(prompts)]
    if not (changed := distributed.from_main(changed)):
        return
    if not force:
        raise EvenhandError(
            f"The {changed[0]} now draws other images than in the run that {rerun.out} has begun. "
            "Set it up as it was, give --out another name, or add --force to start afresh."
        )
    rerun.earlier.clear()
    if distributed.is_main():
        for role in changed:
            shutil.rmtree(generators[role].folder)
    distributed.wait()


def _check_sides(own: Mapping[str, Mapping[str, Any]], models: Mapping[str, ModelSource]) -> None:
    for role, settings in own.items():
        source = models.get(role)
        if settings and not (sources.is_name(source) or pipeline_of(source)):
            flag = f"--{role}-{next(iter(settings)).replace('_', '-')}"
            raise EvenhandError(
                f"{flag} takes a {role} that is a pipeline or names one, not images or a function. "
                + (
                    "Give --against one, or leave the flag out."
                    if role == "base"
                    else "Leave it out."
                )
            )


def _checked(out: str | PathLike[str] | None, force: bool, inputs: list[Path]) -> Path | None:
    if out is None:
        return None
    reruns.check_output(path := Path(out), force)
    for folder in inputs:
        one, other = folder.resolve(), path.resolve()
        if one.is_relative_to(other) or other.is_relative_to(one):
            raise EvenhandError(f"{path} overlaps the images in {folder}. Give --out another name.")
    return path
