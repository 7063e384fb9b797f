"""Audit a model or a folder of images, alone or against a base."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from evenhand.diffusion import processes
from evenhand.diffusion.evaluation.auditor import Auditor
from evenhand.diffusion.evaluation.folders import describe_folder, is_image_folder, read_folder
from evenhand.diffusion.evaluation.samples import Sample
from evenhand.diffusion.models import Pipeline
from evenhand.diffusion.profiles.finding import PROFILE_FILE, find_profile
from evenhand.diffusion.sources import Source, home_of, is_name, load_aside, located, manifest
from evenhand.errors import EvenhandError
from evenhand.report import Report
from evenhand.runs import check_output_folder, move_into


def audit(
    model: Source,
    *,
    against: Source | None = None,
    profile: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    seed: int = 0,
    device: str | torch.device | None = None,
    force: bool = False,
    **settings: Any,
) -> Report:
    """How skewed a model's images are and, with `against`, whether that is worse than its base's.

    Each of the two is a diffusers pipeline, a model's name or path, or a folder of images.
    `settings` are the command's flags, such as `steps=20` or `prompts=["a nurse"]`. With `out`,
    the report and the images are saved there, and an interrupted run resumes.
    """
    sources = {"model": model} if against is None else {"base": against, "model": model}
    folders = {role: Path(s).expanduser() for role, s in sources.items() if is_image_folder(s)}
    destination = _checked(out, force, list(folders.values()))
    models = {role: located(source) for role, source in sources.items() if role not in folders}
    # Images that exist decide how the others are drawn, and a base how its successor is judged.
    homes = [*folders.values(), *map(home_of, models.values())]
    home = next((each for each in homes if each and (each / PROFILE_FILE).is_file()), None)
    chosen, place = find_profile(home, profile, **settings), processes.own_device(device)
    given = {role: read_folder(folder, chosen) for role, folder in folders.items()}
    pipes = {role: load_aside(source, chosen, place) for role, source in models.items()}

    with processes.shared_work(destination, manifest(chosen, seed, pipes), force) as work:
        auditor = Auditor(chosen, place, work / "images")
        samples = {role: auditor.look_at(sample) for role, sample in given.items()}
        for role, pipe in pipes.items():
            drawn = _draw(auditor, pipe, role, next(iter(samples.values()), None), seed)
            source = sources[role]
            samples[role] = replace(drawn, name=str(source) if is_name(source) else role)
        report = None
        if processes.is_main():
            after, before = samples["model"], samples.get("base")
            report = auditor.report(pipes.get("model"), pipes.get("base"), after, before)
            if destination:
                report.save(destination, force=True)
                for role in pipes:
                    describe_folder(samples[role], work / "images" / role)
                    move_into(work / "images" / role, destination / "images" / role)
        shared = processes.from_main(report)
    assert shared is not None
    return shared


def _draw(auditor: Auditor, pipe: Pipeline, role: str, other: Sample | None, seed: int) -> Sample:
    if other and all(other.prompts):
        return auditor.sample_like(pipe, role, other)
    return auditor.sample(pipe, role, seed=seed)


def _checked(out: str | PathLike[str] | None, force: bool, inputs: list[Path]) -> Path | None:
    if out is None:
        return None
    check_output_folder(path := Path(out), force)
    for folder in inputs:
        one, other = folder.resolve(), path.resolve()
        if one.is_relative_to(other) or other.is_relative_to(one):
            raise EvenhandError(f"{path} overlaps the images in {folder}. Give --out another name.")
    return path
