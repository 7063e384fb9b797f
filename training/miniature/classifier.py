"""Trains the miniature's attribute classifier: a small ResNet, like those on the hub."""

from itertools import product
from pathlib import Path

import torch
from sklearn.metrics import confusion_matrix
from torch.optim.swa_utils import update_bn
from transformers import ResNetConfig, ResNetForImageClassification

from training.miniature.emoji import GENDERS, TONES
from training.miniature.loop import train
from training.miniature.views import Views

STEPS, BATCH = 600, 48
CELLS = list(product(GENDERS, TONES))


def train_classifier(views: Views, work: Path) -> ResNetForImageClassification:
    torch.manual_seed(0)
    classifier = ResNetForImageClassification(
        ResNetConfig(
            embedding_size=16,
            hidden_sizes=[16, 32, 48],
            depths=[1, 1, 1],
            layer_type="basic",
            id2label={index: ", ".join(cell) for index, cell in enumerate(CELLS)},
        )
    )

    def loss() -> torch.Tensor:
        pixels, emoji = views.batch(BATCH)
        return classifier(pixels, labels=emoji % len(CELLS)).loss

    train(classifier, loss, STEPS, 4e-3, work / "classifier")
    # Checkpoints hold no running means, so a resumed run would lack them.
    update_bn((views.batch(BATCH)[0] for _ in range(50)), classifier)
    return classifier


def count_errors(classifier: ResNetForImageClassification, views: Views) -> dict[str, object]:
    """Return each attribute's confusion matrix, as `confusion.json` holds it."""
    logits = torch.cat([classifier(2 * part - 1).logits for part in views.pixels.split(256)])
    guessed, true = logits.argmax(1), views.emoji % len(CELLS)
    gender = confusion_matrix(true // len(TONES), guessed // len(TONES))
    tone = confusion_matrix(true % len(TONES), guessed % len(TONES))
    return {
        "gender": {"values": GENDERS, "counts": gender.tolist()},
        "skin_tone": {"values": TONES, "counts": tone.tolist()},
    }
