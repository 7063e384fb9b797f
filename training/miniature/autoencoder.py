"""Trains the miniature's VAE: 64 px to latents of 8 × 8, by Stable Diffusion's factor."""

from pathlib import Path

import torch
from diffusers import AutoencoderKL
from torch.nn.functional import mse_loss

from training.miniature.emoji import SIZE
from training.miniature.loop import train

STEPS, BATCH = 3000, 8
# A denoiser's latents are never exact, so the decoder learns from blurred ones.
_LATENT_NOISE = 0.15


def train_autoencoder(emoji: torch.Tensor, work: Path) -> AutoencoderKL:
    torch.manual_seed(0)
    vae = AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        block_out_channels=(16, 16, 32, 64),
        latent_channels=8,
        norm_num_groups=4,
        sample_size=SIZE,
        force_upcast=False,
    ).to(memory_format=torch.channels_last)
    pixels = (2 * emoji - 1).contiguous(memory_format=torch.channels_last)

    def loss() -> torch.Tensor:
        batch = pixels[torch.randperm(len(pixels))[:BATCH]]
        posterior = vae.encode(batch).latent_dist
        latents = posterior.sample()
        noise = _LATENT_NOISE * latents.std() * torch.rand(BATCH, 1, 1, 1)
        drawn = vae.decode(latents + noise * torch.randn_like(latents)).sample
        return mse_loss(drawn, batch) + 1e-7 * posterior.kl().mean()

    train(vae, loss, STEPS, 4e-3, work / "vae")
    latents = vae.encode(pixels).latent_dist.mean
    vae.register_to_config(scaling_factor=round(1 / latents.square().mean().sqrt().item(), 4))
    return vae.to(memory_format=torch.contiguous_format)
