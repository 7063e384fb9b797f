"""One run of pruning: what it starts from, and its steps, each of which resumes."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import torch

from evenhand.device import enough_memory
from evenhand.diffusion import models, processes
from evenhand.diffusion.evaluation import Auditor
from evenhand.diffusion.faces import Labeller, load_labeller
from evenhand.diffusion.generation.samplers import step_batch
from evenhand.diffusion.images.datasets import Example
from evenhand.diffusion.models import Denoising, Pipeline, Plan
from evenhand.diffusion.profiles.profile import Profile
from evenhand.diffusion.pruning.balancing import draw_balanced
from evenhand.diffusion.pruning.budgets import Budget, Wish, price
from evenhand.diffusion.pruning.collecting import draw_other_subjects, sort_into_cells
from evenhand.diffusion.pruning.gates import THRESHOLD, Gates, fit_gates
from evenhand.diffusion.pruning.recipe import Recipe
from evenhand.diffusion.pruning.training_set import TrainingSet, build_training_set
from evenhand.diffusion.vision.encoders import ImageEncoder
from evenhand.errors import EvenhandError
from evenhand.runs import replacing_file

log = logging.getLogger(__name__)

_CURVE_POINTS = 50


@dataclass
class Job:
    base: Pipeline
    name: str
    profile: Profile
    recipe: Recipe
    wish: Wish
    given: Sequence[Example] | None  # the user's images
    work: Path

    @cached_property
    def original(self) -> Denoising:
        return Denoising(self.base, self.profile.sampler.size, self.profile.sampler.guidance)

    @property
    def device(self) -> torch.device:
        return self.original.device

    @cached_property
    def labeller(self) -> Labeller:
        return load_labeller(self.profile, self.device)

    @cached_property
    def auditor(self) -> Auditor:
        return Auditor(self.profile, self.device, self.work / "audits", self.labeller)

    def place(self, name: str, *depends_on: object) -> Path:
        """Named after its settings, so that changing one keeps the work that doesn't use it."""
        key = hashlib.sha256(repr(depends_on).encode()).hexdigest()[:12]
        return self.work / f"{name}-{key}"

    @cached_property
    def budget(self) -> Budget:
        """Stored, because a resumed run would measure slightly other times."""
        file = self.place("budget", self.wish, self.device.type)
        if processes.from_main(file.exists()):
            return Budget(**json.loads(file.read_text(encoding="utf-8")))
        network, size = models.denoiser(self.base), self.original.latent_size
        budget = price(self.wish, network, size, step_batch(self.base, self.profile.sampler))
        if processes.is_main():
            with replacing_file(file) as staged:
                staged.write_text(json.dumps(asdict(budget)), encoding="utf-8")
        return budget

    @cached_property
    def examples(self) -> list[Example]:
        seed, per_cell = self.recipe.seed, self.recipe.images_per_cell
        # A user's LoRA is audited with the model, but its style must not be trained into it.
        sampler = self.profile.sampler.model_copy(update={"lora": None})
        profile = self.profile.model_copy(update={"sampler": sampler})
        if self.given is None:
            folder = self.place("balanced", per_cell, profile.named_prompt, profile.classifier)
            examples = draw_balanced(self.base, profile, self.labeller, per_cell, seed, folder)
        else:
            examples = sort_into_cells(self.given, profile, lambda: self.labeller, seed)
        if self.recipe.method == "guarded":
            if not any(each.cell for each in examples):
                raise EvenhandError(
                    "No image of --data is in any cell, so there is nothing to balance a repair "
                    "with. Label the images, or leave --data out."
                )
            examples += draw_other_subjects(self.base, profile, seed, self.work / "others")
        return examples

    @cached_property
    def _cache(self) -> Path:
        files = [(e, e.path.stat().st_size, e.path.stat().st_mtime_ns) for e in self.examples]
        return self.place("encoded", files, self.profile.named_prompt)

    @cached_property
    def data(self) -> TrainingSet:
        with enough_memory("Lower --batch-size, and run the command again: finished work is kept."):
            return build_training_set(self.original, self.examples, self.profile, self._cache)

    def checkpoint(self, name: str, *depends_on: object) -> Path:
        """For something that is learned from the data."""
        return self.place(name, self._cache.name, self.data.weights.tolist(), *depends_on)

    def fit(self) -> Gates:
        recipe, budget = self.recipe, self.budget
        encoder = None
        if recipe.semantic_weight:
            encoder = ImageEncoder(self.profile.image_encoder, self.device)
        file = self.checkpoint("gates", budget, recipe.for_gates(), self.profile.image_encoder)
        return fit_gates(self.original, self.data, budget, encoder, recipe, file)

    def plan(self, gates: Gates, removed: list[str]) -> Plan:
        if not (decided := gates.closed() == set(removed)):
            message = "The gates ended undecided: %d are at or below %s. The lowest %d are removed."
            log.warning(message, len(gates.closed()), THRESHOLD, len(removed))
        last = len(gates.history) - 1
        steps = sorted({round(last * n / _CURVE_POINTS) for n in range(_CURVE_POINTS + 1)})
        curves = gates.history[steps].T.double().round(decimals=3).tolist()
        return Plan(
            base=self.name,
            method=self.recipe.method,
            removed=removed,
            settings=self.recipe.as_used(self.original.latent_size),
            budget={self.wish.unit: self.wish.amount},
            decided=decided,
            ranking={name: round(total, 4) for name, total in gates.sums().items()},
            curves=dict(zip(gates.names, curves, strict=True)),
            curve_steps=[step + 1 for step in steps],
        )
