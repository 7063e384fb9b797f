"""Train the bundled stance model: the retriever, the cross-encoder, and then their calibration.

    python -m training.stance DATA --work runs/stance --out src/evenhand/bundled/stance

It takes about three hours on one core, and resumes from WORK. With --start it goes on from a model.
"""

import argparse
import random
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

from evenhand.checkpoints import restore_checkpoint, save_checkpoint
from evenhand.claims.stance import trainer
from evenhand.claims.stance.adapters import adapter_weights, add_adapter
from evenhand.claims.stance.cross_encoder import CrossEncoder
from evenhand.claims.stance.model import CROSS_ENCODER, RETRIEVER, StanceModel
from evenhand.claims.stance.retriever import Retriever
from evenhand.claims.tokenizer import Vocabulary
from evenhand.device import pick_device
from evenhand.progress import progress
from training.stance.calibration import ENCODER, assembled, calibrated
from training.stance.contrasts import contrasts
from training.stance.debates import Debate, debates
from training.stance.examples import examples, retrievals

_BATCH_SIZE = 9  # and one sentence from the templates, or their lesson would fade
_OF_THE_WAY = 0.6  # from the start to the trained weights; stances are best in between
_SNAPSHOTS = 4  # for the learning curve

Adapter = dict[str, torch.Tensor]


def train_retriever(learned: list[Debate], start: Adapter, work: Path) -> None:
    """It notes each passage's relevance before it learns from it, to pick hard negatives by."""
    generator = random.Random(0)
    batches = [(d.name, *each) for d in learned for each in retrievals(d, generator)]
    generator.shuffle(batches)
    relevance = {d.name: np.zeros((len(d.passages), len(d.concepts))) for d in learned}
    torch.manual_seed(0)
    add_adapter(model := Retriever(None, None), start)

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


def train_cross_encoder(learned: list[Debate], start: Adapter, work: Path) -> None:
    generator, relevance = random.Random(0), np.load(work / "relevance.npz")
    shuffled = [each for d in learned for each in examples(d, generator, relevance[d.name])]
    generator.shuffle(shuffled)
    invented, firsts = contrasts(generator), range(0, len(shuffled), _BATCH_SIZE)
    batches = [[*shuffled[n : n + _BATCH_SIZE], next(invented)] for n in firsts]
    snapshots = np.linspace(0, len(batches), _SNAPSHOTS + 1, dtype=int)
    pairs = np.cumsum([sum(len(each.concepts) for each in batch) for batch in batches])
    print(f"Passages: {len(shuffled):,}. Pairs: {pairs[-1]:,}.", flush=True)
    torch.manual_seed(0)
    add_adapter(model := CrossEncoder(ENCODER).to(pick_device()), start)
    tokenizer, optimiser = Vocabulary.of(ENCODER).tokenizer, trainer.optimiser_for(model, 4e-4)
    first = restore_checkpoint(checkpoint := work / "checkpoint.safetensors", optimiser)
    losses = trainer.fit(
        model, optimiser, batches, lambda b: trainer.stance_loss(model, tokenizer, b), first
    )
    with progress("Cross-encoder steps", len(batches), first) as advance:
        for step, _ in enumerate(losses, first + 1):
            if step % 50 == 0:
                save_checkpoint(checkpoint, optimiser, step)
            if step in snapshots:
                save_file(adapter_weights(model), work / f"pairs-{pairs[step - 1]}.safetensors")
            advance(1)
    trained = adapter_weights(model)
    between = {name: own.lerp(trained[name], _OF_THE_WAY) for name, own in start.items()}
    save_file(between or trained, work / "cross_encoder.safetensors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--start", type=Path, help="a stance model's folder")
    given = parser.parse_args()
    start = StanceModel.read(given.start) if given.start else None
    given.work.mkdir(parents=True, exist_ok=True)
    every = debates(given.data)
    learned = [each for each in every if not each.left_out]
    if not (given.work / "retriever.safetensors").exists():
        train_retriever(learned, start.adapter(RETRIEVER) if start else {}, given.work)
    if not (given.work / "cross_encoder.safetensors").exists():
        train_cross_encoder(learned, start.adapter(CROSS_ENCODER) if start else {}, given.work)
    model = calibrated(assembled(given.work, given.data), [each for each in every if each.left_out])
    model.save(given.out)


if __name__ == "__main__":
    main()
