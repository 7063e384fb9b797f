"""The images that gates and repair learn from: the user's own, and those the model draws."""

import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from evenhand import bundled
from evenhand.diffusion import processes
from evenhand.diffusion.faces import Labeller
from evenhand.diffusion.generation.drawing import Request, draw_missing, seed_for
from evenhand.diffusion.images.datasets import Example
from evenhand.diffusion.images.files import batches, read_image
from evenhand.diffusion.models import Pipeline
from evenhand.diffusion.profiles.profile import Cell, Profile
from evenhand.errors import EvenhandError
from evenhand.progress import progress

log = logging.getLogger(__name__)

MOST_IN_A_CELL = 300  # more than a run of the default length ever draws from it
_OWN_KEEP_PROMPTS = bundled.FOLDER / "keep-prompts.txt"
_IMAGES_TO_KEEP = 4  # for each prompt


def sort_into_cells(
    examples: Sequence[Example], profile: Profile, labeller: Callable[[], Labeller], seed: int
) -> list[Example]:
    """The user's images, with the classifier's labels where they came without."""
    shuffled = random.Random(seed).sample(list(examples), len(examples))
    if unlabelled := [each for each in shuffled if each.cell is None]:
        guessed = dict(zip(unlabelled, _guess(unlabelled, labeller), strict=True))
        shuffled = [replace(each, cell=guessed.get(each, each.cell)) for each in shuffled]
    cells: dict[Cell | None, list[Example]] = {cell: [] for cell in [*profile.cells, None]}
    for each in shuffled:
        cells[each.cell].append(each)

    counts = "; ".join(f"{' '.join(cell)}: {len(cells[cell]):,}" for cell in profile.cells)
    log.info("Images in each cell, which will be weighted to the wanted shares: %s.", counts)
    if empty := [" ".join(cell) for cell in profile.cells if not cells[cell]]:
        log.warning("The data can't be balanced. These cells are empty: %s.", "; ".join(empty))
    if cells[None]:
        log.warning("Images in no cell, which count as other subjects: %d.", len(cells[None]))
    kept = [each for members in cells.values() for each in members[:MOST_IN_A_CELL]]
    if len(kept) < len(examples):
        log.info("At most %d of a cell are used: %d in all.", MOST_IN_A_CELL, len(kept))
    return kept


def _guess(examples: Sequence[Example], labeller: Callable[[], Labeller]) -> list[Cell | None]:
    try:
        label = labeller().label
    except EvenhandError as error:
        log.warning("Images without labels can't be classified. %s", error)
        return [None] * len(examples)
    own, cells = processes.share(examples), []
    with progress("Classifying the images", len(own)) as advance:
        for images in batches(read_image(each.path) for each in own):
            cells += label(images)
            advance(len(images))
    return processes.gather(cells)


def draw_other_subjects(pipe: Pipeline, profile: Profile, seed: int, folder: Path) -> list[Example]:
    """Images for the profile's `keep_prompts`, on which a repair must change nothing."""
    prompts = profile.keep_prompts
    if prompts is None:
        prompts = _OWN_KEEP_PROMPTS.read_text(encoding="utf-8").splitlines()
    paths = {
        Request(prompt, number): folder / f"{number}.png"
        for prompt in prompts
        for number in (seed_for(seed, "keep", prompt, index) for index in range(_IMAGES_TO_KEEP))
    }
    draw_missing(pipe, paths, profile.sampler, "Drawing other subjects")
    shown = {request: path for request, path in paths.items() if read_image(path).getbbox()}
    return [Example(path, request.prompt) for request, path in shown.items()]
