"""Makes imperfect pictures of the emoji, such as a pruned model draws, to train the judges on."""

from dataclasses import dataclass

import torch
from diffusers import AutoencoderKL

_VIEWS_OF_EACH = 24


@dataclass(frozen=True)
class Views:
    pixels: torch.Tensor
    emoji: torch.Tensor  # the index of the nearest real one

    def batch(self, size: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Return random pixels from -1 to 1, and their emoji."""
        rows = torch.randint(len(self.emoji), (size,))
        pixels = 2 * self.pixels[rows] - 1
        grain = 0.1 * torch.rand(size, 1, 1, 1) * torch.randn_like(pixels)
        return pixels + grain, self.emoji[rows]


@torch.no_grad()
def draw_views(vae: AutoencoderKL, emoji: torch.Tensor, seed: int) -> Views:
    """Return each emoji as decoded from its latent, with noise and a trace of another one."""
    torch.manual_seed(seed)
    latents = vae.encode(2 * emoji - 1).latent_dist.mean
    drawn = [emoji]
    for _ in range(_VIEWS_OF_EACH):
        trace, noise = 0.35 * torch.rand(2, len(emoji), 1, 1, 1)
        mixed = latents.lerp(latents[torch.randperm(len(emoji))], trace)
        mixed += noise * latents.std() * torch.randn_like(latents)
        drawn.append((vae.decode(mixed).sample.clamp(-1, 1) + 1) / 2)
    pixels = torch.cat(drawn)
    return Views(pixels, torch.cdist(pixels.flatten(1), emoji.flatten(1)).argmin(1))
