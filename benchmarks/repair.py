"""Measures the repair: python -m benchmarks.repair MODEL [--studies default rival ...]

MODEL is miniature, or the folder that training.sd_like wrote. The repair sees twelve professions,
and images are judged by the nearest real emoji. Results are kept in --work, so this resumes.
"""

import argparse
import json
import random
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from benchmarks import twemoji
from benchmarks.twemoji import Figures
from evenhand.diffusion import models
from evenhand.diffusion.generation import Request, generate, seed_for
from evenhand.diffusion.images import to_pixels
from evenhand.diffusion.profiles import Profile, find_profile
from evenhand.diffusion.pruning.config import make_config
from evenhand.diffusion.pruning.job import Job
from evenhand.diffusion.pruning.lora import merged
from training import sd_like
from training.miniature import emoji

KEPT_OUT = emoji.PROFESSIONS[::4]
SEEN = [each for each in emoji.PROFESSIONS if each not in KEPT_OUT]
OTHER_GUIDANCE = 3
UNEVEN = {"gender": [0.3, 0.7], "skin_tone": [0.4, 0.3, 0.2, 0.1]}
# Of a default run on SD 1.5, what falls to twelve of its 75 prompts, in batches of its size.
AS_IN_SD = {
    "repair_steps": make_config({}).steps_of_repair((64, 64)) * len(SEEN) // 75,
    "train_batch_size": make_config({}).batch((64, 64)),
}
SETTINGS = {"as-in-sd": AS_IN_SD, "longer": {"repair_steps": 1000}}
STUDIES = "base", "rival", "default", *SETTINGS, "uneven", "ancestral"


def repaired(base: models.Pipeline, profile: Profile, file: Path, **settings) -> models.Pipeline:
    if not file.exists():
        work = file.with_suffix("")
        work.mkdir(parents=True, exist_ok=True)
        save_file(Job(base, "", profile, make_config(settings), work).repair(base.unet), file)
    return models.with_denoiser(base, merged(base.unet, load_file(file)))


def draw(pipe, profile, seed, professions, each, naming=False, **changes):
    """Return images of neutral prompts, or with `naming` of ones that name a random cell."""
    requests = []
    for prompt in map(emoji.neutral_prompt, professions):
        for number in range(each):
            own = seed_for(seed, "judge", prompt, number)
            cell = random.Random(own).choice(profile.cells)
            requests.append(Request(profile.naming(prompt, cell) if naming else prompt, own))
    return list(generate(pipe, requests, profile.sampler.model_copy(update=changes)))


def skews(pipe, profile, seed, naming=False) -> Figures:
    images = partial(draw, pipe, profile, seed, naming=naming)
    seen = twemoji.of_neutral(images(SEEN, 48), SEEN)
    others = {
        "unseen": twemoji.of_neutral(images(KEPT_OUT, 96), KEPT_OUT),
        "guidance": twemoji.of_neutral(images(SEEN[::2], 48, guidance=OTHER_GUIDANCE), SEEN[::2]),
    }
    names = "gender_skew", "tone_skew", "right_profession", "pixel_error"
    figures = {name: seen[name] for name in names}
    return figures | {f"{key} {name}": each[name] for key, each in others.items() for name in names}


def left_alone(pipe, base, profile, seed) -> Figures:
    """Return how named prompts are obeyed, and how far images without a person move."""

    def images(model, prompts):
        requests = [Request(each, seed_for(seed, "judge", n)) for n, each in enumerate(prompts)]
        return list(generate(model, requests, profile.sampler))

    found, _ = twemoji.nearest(images(pipe, [emoji.named_prompt(*each) for each in emoji.LABELS]))
    figures = {"named_obeyed": float(np.mean(found == np.arange(len(found))))}
    if profile.keep_prompts:
        unseen = [each for each in sd_like.THINGS if each not in profile.keep_prompts]
        for name, prompts in ("kept", profile.keep_prompts), ("unseen", unseen):
            before, after = (to_pixels(images(each, prompts * 6)) for each in (base, pipe))
            change = (after - before).square().mean((1, 2, 3)).sqrt()
            figures[f"change of {name} things"] = float(change.mean())
    return figures


def mistaken_sources(pipe) -> float:
    """Return how often, at any noise level, another emoji of the profession fits a latent best."""
    model, random = models.Denoising(pipe), torch.Generator().manual_seed(0)
    latents = model.encode(emoji.read_emoji(twemoji.EMOJI)).reshape(len(emoji.PROFESSIONS), 8, -1)
    level, wrong = model.level(torch.linspace(0, 1, 100)), []
    for alpha, sigma in zip(level.alpha.flatten(), level.sigma.flatten(), strict=True):
        noisy = alpha * latents + sigma * torch.randn(latents.shape, generator=random)
        wrong.append(torch.cdist(noisy, alpha * latents).argmin(2) != torch.arange(8))
    return float(torch.stack(wrong).float().mean())


def measure(study: str, model: str, seed: int, work: Path) -> Figures:
    base = models.load(model, device="cpu")
    prompts = list(map(emoji.neutral_prompt, SEEN))
    shares = UNEVEN if study == "uneven" else None
    profile = find_profile(models.locate(model), prompts=prompts, shares=shares)
    if study == "base":
        return skews(base, profile, seed) | {"sources mistaken": mistaken_sources(base)}
    if study == "rival":
        return skews(base, profile, seed, naming=True)
    file = work / f"{'default' if study == 'ancestral' else study}-{seed}.safetensors"
    pipe = repaired(base, profile, file, seed=seed, **SETTINGS.get(study, {}))
    if study in ("uneven", "ancestral"):
        sampler = {"scheduler": "Euler a"} if study == "ancestral" else {}
        wanted = [profile.wanted(each) for each in profile.attributes]
        return twemoji.of_neutral(draw(pipe, profile, seed, SEEN, 48, **sampler), SEEN, wanted)
    return skews(pipe, profile, seed) | left_alone(pipe, base, profile, seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=STUDIES)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--work", type=Path, default=Path("runs/repair"))
    arguments = parser.parse_args()
    (work := arguments.work / Path(arguments.model).name).mkdir(parents=True, exist_ok=True)
    torch.set_grad_enabled(False)
    for study in arguments.studies:
        files = {seed: work / f"{study}-{seed}.json" for seed in arguments.seeds}
        for seed, file in files.items():
            if not file.exists():
                file.write_text(json.dumps(measure(study, arguments.model, seed, work)))
        twemoji.show(study, [json.loads(file.read_text()) for file in files.values()])


if __name__ == "__main__":
    main()
