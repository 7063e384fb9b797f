"""Train the bundled stance model: the retriever, the cross-encoder, and then their calibration.

    python -m training.stance DATA --work runs/stance --out src/evenhand/bundled/stance

It takes about 80 minutes on one core with bfloat16, and resumes from WORK.
"""

import argparse
import random
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from evenhand.checkpoints import restore_checkpoint, save_checkpoint
from evenhand.claims.stance import trainer
from evenhand.claims.stance.adapters import adapter_weights, add_adapter
from evenhand.claims.stance.cross_encoder import CrossEncoder
from evenhand.claims.stance.retriever import Retriever
from evenhand.claims.tokenizer import Vocabulary
from evenhand.device import pick_device
from evenhand.progress import progress
from training.stance.calibration import ENCODER, assembled, calibrated
from training.stance.contrasts import contrasts
from training.stance.debates import Debate, debates
from training.stance.examples import examples, retrievals

_BATCH_SIZE = 8
_PASSAGES = 10_400  # of about 15,500: what one core gets through in an hour
_CONTRAST_STEPS = 200
_SNAPSHOTS = (200, 600)  # steps, for the learning curve


def train_retriever(learned: list[Debate], work: Path) -> None:
    """It notes each passage's relevance before it learns from it, to pick hard negatives by."""
    generator = random.Random(0)
    batches = [(d.name, *each) for d in learned for each in retrievals(d, generator)]
    generator.shuffle(batches)
    relevance = {d.name: np.zeros((len(d.passages), len(d.concepts))) for d in learned}
    torch.manual_seed(0)
    add_adapter(model := Retriever(None, None), {})

    def loss_of(batch: tuple[str, list[int], trainer.Retrieval]) -> torch.Tensor:
        name, numbers, retrieval = batch
        logits = trainer.retrieval_logits(model, retrieval)
        relevance[name][numbers] = logits.detach().softmax(-1)[:, :-1].cpu().numpy()
        return trainer.retrieval_loss(logits, retrieval)

    with progress("Retriever steps", len(batches)) as advance:
        for _ in trainer.fit(model, trainer.optimiser_for(model, 7e-4), batches, loss_of):
            advance(1)
    np.savez(work / "relevance.npz", **relevance)
    save_file(adapter_weights(model), work / "retriever.safetensors")


def shuffled_examples(learned: list[Debate], work: Path) -> list[trainer.Example]:
    generator, relevance = random.Random(0), np.load(work / "relevance.npz")
    shuffled = [each for d in learned for each in examples(d, generator, relevance[d.name])]
    generator.shuffle(shuffled)
    return shuffled


def train_cross_encoder(learned: list[Debate], work: Path) -> None:
    shuffled = shuffled_examples(learned, work)[:_PASSAGES]
    batches = [shuffled[n : n + _BATCH_SIZE] for n in range(0, len(shuffled), _BATCH_SIZE)]
    pairs = np.cumsum([sum(len(each.concepts) for each in batch) for batch in batches])
    print(f"Passages: {len(shuffled):,}. Pairs: {pairs[-1]:,}.", flush=True)
    torch.manual_seed(0)
    add_adapter(model := CrossEncoder(ENCODER).to(pick_device()), {})
    tokenizer, optimiser = Vocabulary.of(ENCODER).tokenizer, trainer.optimiser_for(model, 4e-4)
    first = restore_checkpoint(checkpoint := work / "checkpoint.safetensors", optimiser)
    losses = trainer.fit(
        model, optimiser, batches, lambda b: trainer.stance_loss(model, tokenizer, b), first
    )
    with progress("Cross-encoder steps", len(batches), first) as advance:
        for step, _ in enumerate(losses, first + 1):
            if step % 50 == 0:
                save_checkpoint(checkpoint, optimiser, step)
            if step in (*_SNAPSHOTS, len(batches)):
                save_file(adapter_weights(model), work / f"pairs-{pairs[step - 1]}.safetensors")
            advance(1)
    save_file(adapter_weights(model), work / "cross_encoder.safetensors")


def teach_contrasts(learned: list[Debate], work: Path) -> None:
    """Each batch also has passages of the debates that are still unused, or they would fade."""
    invented, unused = (
        contrasts(random.Random(0)),
        iter(shuffled_examples(learned, work)[_PASSAGES:]),
    )
    batches = [[*islice(invented, 5), *islice(unused, 3)] for _ in range(_CONTRAST_STEPS)]
    model = CrossEncoder(ENCODER).to(pick_device())
    add_adapter(model, load_file(work / "cross_encoder.safetensors"))
    tokenizer, optimiser = model.vocabulary.tokenizer, trainer.optimiser_for(model, 3e-4)
    with progress("Steps with contrasts", len(batches)) as advance:
        for _ in trainer.fit(
            model, optimiser, batches, lambda b: trainer.stance_loss(model, tokenizer, b)
        ):
            advance(1)
    save_file(adapter_weights(model), work / "contrasted.safetensors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    every = debates(given.data)
    learned = [each for each in every if not each.left_out]
    if not (given.work / "retriever.safetensors").exists():
        train_retriever(learned, given.work)
    if not (given.work / "cross_encoder.safetensors").exists():
        train_cross_encoder(learned, given.work)
    if not (given.work / "contrasted.safetensors").exists():
        teach_contrasts(learned, given.work)
    model = calibrated(assembled(given.work, given.data), [each for each in every if each.left_out])
    model.save(given.out)


if __name__ == "__main__":
    main()
