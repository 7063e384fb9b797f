"""The models that judge images, loaded once for any number of samples."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from evenhand.audit.shares import strength
from evenhand.diffusion import processes
from evenhand.diffusion.evaluation.guarding import Guard, guard
from evenhand.diffusion.evaluation.pairing import INTERSECTION
from evenhand.diffusion.evaluation.reporting import Judges, audit_report
from evenhand.diffusion.evaluation.samples import Picture, Sample
from evenhand.diffusion.evaluation.sampling import Studio, Viewer, on_device
from evenhand.diffusion.faces import Labeller, load_labeller
from evenhand.diffusion.generation.drawing import Request, seed_for
from evenhand.diffusion.models import Pipeline
from evenhand.diffusion.profiles.profile import Profile
from evenhand.diffusion.quality import Clip
from evenhand.errors import EvenhandError
from evenhand.report import Report

log = logging.getLogger(__name__)

_WEAKEST = 0.5  # the share of a true change that a classifier's labels must show


class Auditor:
    """Of several processes, all must call for a sample. Any one may call `guard` and `report`."""

    def __init__(
        self,
        profile: Profile,
        device: str | torch.device | None = None,
        work: Path | None = None,
        labeller: Labeller | None = None,
    ) -> None:
        self.profile, self.device, self._work = profile, processes.own_device(device), work
        labeller = labeller or load_labeller(profile, self.device)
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
        self._viewer = Viewer(labeller.label, clip)
        self._judges = Judges(labeller.description, confusions, doubts, no_clip, self.device)

    def sample(
        self,
        pipe: Pipeline,
        name: str,
        *,
        seed: int = 0,
        purpose: str = "audit",
        part: float = 1,
        version: str = "",
    ) -> Sample:
        """Draws until each prompt has that part of its images with a face. All tries are kept."""
        wanted = math.ceil(part * self.profile.images_per_prompt)
        return self._draw(
            pipe, name, version, lambda studio: studio.until_faces(wanted, seed, purpose)
        )

    def sample_like(self, pipe: Pipeline, name: str, base: Sample, version: str = "") -> Sample:
        """All of the base's tries: on its successes alone, any model would seem to lose faces."""
        requests = [
            Request(each.prompt, seed_for(0, "unknown", index) if each.seed is None else each.seed)
            for index, each in enumerate(base.pictures)
        ]
        distinct = list(dict.fromkeys(requests))
        return self._draw(pipe, name, version, lambda studio: studio.exactly(distinct))

    def look_at(self, sample: Sample) -> Sample:
        """Labels the images of a folder."""
        task = f"Looking at the images in {sample.name}"
        return replace(sample, pictures=self._viewer.view(sample.pictures, task))

    def guard(self, before: Sample, after: Sample) -> Guard:
        unloaded = f"Its model, {self.profile.clip}, could not be loaded: give --clip a folder."
        no_clip = None if self._viewer.clip else unloaded
        return guard(before, after, self.profile, self._judges.doubts, no_clip)

    def report(
        self,
        pipe: Pipeline | None,
        base_pipe: Pipeline | None,
        after: Sample,
        before: Sample | None,
    ) -> Report:
        """A folder of images has no pipeline, and a model alone has no base."""
        checked = self.guard(before, after) if before else None
        return audit_report(pipe, base_pipe, after, before, checked, self._judges)

    def _draw(
        self, pipe: Pipeline, name: str, version: str, take: Callable[[Studio], list[Picture]]
    ) -> Sample:
        """`version` keeps apart the images of several models of one name."""
        temporary = None if self._work else TemporaryDirectory()
        home = self._work or Path(processes.from_main(temporary.name if temporary else ""))
        studio = Studio(pipe, self.profile, self._viewer, home / name / version, name)
        with on_device(pipe, self.device):
            pictures = take(studio)
        return Sample(name, self.profile, pictures, studio.sampler_used(pictures), keeps=temporary)
