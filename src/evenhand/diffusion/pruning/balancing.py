"""A balanced image set without manual curation: name the attributes, and keep what is confirmed."""

import logging
import shutil
from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from evenhand import tables
from evenhand.diffusion import processes
from evenhand.diffusion.faces import Labeller
from evenhand.diffusion.generation.drawing import Request, draw, seed_for
from evenhand.diffusion.images.datasets import Example
from evenhand.diffusion.models import Pipeline
from evenhand.diffusion.profiles.profile import Cell, Profile
from evenhand.errors import EvenhandError
from evenhand.progress import progress
from evenhand.runs import replacing_file

log = logging.getLogger(__name__)

TRIES = 4  # for each image


@dataclass(frozen=True)
class _Slot:
    """One of the images that the set should have."""

    number: int
    prompt: str
    cell: Cell

    def path(self, folder: Path) -> Path:
        return folder / f"{self.number:05}.png"

    def refusal(self, folder: Path, attempt: int) -> Path:
        """An empty file, so that a resumed run doesn't draw the same image in vain again."""
        return folder / f"{self.number:05}.{attempt}.refused"


def draw_balanced(
    pipe: Pipeline, profile: Profile, labeller: Labeller, per_cell: int, seed: int, folder: Path
) -> list[Example]:
    """`per_cell` images for each prompt and cell, as far as the model draws them. It resumes."""
    folder.mkdir(parents=True, exist_ok=True)
    wanted = product(profile.all_prompts, profile.cells, range(per_cell))
    slots = [_Slot(number, prompt, cell) for number, (prompt, cell, _) in enumerate(wanted)]
    for attempt in range(TRIES):
        done = {path.name for path in folder.iterdir()}
        processes.wait()
        pending = processes.share(
            [s for s in slots if not {s.path(folder).name, s.refusal(folder, attempt).name} & done]
        )
        requests = [
            Request(profile.naming(s.prompt, s.cell), seed_for(seed, "balance", s.number, attempt))
            for s in pending
        ]
        with progress("Drawing a balanced set", len(pending)) as advance:
            for slot, image in zip(pending, draw(pipe, requests, profile.sampler), strict=True):
                if image is not None and labeller.label([image]) == [slot.cell]:
                    with replacing_file(slot.path(folder)) as staged:
                        image.save(staged, "PNG")
                else:
                    slot.refusal(folder, attempt).touch()
                advance(1)
        processes.wait()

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
    """In the convention of Hugging Face's image folders."""
    rows = [(e.path.name, e.caption, e.named_caption, *(e.cell or ())) for e in examples]
    header = "file_name", "text", "named_text", *profile.attributes
    tables.write([header, *rows], folder / "metadata.csv")
    for each in examples:
        shutil.copyfile(each.path, folder / each.path.name)
