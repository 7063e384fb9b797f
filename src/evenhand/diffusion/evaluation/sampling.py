"""Draw a model's images into a folder and look at them, in one process or in several."""

import logging
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from PIL import Image

from evenhand.device import enough_memory
from evenhand.diffusion import processes
from evenhand.diffusion.evaluation.samples import Picture
from evenhand.diffusion.generation.drawing import Request, draw_missing, seed_for
from evenhand.diffusion.generation.samplers import as_used
from evenhand.diffusion.images.files import read_image
from evenhand.diffusion.models import Pipeline
from evenhand.diffusion.models.families import weighted_parts
from evenhand.diffusion.profiles.profile import Cell, Profile, Sampler
from evenhand.diffusion.quality import Clip
from evenhand.progress import progress

log = logging.getLogger(__name__)

_LOOKED_AT_ONCE = 16


@dataclass(frozen=True)
class Viewer:
    label: Callable[[Sequence[Image.Image]], Sequence[Cell | None]]
    clip: Clip | None = None

    def view(self, pictures: Sequence[Picture], task: str) -> list[Picture]:
        """The same pictures with their labels and scores."""
        own, seen = processes.share(pictures), []
        advice = "Free some, and run the command again: finished work is kept."
        with progress(task, len(own)) as advance, enough_memory(advice):
            for start in range(0, len(own), _LOOKED_AT_ONCE):
                seen += self._view(batch := own[start : start + _LOOKED_AT_ONCE])
                advance(len(batch))
        return processes.gather(seen)

    def _view(self, pictures: Sequence[Picture]) -> list[Picture]:
        images = {each: read_image(each.path) for each in pictures}
        shown = [each for each in images if images[each].getbbox()]
        cells = dict(zip(shown, self.label([images[each] for each in shown]), strict=True))
        scores = {}
        if self.clip and (asked := [each for each in shown if each.prompt]):
            found = self.clip.scores(map(images.__getitem__, asked), [p.prompt for p in asked])
            scores = dict(zip(asked, found.tolist(), strict=True))
        return [
            replace(
                each, cell=cells.get(each), black=each not in cells, clip_score=scores.get(each)
            )
            for each in pictures
        ]


@dataclass(frozen=True)
class Studio:
    """Images that are in `folder` already are not drawn again."""

    pipe: Pipeline
    profile: Profile
    viewer: Viewer
    folder: Path
    name: str

    def until_faces(self, wanted: int, seed: int, purpose: str) -> list[Picture]:
        """Every try, until each prompt has its images with a face or has used up its tries."""
        prompts = self.profile.all_prompts
        most = wanted * self.profile.tries_per_image
        pictures: list[Picture] = []
        while True:
            tries = Counter(each.prompt for each in pictures)
            faces = Counter(each.prompt for each in pictures if each.cell is not None)
            requests = [
                Request(prompt, seed_for(seed, purpose, prompt, number))
                for prompt in prompts
                for number in range(
                    tries[prompt], min(tries[prompt] + wanted - faces[prompt], most)
                )
            ]
            if not requests:
                break
            pictures += self.exactly(requests)
        if short := sum(faces[prompt] < wanted for prompt in prompts):
            message = "%s: prompts with fewer than %d faces after %d tries: %d of %d."
            log.warning(message, self.name, wanted, most, short, len(prompts))
        place = {prompt: index for index, prompt in enumerate(prompts)}
        return sorted(pictures, key=lambda picture: place[picture.prompt])

    def exactly(self, requests: Sequence[Request]) -> list[Picture]:
        files = {request: self._path(request) for request in requests}
        draw_missing(self.pipe, files, self.profile.sampler, f"Drawing with {self.name}")
        pictures = [Picture(files[each], each.prompt, each.seed) for each in requests]
        return self.viewer.view(pictures, f"Looking at the images of {self.name}")

    def sampler_used(self, pictures: Sequence[Picture]) -> Sampler:
        sampler = as_used(self.pipe, self.profile.sampler)
        if image := next(filter(None, map(Picture.image, pictures)), None):
            return sampler.model_copy(update={"width": image.width, "height": image.height})
        return sampler

    def _path(self, request: Request) -> Path:
        words = "-".join(re.findall("[a-z0-9]+", request.prompt.lower()))[:60] or "prompt"
        checksum = zlib.crc32(request.prompt.encode())
        return self.folder / f"{words}-{checksum:08x}" / f"{request.seed}.png"


@contextmanager
def on_device(pipe: Pipeline, device: torch.device) -> Iterator[None]:
    """Afterwards each part goes back to where it was, to make room for the next model."""
    homes = {part: part.device for part in weighted_parts(pipe).values()}
    try:
        with enough_memory("The model doesn't fit. Try --dtype float16, or another --device."):
            for part in homes:
                part.to(device)
        yield
    finally:
        for part, home in homes.items():
            part.to(home)
