"""The base model as the repair's teacher: it draws with a cell named, and notes each step.

Nothing is stored. A round of steps follows from its seed, so a resumed run draws it again.
"""

import math
from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor

from evenhand.diffusion.evaluation.samples import spread
from evenhand.diffusion.generation import is_guided
from evenhand.diffusion.models import Denoising
from evenhand.diffusion.models.families import guidance_of
from evenhand.diffusion.profiles import Profile
from evenhand.diffusion.pruning.noise_key import NoiseKey
from evenhand.diffusion.pruning.training_set import UNCONDITIONAL, embed_all, wanted_shares

# Who is drawn is settled early, so only these shares of the drawings go on to each step.
GOING_ON = [max(0.6**step, 0.15) for step in range(10)]
PROBES = 32  # prompts from which the cells' looks are taken
# What the repair must leave alone: named prompts, other subjects and the unconditional branch.
_NAMED_SHARE, _OTHER_SHARE, _UNCONDITIONAL_SHARE = 0.12, 0.12, 0.12
_LARGEST_HINT = 0.4  # of the way to a named prompt. With more, those are obeyed less.
_FAINT = 0.13  # a ratio of signal to noise at which samplers of ten steps still start


@dataclass(frozen=True)
class Steps:
    """Holds noisy latents, and the clean ones that the repaired model is to see in them."""

    noisy: Tensor
    fraction: Tensor  # of the noise schedule
    asked: Tensor  # the index of the text
    hinted: Tensor  # the text with a random cell named, or `asked` where that is not neutral
    target: Tensor

    def __getitem__(self, rows: Tensor) -> "Steps":
        return Steps(*(each[rows] for each in vars(self).values()))


