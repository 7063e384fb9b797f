"""The training loop of the stance model's two networks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, softplus

from evenhand.claims.stance.cross_encoder import CrossEncoder
from evenhand.claims.stance.matcher import centres
from evenhand.claims.stance.packing import pack
from evenhand.claims.stance.passages import Passage
from evenhand.claims.stance.retriever import Retriever
from evenhand.device import mixed_precision

Batch = TypeVar("Batch")


class Example(NamedTuple):
    passage: Passage
    concepts: Sequence[str]
    stances: Sequence[int]  # for each concept: 1 agrees, -1 disagrees, 0 neither


def stance_loss(model: CrossEncoder, tokenizer: Tokenizer, batch: Sequence[Example]) -> Tensor:
    """Return the cross-entropy of each pair's three classes."""
    logits = model([pack(tokenizer, each.passage, each.concepts) for each in batch])
    classes = [1 - stance for each in batch for stance in each.stances]
    return cross_entropy(logits, torch.tensor(classes, device=logits.device))


class Retrieval(NamedTuple):
    """Passages of one debate, and its codebook."""

    passages: Sequence[Passage]
    concepts: Sequence[Sequence[str]]  # the texts that describe each
    stances: Sequence[Mapping[int, int]]  # for each passage, by concept; 0 is a borderline case


def retrieval_logits(model: Retriever, batch: Retrieval) -> Tensor:
    described = [text for own in batch.concepts for text in own]
    texts, contexts = zip(*((each.text, each.context) for each in batch.passages), strict=True)
    vectors = model.vectors([*texts, *contexts, *described])
    own, before, concepts = vectors.split([len(texts), len(texts), len(described)])
    logits: Tensor = model.matcher(own, before, centres(concepts, list(map(len, batch.concepts))))
    return logits


def retrieval_loss(logits: Tensor, batch: Retrieval) -> Tensor:
    """Return the cross-entropy of each right concept against the wrong ones and against none."""
    losses = []
    for row, stances in zip(logits, batch.stances, strict=True):
        right = [concept for concept, stance in stances.items() if stance] or [len(row) - 1]
        wrong = [n for n in range(len(row)) if n not in stances and n not in right]
        losses.append(softplus(row[wrong].logsumexp(0) - row[right]).mean())
    return torch.stack(losses).mean()


def optimiser_for(
    model: nn.Module, learning_rate: float, new: str = "roles."
) -> torch.optim.Optimizer:
    """Return AdamW. The modules that start at zero, such as the roles, learn faster."""
    trained = {name: each for name, each in model.named_parameters() if each.requires_grad}
    faster = [trained.pop(name) for name in list(trained) if name.startswith(new)]
    groups: list[dict[str, Any]] = [
        {"params": list(trained.values())},
        {"params": faster, "lr": 10 * learning_rate},
    ]
    return torch.optim.AdamW(groups, learning_rate, weight_decay=0.0, fused=True)


def fit(
    model: nn.Module,
    optimiser: torch.optim.Optimizer,
    batches: Sequence[Batch],
    loss_of: Callable[[Batch], Tensor],
    first_step: int = 0,
) -> Iterator[float]:
    """Takes a step for each batch, and yields its loss. The rate rises, holds, and then falls."""
    device = next(model.parameters()).device
    peaks = [group["lr"] for group in optimiser.param_groups]
    with mixed_precision(device):
        if torch.is_autocast_enabled(device.type):  # or each step would cast them again
            for name, weight in model.named_parameters():
                if weight.ndim == 2 and not weight.requires_grad and "embeddings" not in name:
                    weight.data = weight.data.to(torch.get_autocast_dtype(device.type))
    for step in range(first_step, len(batches)):
        done = (step + 0.5) / len(batches)
        for group, peak in zip(optimiser.param_groups, peaks, strict=True):
            group["lr"] = peak * min(done / 0.03, 1, (1 - done) / 0.5)
        with mixed_precision(device):
            loss = loss_of(batches[step])
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        for group, peak in zip(optimiser.param_groups, peaks, strict=True):
            group["lr"] = peak  # as a checkpoint should find it
        yield loss.item()
