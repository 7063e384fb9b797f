"""A job is one run of repair or pruning: its inputs, and its steps, each of which resumes."""

import hashlib
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

import torch
from pydantic import TypeAdapter

from evenhand.device import enough_memory
from evenhand.diffusion import distributed, models
from evenhand.diffusion.dataset import Example
from evenhand.diffusion.evaluation.auditor import Auditor
from evenhand.diffusion.faces.labeller import Labeller, load_labeller
from evenhand.diffusion.generation import as_used, step_batch
from evenhand.diffusion.image_encoders import ImageEncoder
from evenhand.diffusion.models import Denoising, Pipeline, Plan, StepCache, Trial
from evenhand.diffusion.profiles import Profile
from evenhand.diffusion.pruning import balanced_set
from evenhand.diffusion.pruning.budgets import Budget, BudgetSpec, resolve_budget
from evenhand.diffusion.pruning.config import PruningConfig
from evenhand.diffusion.pruning.gates import THRESHOLD, Gates, fit_gates
from evenhand.diffusion.pruning.lora import Lora
from evenhand.diffusion.pruning.repair import repair
from evenhand.diffusion.pruning.search import Search, blocks_on_offer
from evenhand.diffusion.pruning.teacher import Teacher
from evenhand.diffusion.pruning.timing import Timing
from evenhand.diffusion.pruning.training_set import TrainingSet, build_training_set
from evenhand.errors import EvenhandError
from evenhand.runs import replacing_file

log = logging.getLogger(__name__)

_CURVE_POINTS = 50
_ROUGH_STEPS = 12
T = TypeVar("T")


@dataclass(frozen=True)
class Choice:
    removed: list[str]
    cache: StepCache | None = None
    trials: Sequence[Trial] = ()  # that it was chosen from


@dataclass
class Job:
    base: Pipeline
    name: str
    profile: Profile
    config: PruningConfig
    work: Path

    @cached_property
    def original(self) -> Denoising:
        return Denoising(self.base, self.profile.sampler.size, self.profile.sampler.guidance)

    @property
    def device(self) -> torch.device:
        return self.original.device

    @property
    def steps(self) -> int:
        """Return the denoising steps of an image."""
        used = as_used(self.base, self.profile.sampler)
        assert used and used.steps
        return used.steps

    @cached_property
    def labeller(self) -> Labeller:
        return load_labeller(self.profile, self.device)

    @cached_property
    def auditor(self) -> Auditor:
        return Auditor(self.profile, self.device, self.work / "audits", self.labeller)

    def place(self, name: str, *depends_on: object) -> Path:
        """Return a path named after its settings, so that changing others keeps the work."""
        # Unfinished runs on disk are keyed by these reprs, with "Wish" for a BudgetSpec.
        text = repr(depends_on).replace("BudgetSpec(", "Wish(")
        key = hashlib.sha256(text.encode()).hexdigest()[:12]
        return self.work / f"{name}-{key}"

    def repair_file(self, *made_by: object) -> Path:
        taught = self.profile.model_dump(include={"shares", "named_prompt", "keep_prompts"})
        settings = self.config.for_repair(self.original.latent_size)
        return self.place("lora", taught, settings, *made_by)

    def repair(self, network: models.Denoiser, *made_by: object) -> Lora:
        """Return the repair of the base's denoiser, or of a copy that was so `made_by`."""
        with enough_memory("Lower --batch-size and --train-batch-size, and run the command again."):
            batch = self.config.batch(self.original.latent_size)
            teacher = Teacher(self.original, self.profile, batch)
        return repair(teacher, network, self.config, self.repair_file(*made_by))