class Teacher:
    def __init__(self, model: Denoising, profile: Profile, batch: int) -> None:
        self.model, self._batch = model, batch
        prompts, others = profile.all_prompts, profile.other_prompts
        named = [profile.naming(*each) for each in product(prompts, profile.cells)]
        texts = [profile.sampler.negative_prompt or "", *prompts, *others, *named]
        self._embedded = embed_all(model, texts, profile.sampler.batch_size)
        numbers = torch.arange(1, len(texts)).split([len(prompts), len(others), len(named)])
        self._neutral, self._others = numbers[:2]
        self._named = numbers[2].view(len(prompts), -1)  # [prompt, cell]

        guidance = guidance_of(model.pipe, profile.sampler.guidance)
        self._guidance = guidance if is_guided(model.pipe, guidance) else 1
        # Users may turn guidance on later, wherever the model has such a branch.
        self._unconditional_share = _UNCONDITIONAL_SHARE * is_guided(model.pipe, math.inf)
        levels = model.level(fractions := torch.linspace(0, 1, 1001))
        self._faint = float(fractions[(levels.alpha > _FAINT * levels.sigma).cpu().flatten()][-1])
        self.key = NoiseKey.fit(self._looks(), wanted_shares(profile))

    def conditions(self, steps: Steps, random: torch.Generator) -> dict[str, Tensor]:
        """Return what the repaired model is asked, with neutral prompts moved towards a cell.

        Such a hint stands for the leaning of a prompt that the repair never sees. Without any, the
        model learns to undo each prompt's own leaning, and no other.
        """
        amounts = _LARGEST_HINT * torch.rand(len(steps.asked), generator=random)
        return {
            key: rows[steps.asked].lerp(
                rows[steps.hinted], amounts.view(-1, *[1] * (rows.ndim - 1)).to(rows)
            )
            for key, rows in self._embedded.items()
        }

    def _looks(self) -> Tensor:
        """Return each cell's mean first guess: blurred, so that little of it is chance."""
        named = torch.stack(spread(list(self._named), PROBES))
        noise = self._noise(len(named), torch.Generator().manual_seed(0))
        fraction = torch.full((len(named),), (1 + self._faint) / 2)
        return torch.stack([self._estimate(noise, fraction, texts).mean(0) for texts in named.T])

    def draw(self, count: int, stress: float, random: torch.Generator) -> Steps:
        """Return the steps of so many drawings, shuffled. `stress` makes the key easier to read."""

        def uniform(size: int = count) -> Tensor:
            return torch.rand(size, generator=random)

        def among(choices: int, size: int = count) -> Tensor:
            return torch.randint(choices, (size,), generator=random)

        noise = self._noise(count, random)
        cells, prompts, kind = self.key.cells(noise), among(len(self._neutral)), uniform()
        noisy = self.key.stressed(noise, cells, stress * uniform())
        named = kind < _NAMED_SHARE
        taught = self._named[prompts, torch.where(named, among(self._named.shape[1]), cells)]
        asked = torch.where(named, taught, self._neutral[prompts])
        # With no prompt, the model draws whatever it knows, and so none of that is forgotten.
        texts = torch.full((count,), UNCONDITIONAL)
        if len(self._others):
            texts = torch.where(uniform() < 0.5, texts, self._others[among(len(self._others))])
        other = kind > 1 - _OTHER_SHARE
        taught, asked = torch.where(other, texts, taught), torch.where(other, texts, asked)

        # The levels vary, so that the repair holds for other samplers and numbers of steps.
        fraction = (1.02 - (1.02 - self._faint) * uniform()).clamp(max=1)
        taken = []
        for share in GOING_ON:
            size = math.ceil(count * share)
            noisy, fraction, taught, asked = (x[:size] for x in (noisy, fraction, taught, asked))
            blank = uniform(size) < self._unconditional_share
            own, without = self._both_branches(noisy, fraction, taught, blank)
            target = torch.where(blank.view(-1, 1, 1, 1), without, own)
            text = asked.masked_fill(blank, UNCONDITIONAL)
            any_cell = self._named[prompts[:size], among(self._named.shape[1], size)]
            hinted = torch.where(torch.isin(text, self._neutral), any_cell, text)
            taken.append((noisy, fraction, text, hinted, target))
            stride = self._faint * (0.045 + 0.135 * uniform(size))
            lower = (fraction.clamp(max=self._faint + 0.1) - stride).clamp(min=0.001)
            noisy = self._step(noisy, without.lerp(own, self._guidance), fraction, lower)
            fraction = lower
        steps = Steps(*map(torch.cat, zip(*taken, strict=True)))
        return steps[torch.randperm(len(steps.noisy), generator=random)]

    def _both_branches(
        self, noisy: Tensor, fraction: Tensor, texts: Tensor, blank: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the estimates with the text and without. Unguided, only `blank` rows need both."""
        without = (own := self._estimate(noisy, fraction, texts)).clone()
        if (rows := blank | (self._guidance != 1)).any():
            empty = torch.full_like(texts[rows], UNCONDITIONAL)
            without[rows] = self._estimate(noisy[rows], fraction[rows], empty)
        return own, without

    def _step(self, noisy: Tensor, clean: Tensor, fraction: Tensor, lower: Tensor) -> Tensor:
        """Return DDIM's step, which for flow models is Euler's."""
        now, then = self.model.level(fraction), self.model.level(lower)
        noise = (noisy - now.alpha.cpu() * clean) / now.sigma.cpu()
        return then.alpha.cpu() * clean + then.sigma.cpu() * noise

    def _noise(self, count: int, random: torch.Generator) -> Tensor:
        return torch.randn(count, *self.model.latent_shape, generator=random)

    @torch.no_grad()
    def _estimate(self, noisy: Tensor, fraction: Tensor, texts: Tensor) -> Tensor:
        parts = []
        for rows in torch.arange(len(noisy)).split(2 * self._batch):
            conditions = {key: each[texts[rows]] for key, each in self._embedded.items()}
            parts.append(self.model.estimate(noisy[rows], fraction[rows], conditions).cpu())
        return torch.cat(parts)
