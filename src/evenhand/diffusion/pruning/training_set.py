"""Encodes images and captions for the denoiser, once, and weights them to the wanted shares."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from evenhand.diffusion import distributed
from evenhand.diffusion.dataset import Example
from evenhand.diffusion.images import read_image, to_pixels
from evenhand.diffusion.models import Denoising
from evenhand.diffusion.profiles import Profile
from evenhand.progress import progress
from evenhand.runs import replacing_file

UNCONDITIONAL = 0  # the index of its text
NO_CELL = -1
_SHARE_WITHOUT_CELL = 0.2


@dataclass(frozen=True)
class TrainingSet:
    embedded: dict[str, Tensor]  # [text, ...]
    latents: Tensor  # [image, channel, y, x]
    caption: Tensor  # [image]: the index of its neutral text
    weights: Tensor  # [image]: with these chances, the set has the wanted shares

    def conditions(self, texts: Tensor) -> dict[str, Tensor]:
        return {key: rows[texts] for key, rows in self.embedded.items()}


def build_training_set(
    model: Denoising, examples: Sequence[Example], profile: Profile, cache: Path
) -> TrainingSet:
    captions = [each.caption for each in examples]
    texts = list(dict.fromkeys([profile.sampler.negative_prompt or "", *captions]))
    if distributed.is_main() and not cache.exists():
        tensors = _encode(model, examples, texts, profile.sampler.batch_size)
        with replacing_file(cache) as staged:
            save_file(tensors, staged)
    distributed.wait()
    # Copies, because Windows can't delete a file that is still mapped.
    embedded = {key: tensor.clone() for key, tensor in load_file(cache).items()}
    latents = embedded.pop("latents")
    index = {text: number for number, text in enumerate(texts)}
    caption = torch.tensor([index[text] for text in captions])
    cell = torch.tensor([profile.cells.index(e.cell) if e.cell else NO_CELL for e in examples])
    weights = balancing_weights(caption, cell, wanted_shares(profile))
    return TrainingSet(embedded, latents, caption, weights)


def wanted_shares(profile: Profile) -> Tensor:
    """Return each cell's wanted share, with the attributes independent of each other."""
    shares = [dict(zip(v, profile.wanted(k), strict=True)) for k, v in profile.attributes.items()]
    return torch.tensor([prod(map(dict.__getitem__, shares, cell)) for cell in profile.cells])


def balancing_weights(caption: Tensor, cell: Tensor, wanted: Tensor) -> Tensor:
    """Return weights that give each cell its share, and each caption in it the same."""
    pairs = list(zip(caption.tolist(), cell.tolist(), strict=True))
    images = Counter(pairs)
    captions = Counter(its_cell for _, its_cell in images)
    shares = torch.where(
        cell == NO_CELL, _SHARE_WITHOUT_CELL / (1 - _SHARE_WITHOUT_CELL), wanted[cell]
    )
    weights = shares / torch.tensor([images[pair] * captions[pair[1]] for pair in pairs])
    return weights / weights.sum()


def _encode(
    model: Denoising, examples: Sequence[Example], texts: list[str], batch: int
) -> dict[str, Tensor]:
    latents = []
    with progress("Encoding images", len(examples)) as advance:
        for start in range(0, len(examples), batch):
            images = [read_image(each.path) for each in examples[start : start + batch]]
            latents.append(model.encode(to_pixels(images, model.size)).cpu())
            advance(len(images))
    return {"latents": torch.cat(latents).contiguous(), **embed_all(model, texts, batch)}


def embed_all(model: Denoising, texts: Sequence[str], batch: int) -> dict[str, Tensor]:
    """Return the texts' conditions, on the CPU."""
    embedded = []
    with progress("Encoding prompts", len(texts)) as advance:
        for start in range(0, len(texts), batch):
            part = texts[start : start + batch]
            embedded.append({key: rows.cpu() for key, rows in model.embed(part).items()})
            advance(len(part))
    return {key: torch.cat([part[key] for part in embedded]) for key in embedded[0]}
