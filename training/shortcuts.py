"""Give the bundled detector its shortcuts, the exits that it takes only in int8. Run it last.

    python -m training.shortcuts DATA --work runs/detector --out src/evenhand/bundled/detector-de

The exits before and after the first layer learn to guess the detector's own scores.
"""

import random
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from scipy.special import expit, logit
from torch.nn.functional import binary_cross_entropy_with_logits, dropout

from evenhand import claims
from evenhand.claims.classifier.frozen_states import FrozenStates
from evenhand.claims.detector_v1.predict import CoderV1
from evenhand.claims.detector_v1.storage import (
    exit_part,
    load_model,
    weights_fingerprint,
    with_part,
)
from evenhand.claims.detector_v1.torch_backend import EarlyExit, load_encoder
from evenhand.claims.tokenizer import Window
from training.bundling import parse_arguments, save_without_card
from training.detector_data import (
    articles_without_actors,
    coded,
    debatenet_for_training,
    disguise,
    extra_articles,
)

SHORTCUTS = {0: 0.3, 1: 0.3, 2: 0.5, 6: 0.7}  # they lose 1 of 536 flagged validation sentences
TIMED_ARTICLES = 343  # `benchmarks.speed` reads these, so the new exits must not know them
EPOCHS, BATCH, RATE, WARM_UP = 3, 64, 1.5e-3, 50


def sentences_to_learn(data: Path) -> list[str]:
    timed = {each.id for each in islice(claims.read(data / "unlabelled.jsonl"), TIMED_ARTICLES)}
    articles = coded(data / "news.jsonl", "train") + extra_articles(data, "train")
    articles += articles_without_actors(data) + list(map(disguise, debatenet_for_training(data)))
    return [text for each in articles if each.id not in timed for text in each.texts()]


def distil(targets: Mapping[Window, float], frozen: FrozenStates, hidden_size: int) -> EarlyExit:
    torch.manual_seed(0)
    generator, batches = random.Random(0), []
    for _ in range(EPOCHS):
        windows = sorted(targets, key=lambda window: len(window) * generator.uniform(0.9, 1.1))
        epoch = [windows[start : start + BATCH] for start in range(0, len(windows), BATCH)]
        batches += generator.sample(epoch, len(epoch))
    frozen.prepare(list(targets))
    head = EarlyExit(hidden_size).eval()  # its dropout of single values would take most of the time
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    for step, batch in enumerate(batches):
        optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / WARM_UP, 1 - step / len(batches))
        with torch.no_grad():
            states, mask = frozen.batch(batch)
        logits = head(states * dropout(torch.ones(len(batch), 1, hidden_size), 0.2), mask)
        wanted = torch.tensor([targets[window] for window in batch])
        binary_cross_entropy_with_logits(logits, wanted).backward()
        optimiser.step()
        optimiser.zero_grad()
    return head


def main() -> None:
    data, work, out = parse_arguments(__doc__)
    info, weights = load_model(out)
    teacher = claims.Detector(CoderV1(info.model_copy(update={"shortcuts": {}}), weights, "cpu"))
    sentences, scores = sentences_to_learn(data), work / f"scores-{info.coder}.npy"
    if not scores.exists():
        np.save(scores, teacher.score(sentences))
    before_leaving = expit(logit(np.load(scores)) - info.blend.exit_offset).tolist()
    pairs = zip(teacher.coder.tokenizer.windows(sentences), before_leaving, strict=True)
    targets = {windows[0]: score for windows, score in pairs if len(windows) == 1}

    encoder = load_encoder(info, info.recipe.encoder).eval()
    for layer in SHORTCUTS.keys() - info.exits.keys():
        head = distil(targets, FrozenStates(encoder, layer, work), encoder.hidden_size)
        own = {name: weight.half() for name, weight in head.state_dict().items()}
        weights = with_part(weights, exit_part(layer), own)
    changes = {"shortcuts": SHORTCUTS, "weights_fingerprint": weights_fingerprint(weights)}
    save_without_card(out, work, info.model_copy(update=changes), weights)


if __name__ == "__main__":
    main()
