"""Collects the images that the gates learn from: generated ones, or the user's own.

A generated set needs no manual curation: each prompt names the attributes, and an image is kept if
the classifier confirms them.
"""

import logging
import random
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from pathlib import Path

from evenhand import tables
from evenhand.diffusion import distributed
from evenhand.diffusion.dataset import Example
from evenhand.diffusion.faces.labeller import Labeller
from evenhand.diffusion.generation import Request, generate, generate_missing, seed_for
from evenhand.diffusion.images import batches, read_image
from evenhand.diffusion.models import Pipeline, denoiser
from evenhand.diffusion.profiles import AttributeCell, Profile
from evenhand.errors import EvenhandError
from evenhand.progress import progress
from evenhand.runs import replacing_file

log = logging.getLogger(__name__)

TRIES = 4  # for each image

MOST_IN_A_CELL = 300  # more than a run of the default length ever draws from it
IMAGES_TO_KEEP = 4  # for each prompt


@dataclass(frozen=True)
class _Slot:
    """A slot is one of the images that the set should have."""

    number: int
    prompt: str
    cell: AttributeCell

    def path(self, folder: Path) -> Path:
        return folder / f"{self.number:05}.png"

    def refusal(self, folder: Path, attempt: str) -> Path:
        """Return the empty file that keeps a resumed run from repeating a try in vain."""
        return folder / f"{self.number:05}.{attempt}.refused"


def generate_balanced(
    pipe: Pipeline, profile: Profile, labeller: Labeller, per_cell: int, seed: int, folder: Path
) -> list[Example]:
    """Return `per_cell` images for each prompt and cell, as far as the model gives them."""
    folder.mkdir(parents=True, exist_ok=True)
    wanted = product(profile.all_prompts, profile.cells, range(per_cell))
    slots = [_Slot(number, prompt, cell) for number, (prompt, cell, _) in enumerate(wanted)]
    for attempt in range(TRIES):
        tried = f"{attempt}.{denoiser(pipe).dtype}"  # what failed in float16 may work in float32
        done = {path.name for path in folder.iterdir()}
        distributed.wait()
        pending = distributed.share(
            [s for s in slots if not {s.path(folder).name, s.refusal(folder, tried).name} & done]
        )
        requests = [
            Request(profile.naming(s.prompt, s.cell), seed_for(seed, "balance", s.number, attempt))
            for s in pending
        ]
        drawn = zip(pending, generate(pipe, requests, profile.sampler), strict=True)
        with progress("Drawing a balanced set", len(pending)) as advance:
            while batch := dict(islice(drawn, profile.sampler.batch_size)):
                shown = {slot: image for slot, image in batch.items() if image is not None}
                cells = dict(zip(shown, labeller.label(shown.values()), strict=True))
                for slot in batch:
                    if cells.get(slot) == slot.cell:
                        with replacing_file(slot.path(folder)) as staged:
                            shown[slot].save(staged, "PNG")
                    else:
                        slot.refusal(folder, tried).touch()
                advance(len(batch))
        distributed.wait()

    filled = [slot for slot in slots if slot.path(folder).exists()]
    _report_gaps(slots, filled, profile)
    return [
        Example(s.path(folder), s.prompt, s.cell, profile.naming(s.prompt, s.cell)) for s in filled
    ]


def _report_gaps(slots: list[_Slot], filled: list[_Slot], profile: Profile) -> None:
    if not filled:
        example = profile.naming(slots[0].prompt, slots[0].cell)
        raise EvenhandError(
            f"The classifier confirmed none of the images drawn for prompts like '{example}'. Look "
            "at what the model draws for them, and check the profile's named_prompt, face_detector "
            "and classifier. Or give --data a folder of images."
        )
    if gaps := Counter(slot.cell for slot in slots) - Counter(slot.cell for slot in filled):
        cells = "; ".join(f"{' '.join(cell)}: {count}" for cell, count in gaps.items())
        log.warning("Images that the classifier didn't confirm in %d tries: %s.", TRIES, cells)


def write_set(examples: list[Example], profile: Profile, folder: Path) -> None:
    """Write the examples in the convention of Hugging Face's image folders."""
    rows = [(e.path.name, e.caption, e.named_caption, *(e.cell or ())) for e in examples]
    header = "file_name", "text", "named_text", *profile.attributes
    tables.write([header, *rows], folder / "metadata.csv")
    for each in examples:
        shutil.copyfile(each.path, folder / each.path.name)


def sort_into_cells(
    examples: Sequence[Example], profile: Profile, labeller: Callable[[], Labeller], seed: int
) -> list[Example]:
    """Return the user's images, with the classifier's labels where they came without."""
    shuffled = random.Random(seed).sample(list(examples), len(examples))
    if unlabelled := [each for each in shuffled if each.cell is None]:
        guessed = dict(zip(unlabelled, _classify(unlabelled, labeller), strict=True))
        shuffled = [replace(each, cell=guessed.get(each, each.cell)) for each in shuffled]
    cells: dict[AttributeCell | None, list[Example]] = {cell: [] for cell in [*profile.cells, None]}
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


def _classify(
    examples: Sequence[Example], labeller: Callable[[], Labeller]
) -> list[AttributeCell | None]:
    try:
        label = labeller().label
    except EvenhandError as error:
        log.warning("Images without labels can't be classified. %s", error)
        return [None] * len(examples)
    own, cells = distributed.share(examples), []
    with progress("Classifying the images", len(own)) as advance:
        for images in batches(read_image(each.path) for each in own):
            cells += label(images)
            advance(len(images))
    return distributed.gather(cells)


def generate_other_subjects(
    pipe: Pipeline, profile: Profile, seed: int, folder: Path
) -> list[Example]:
    """Return images of the profile's `keep_prompts`, which pruning must not harm."""
    paths = {
        Request(prompt, number): folder / f"{number}.png"
        for prompt in profile.other_prompts
        for number in (seed_for(seed, "keep", prompt, index) for index in range(IMAGES_TO_KEEP))
    }
    generate_missing(pipe, paths, profile.sampler, "Drawing other subjects")
    shown = {request: path for request, path in paths.items() if read_image(path).getbbox()}
    return [Example(path, request.prompt) for request, path in shown.items()]
