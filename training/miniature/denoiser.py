"""Trains the miniature's UNet: Stable Diffusion's layout, with 32 attention blocks, but narrow."""

from pathlib import Path

import torch
from diffusers import DDIMScheduler, UNet2DConditionModel

from training.miniature.emoji import Captions
from training.miniature.loop import train

STEPS, BATCH = 2700, 64


def build_scheduler() -> DDIMScheduler:
    """Return DDPM's linear schedule: SD's own leaves an emoji visible at the last step."""
    return DDIMScheduler(
        prediction_type="v_prediction",
        timestep_spacing="trailing",
        clip_sample=False,
        steps_offset=1,
    )


def best_guess(
    noisy: torch.Tensor,
    alpha: torch.Tensor,
    sigma: torch.Tensor,
    latents: torch.Tensor,
    prior: torch.Tensor,
) -> torch.Tensor:
    """Return the usual target without its noise, which with so few images can be computed."""
    distances = torch.cdist(noisy / alpha, latents) * alpha / sigma
    return (prior.log() - distances.square() / 2).softmax(1) @ latents


def train_denoiser(
    latents: torch.Tensor, embeddings: torch.Tensor, captions: Captions, work: Path
) -> UNet2DConditionModel:
    torch.manual_seed(0)
    unet = UNet2DConditionModel(
        sample_size=latents.shape[-1],
        in_channels=latents.shape[1],
        out_channels=latents.shape[1],
        block_out_channels=(32, 48, 64, 64),
        norm_num_groups=4,
        attention_head_dim=2,  # in this class, the number of heads
        cross_attention_dim=embeddings.shape[-1],
        use_linear_projection=True,
    )
    signal = build_scheduler().alphas_cumprod
    flat = latents.flatten(1)

    def loss() -> torch.Tensor:
        texts = torch.multinomial(captions.frequency, BATCH, replacement=True)
        prior = captions.pairing[texts]
        clean = flat[torch.multinomial(prior, 1)[:, 0]]
        timesteps = ((torch.arange(BATCH) + torch.rand(BATCH)) / BATCH * len(signal)).long()
        alpha, sigma = signal[timesteps, None].sqrt(), (1 - signal[timesteps, None]).sqrt()
        noisy = alpha * clean + sigma * torch.randn_like(clean)

        best = best_guess(noisy, alpha, sigma, flat, prior)
        velocity = unet(noisy.view(-1, *latents.shape[1:]), timesteps, embeddings[texts]).sample
        guess = alpha * noisy - sigma * velocity.flatten(1)
        return ((guess - best).square() * sigma.pow(-2).clamp(max=5)).mean()

    train(unet, loss, STEPS, 4e-3, work / "unet")
    return unet
