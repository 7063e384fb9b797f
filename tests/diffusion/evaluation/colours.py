"""Plain colours whose labels are known, and a classifier that reads them without fail."""

import csv
from itertools import product

import torch
from PIL import Image
from transformers import CLIPImageProcessorPil, ResNetConfig, ResNetForImageClassification

ATTRIBUTES = {"warmth": ["cold", "warm"], "shade": ["dark", "light"]}  # by red, and by green
CELLS = list(product(*ATTRIBUTES.values()))


def save_classifier(folder):
    labels = {index: ", ".join(cell) for index, cell in enumerate(CELLS)}
    config = ResNetConfig(
        embedding_size=3, hidden_sizes=[3], depths=[1], layer_type="basic", id2label=labels
    )
    network = ResNetForImageClassification(config).requires_grad_(False)
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.weight.zero_()
    network.resnet.embedder.embedder.convolution.weight[:, :, 3, 3] = torch.eye(3)
    signs = torch.tensor([[*each, 0.0] for each in product([-20, 20], repeat=2)])
    network.classifier[1].weight.copy_(signs)
    network.classifier[1].bias.copy_(-signs.sum(dim=1) / 2)
    network.save_pretrained(folder)
    processor = CLIPImageProcessorPil(size={"shortest_edge": 16}, crop_size=16, do_normalize=False)
    processor.save_pretrained(folder)


def write_images(folder, counts, listed=True):
    """`counts` has, for each prompt, the number of images of each cell, then of black ones."""
    folder.mkdir()
    colours = [(*each, 90) for each in product([50, 210], repeat=2)] + [(0, 0, 0)]
    rows = [("file_name", "text", "seed")]
    for prompt, numbers in counts.items():
        own = [colour for colour, n in zip(colours, numbers, strict=False) for _ in range(n)]
        for seed, colour in enumerate(own):
            rows.append((f"{len(rows)}.png", prompt, seed))
            Image.new("RGB", (16, 16), colour).save(folder / rows[-1][0])
    if listed:
        with (folder / "metadata.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return folder