@dataclass
class PruningJob(Job):
    spec: BudgetSpec
    given: Sequence[Example] | None  # the user's images

    def _kept(self, kind: type[T], measure: Callable[[], T], name: str, *depends_on: object) -> T:
        """Return a measurement, stored because a resumed run would measure other times."""
        file, adapter = self.place(name, *depends_on), TypeAdapter(kind)
        if distributed.from_main(file.exists()):
            return adapter.validate_json(file.read_bytes())
        stored = adapter.dump_json(distributed.from_main(measure()))
        if distributed.is_main():
            with replacing_file(file) as staged:
                staged.write_bytes(stored)
        return adapter.validate_json(stored)

    @cached_property
    def timing(self) -> Timing:
        sampler, size = self.profile.sampler, self.original.latent_size
        measure = partial(Timing.measure, self.base, sampler, size)
        return self._kept(Timing, measure, "timing", self.device.type)

    @cached_property
    def budget(self) -> Budget:
        """Return what the gates are to save."""
        network, size = models.denoiser(self.base), self.original.latent_size
        if self.spec.unit == "image_speedup":
            if models.step_cache_of(network):
                raise EvenhandError(
                    "This model has a step cache already. Give --image-speedup the model that it "
                    "was made from, or its compatible/ folder."
                )
            return blocks_on_offer(network, self.timing, self.spec.amount)
        batch = step_batch(self.base, self.profile.sampler)
        measure = partial(resolve_budget, self.spec, network, size, batch)
        return self._kept(Budget, measure, "budget", self.spec, self.device.type)

    @cached_property
    def examples(self) -> list[Example]:
        seed, per_cell = self.config.seed, self.config.images_per_cell
        folder = self.place(
            "balanced", per_cell, self.profile.named_prompt, self.profile.classifier
        )
        # A user's LoRA is audited with the model, but its style must not be trained into it.
        changes: dict[str, object] = {"lora": None}
        if (steps := self.steps_for_gates) != self.steps and not folder.exists():
            folder, changes["steps"] = folder.with_name(f"{folder.name}-{steps}"), steps
        sampler = self.profile.sampler.model_copy(update=changes)
        profile = self.profile.model_copy(update={"sampler": sampler})
        if self.given is None:
            examples = balanced_set.generate_balanced(
                self.base, profile, self.labeller, per_cell, seed, folder
            )
        else:
            examples = balanced_set.sort_into_cells(
                self.given, profile, lambda: self.labeller, seed
            )
        if self.config.method == "guarded":
            examples += balanced_set.generate_other_subjects(
                self.base, profile, seed, self.work / "others"
            )
        return examples

    @property
    def steps_for_gates(self) -> int:
        """Return the steps for each of their images. Before a repair, rough ones are enough."""
        return min(self.steps, _ROUGH_STEPS) if self.config.method == "guarded" else self.steps

    @cached_property
    def _cache(self) -> Path:
        files = [(e, e.path.stat().st_size, e.path.stat().st_mtime_ns) for e in self.examples]
        return self.place("encoded", files, self.profile.named_prompt)

    @cached_property
    def data(self) -> TrainingSet:
        with enough_memory("Lower --batch-size, and run the command again: finished work is kept."):
            return build_training_set(self.original, self.examples, self.profile, self._cache)

    def checkpoint(self, name: str, *depends_on: object) -> Path:
        """Return the `place` of something that is learned from the data."""
        return self.place(name, self._cache.name, self.data.weights.tolist(), *depends_on)

    def fit(self) -> Gates:
        config, budget = self.config, self.budget
        encoder = None
        if config.semantic_weight:
            encoder = ImageEncoder(self.profile.image_encoder, self.device)
        file = self.checkpoint("gates", budget, config.for_gates(), self.profile.image_encoder)
        return fit_gates(self.original, self.data, budget, encoder, config, file)

    def choices(self, gates: Gates) -> Iterator[Choice]:
        """Yield the ways to meet the budget, the most promising first."""
        order = gates.least_useful_first()
        if self.spec.unit != "image_speedup":
            while self.budget.saved(order) >= self.budget.needed:
                yield Choice(removed := self.budget.choose(order))
                order.remove(removed[-1])  # the next spares the most significant of them
            return
        search = Search(self.base, self.profile, self.timing, self.spec.amount, self.config.seed)
        key = self.spec, self.timing, order
        trials = self._kept(list[Trial], partial(search.trials, self.budget, order), "trials", key)
        for trial in trials:
            final = self._kept(Trial, partial(search.confirmed, trial), "confirmed", key, trial)
            cache = None if final.cache.is_idle else final.cache
            yield Choice(final.removed, cache, trials if final in trials else [final, *trials])

    def plan(self, gates: Gates, choice: Choice) -> Plan:
        removed = choice.removed
        # Where there are trials, the gates only rank the blocks.
        if not (decided := bool(choice.trials) or gates.closed() == set(removed)):
            message = "The gates ended undecided: %d are at or below %s. The lowest %d are removed."
            log.warning(message, len(gates.closed()), THRESHOLD, len(removed))
        last = len(gates.history) - 1
        steps = sorted({round(last * n / _CURVE_POINTS) for n in range(_CURVE_POINTS + 1)})
        curves = gates.history[steps].T.double().round(decimals=3).tolist()
        return Plan(
            base=self.name,
            method=self.config.method,
            removed=removed,
            cache=choice.cache,
            trials=list(choice.trials),
            settings=self.config.as_used(self.original.latent_size),
            budget={self.spec.unit: self.spec.amount},
            decided=decided,
            ranking={name: round(total, 4) for name, total in gates.sums().items()},
            curves=dict(zip(gates.names, curves, strict=True)),
            curve_steps=[step + 1 for step in steps],
        )
