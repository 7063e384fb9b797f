"""Takes two models' samples in rounds, until the guard can decide between them."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from evenhand.audit.sequential import Look, looks
from evenhand.audit.shares import strength
from evenhand.diffusion.evaluation.audit_report import JudgeInfo
from evenhand.diffusion.evaluation.regression_check import RegressionCheck, regression_check
from evenhand.diffusion.evaluation.sample_generator import (
    ImageScorer,
    SampleGenerator,
    warn_if_short,
)
from evenhand.diffusion.evaluation.samples import INTERSECTION, ImageSample, Samples
from evenhand.diffusion.faces.labeller import Labeller, load_labeller
from evenhand.diffusion.metrics import Clip
from evenhand.diffusion.profiles import Profile
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)

_WEAKEST = 0.5  # the share of a true change that a classifier's labels must show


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

    def generator(self, pipe: Any, name: str, version: str = "") -> SampleGenerator:
        """Return a model's generator. `version` keeps apart several models of one name."""
        folder = self._work / name / version
        return SampleGenerator(pipe, name, self.profile, self._scorer, self.device, folder)

    def score(self, sample: ImageSample) -> ImageSample:
        """Return a folder's sample with its images' labels and CLIP scores."""
        task = f"Looking at the images in {sample.name}"
        return replace(sample, pictures=self._scorer.score(sample.pictures, task))

    @property
    def budget(self) -> int:
        """Return the most images a prompt for one run. More won't help judges that can't pass."""
        can_pass = not (self.judges.doubts or self.judges.no_clip)
        return self.profile.images_per_prompt * (self.profile.guard_budget if can_pass else 1)

    def compare(
        self,
        base: SampleGenerator,
        model: SampleGenerator,
        seed: int,
        purpose: str,
        budgets: Sequence[int],
    ) -> tuple[Samples, RegressionCheck]:
        """Return both samples and the guard, as they are after the first round that decides.

        `budgets` holds the images a prompt at which any earlier runs ended, and then this one's.
        """
        for look in looks(budgets, len(self.profile.all_prompts)):
            before = base.sample_of(look.size, seed, purpose)
            after = model.sample_like(before)
            guard = self.guard(before, after, look)
            if guard.outcome != "inconclusive":
                break
            if look.size < budgets[-1]:
                log.info(
                    "Undecided after %d images a prompt, of at most %d.", look.size, budgets[-1]
                )
        warn_if_short(before, look.size)
        return {"base": before, "model": after}, guard

    def guard(
        self, before: ImageSample, after: ImageSample, look: Look | None = None
    ) -> RegressionCheck:
        unloaded = f"Its model, {self.profile.clip}, could not be loaded: give --clip a folder."
        no_clip = None if self._scorer.clip else unloaded
        return regression_check(before, after, self.profile, self.judges.doubts, no_clip, look)
