import csv

import numpy as np
import pytest
from PIL import Image

from tests.diffusion.evaluation.colours import ATTRIBUTES, CELLS


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Labelled images for the tiny models: 1, 2, 3 and 4 in the four cells."""
    folder = tmp_path_factory.mktemp("data")
    random = np.random.default_rng(0)
    rows = [("file_name", "text", *ATTRIBUTES)]
    for count, cell in enumerate(CELLS, 1):
        colour = [210 if cell[0] == "warm" else 50, 210 if cell[1] == "light" else 50, 90]
        for _ in range(count):
            rows.append((f"{len(rows)}.png", "a cook", *cell))
            pixels = colour + random.integers(-30, 30, (32, 32, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / rows[-1][0])
    with (folder / "metadata.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder


@pytest.fixture(scope="session")
def brief():
    return {"gate_steps": 4, "repair_steps": 4, "train_batch_size": 2, "device": "cpu"}
