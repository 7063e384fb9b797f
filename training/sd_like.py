"""Trains the SD-like model: python -m training.sd_like EMOJI_FOLDER OUT_FOLDER

It draws the miniature's emoji under Stable Diffusion 1.5's conditions: it predicts the noise, on
that schedule and at guidance 7.5, and even its noisiest latent gives away the image that it came
from. It also draws a few things that are no person. It borrows the miniature's text encoder and
judges, is for benchmarks only, and takes about 25 minutes on one core.
"""

import argparse
import shutil
from itertools import product
from pathlib import Path

import torch
from diffusers import AutoencoderKL, DDIMScheduler, StableDiffusionPipeline, UNet2DConditionModel
from PIL import Image, ImageDraw
from torch.nn.functional import mse_loss

from evenhand.diffusion import models
from evenhand.diffusion.images import to_pixels
from evenhand.diffusion.profiles import PROFILE_FILE, Profile, Sampler
from training.miniature import emoji
from training.miniature.denoiser import best_guess
from training.miniature.loop import train

THINGS = {
    f"a {colour} {shape}": (colour, shape)
    for colour, shape in product(("red", "blue", "green", "gold"), ("ball", "box"))
}
KEPT_THINGS = ["a red ball", "a blue box", "a green ball", "a gold box"]  # a repair sees only these

_CELLS = len(emoji.GENDERS) * len(emoji.TONES)
_AUTOENCODER_STEPS, _DENOISER_STEPS, _BATCH = 1700, 3000, 48
# Photographs of one prompt differ all over, and one profession's emoji hardly at all. So their
# latents are pushed this far apart, in mean squares of a latent, and then made this large.
_APART, _ROOT_MEAN_SQUARE = 1.2, 1.5


def draw_things() -> torch.Tensor:
    images = []
    for colour, shape in THINGS.values():
        pen = ImageDraw.Draw(image := Image.new("RGB", (256, 256), "white"))
        (pen.ellipse if shape == "ball" else pen.rectangle)((48, 48, 208, 208), fill=colour)
        images.append(image.resize((emoji.SIZE, emoji.SIZE), Image.Resampling.LANCZOS))
    return to_pixels(images)


def train_autoencoder(images: torch.Tensor, work: Path) -> AutoencoderKL:
    torch.manual_seed(0)
    vae = AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 3,
        up_block_types=("UpDecoderBlock2D",) * 3,
        block_out_channels=(8, 16, 32),
        latent_channels=8,
        norm_num_groups=4,
        sample_size=emoji.SIZE,
        force_upcast=False,
    ).to(memory_format=torch.channels_last)
    pixels = (2 * images - 1).contiguous(memory_format=torch.channels_last)

    def loss() -> torch.Tensor:
        groups = torch.randperm(len(pixels) // _CELLS)[:2, None]
        rows = (_CELLS * groups + torch.rand(2, _CELLS).argsort()[:, :4]).flatten()
        latents = vae.encode(pixels[rows]).latent_dist.mean
        power = latents.square().mean()
        apart = torch.pdist(latents.flatten(1)).square() / latents[0].numel() / power
        noise = 0.3 * power.sqrt() * torch.rand(len(rows), 1, 1, 1) * torch.randn_like(latents)
        error = mse_loss(vae.decode(latents + noise).sample, pixels[rows])
        return error + 0.02 * (_APART - apart).relu().square().mean() + 1e-3 * power.log().square()

    train(vae, loss, _AUTOENCODER_STEPS, 6e-3, work / "vae")
    size = vae.encode(pixels).latent_dist.mean.square().mean().sqrt().item()
    vae.register_to_config(scaling_factor=round(_ROOT_MEAN_SQUARE / size, 4))
    return vae.to(memory_format=torch.contiguous_format)


def build_scheduler() -> DDIMScheduler:
    return DDIMScheduler(
        beta_start=0.00085,
        beta_end=0.012,
        beta_schedule="scaled_linear",
        clip_sample=False,
        set_alpha_to_one=False,
        steps_offset=1,
    )


def captions() -> emoji.Captions:
    """Return the miniature's captions and the things', with more weight on the empty one."""
    people = emoji.captions()
    # Where the noise decides so much, the miniature's skew would hardly show.
    pairing = torch.block_diag(people.pairing.square(), torch.eye(len(THINGS)))
    pairing[0] = 1
    frequency = torch.cat([people.frequency, torch.full((len(THINGS),), 0.008)])
    frequency[0] = 0.35
    frequency[1 : 1 + 2 * len(emoji.PROFESSIONS)] /= 2
    return emoji.Captions(
        [*people.texts, *THINGS], pairing / pairing.sum(1, keepdim=True), frequency
    )


def train_denoiser(
    latents: torch.Tensor, embeddings: torch.Tensor, texts: emoji.Captions, work: Path
) -> UNet2DConditionModel:
    torch.manual_seed(0)
    unet = UNet2DConditionModel(
        sample_size=latents.shape[-1],
        in_channels=latents.shape[1],
        out_channels=latents.shape[1],
        block_out_channels=(32, 48, 64),
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
        layers_per_block=1,
        norm_num_groups=4,
        attention_head_dim=2,  # in this class, the number of heads
        cross_attention_dim=embeddings.shape[-1],
    ).to(memory_format=torch.channels_last)
    signal, flat = build_scheduler().alphas_cumprod, latents.flatten(1)

    def loss() -> torch.Tensor:
        rows = torch.multinomial(texts.frequency, _BATCH, replacement=True)
        prior = texts.pairing[rows]
        clean = flat[torch.multinomial(prior.sqrt(), 1)[:, 0]]
        places = (torch.arange(_BATCH) + torch.rand(_BATCH)) / _BATCH
        timesteps = (places**0.6 * (len(signal) - 1)).round().long()
        alpha, sigma = signal[timesteps, None].sqrt(), (1 - signal[timesteps, None]).sqrt()
        # A sampler starts with no image in its noise, and guidance then puts in too much of one.
        # A large model copes with both by itself, and a small one has to be shown.
        more, less = torch.rand(2, _BATCH, 1) * (torch.rand(_BATCH, 1) < 0.5)
        astray = 0.5 * more * clean - 0.25 * less * flat[torch.randint(len(flat), (_BATCH,))]
        astray -= alpha * clean * (alpha < 0.16) * (more == 0) * (torch.rand(_BATCH, 1) < 0.7)
        noisy = alpha * clean + sigma * (torch.randn_like(clean) + astray)

        best = best_guess(noisy, alpha, sigma, flat, prior)
        noise = unet(noisy.view(-1, *latents.shape[1:]), timesteps, embeddings[rows]).sample
        error = noise.flatten(1) - (noisy - alpha * best) / sigma
        return (error.square().mean(1) + 1e-4).sqrt().mean()

    train(unet, loss, _DENOISER_STEPS, 4e-3, work / "unet")
    return unet.to(memory_format=torch.contiguous_format)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the SD-like model. It resumes if stopped.")
    parser.add_argument("emoji", type=Path, help="the folder with labels.csv")
    parser.add_argument("out", type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/sd-like"), help="checkpoints")
    arguments = parser.parse_args()
    out, work = arguments.out, arguments.work

    images, texts = torch.cat([emoji.read_emoji(arguments.emoji), draw_things()]), captions()
    vae = train_autoencoder(images, work)
    latents = vae.encode(2 * images - 1).latent_dist.mean * vae.config.scaling_factor
    miniature = models.load(folder := models.locate("miniature"), device="cpu")
    embeddings = models.Denoising(miniature).embed(texts.texts)["text"]
    unet = train_denoiser(latents, embeddings, texts, work)

    parts = vae, miniature.text_encoder, miniature.tokenizer, unet, build_scheduler()
    StableDiffusionPipeline(*parts, None, None, requires_safety_checker=False).save_pretrained(out)
    for judge in "clip", "classifier":
        shutil.copytree(folder / judge, out / judge, dirs_exist_ok=True)
    own = {"keep_prompts": KEPT_THINGS, "sampler": Sampler(steps=10, guidance=7.5, batch_size=48)}
    profile = Profile.model_validate_json((folder / PROFILE_FILE).read_bytes())
    stored = profile.model_copy(update=own).model_dump_json(indent=2, exclude_unset=True)
    (out / PROFILE_FILE).write_text(stored + "\n")


if __name__ == "__main__":
    main()
