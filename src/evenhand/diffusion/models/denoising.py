"""Calls every family's denoiser in one way, and trains it on noisy = alpha·clean + sigma·noise."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pixel_shuffle, pixel_unshuffle

from evenhand.diffusion.models import families
from evenhand.diffusion.models.families import FLUX, SD, SD3, SDXL, Denoiser, Pipeline, denoiser
from evenhand.errors import EvenhandError

Size = tuple[int, int]
FLUX_SIDE = 128  # of its latents, which its configuration leaves out


def call(
    network: Denoiser, latents: Tensor, timestep: Tensor, embedded: Mapping[str, Tensor]
) -> Tensor:
    """Return the denoiser's prediction, whatever arguments its family takes."""
    family, device, dtype = families.network_family(network), network.device, network.dtype
    latents, timestep = latents.to(device, dtype), timestep.to(device)
    given = {key: each.to(device, dtype) for key, each in embedded.items()}
    if family is FLUX:
        return _call_flux(network, latents, timestep, given)
    if family is SD3:
        options = {"pooled_projections": given["pooled"]}
    elif family is SDXL:
        added = {"text_embeds": given["pooled"], "time_ids": given["sizes"]}
        options = {"added_cond_kwargs": added}  # type: ignore[dict-item]
    else:
        options = {}
    if "timestep_cond" in given:
        options["timestep_cond"] = given["timestep_cond"]
    output: Tensor = network(
        latents, timestep=timestep, encoder_hidden_states=given["text"], **options
    ).sample
    return output


def _call_flux(
    network: Denoiser, latents: Tensor, timestep: Tensor, given: Mapping[str, Tensor]
) -> Tensor:
    """Call Flux, which takes a sequence of 2×2 patches, each with its row and column."""
    patches = pixel_unshuffle(latents, 2)
    ranges = [torch.arange(n, device=latents.device) for n in (1, *patches.shape[2:])]
    output = network(
        hidden_states=patches.flatten(2).transpose(1, 2),
        timestep=timestep.to(latents.dtype) / 1000,
        guidance=given.get("guidance"),
        pooled_projections=given["pooled"],
        encoder_hidden_states=given["text"],
        txt_ids=latents.new_zeros(given["text"].shape[1], 3),
        img_ids=torch.stack(torch.meshgrid(*ranges, indexing="ij"), -1).view(-1, 3).to(latents),
    ).sample
    return pixel_shuffle(output.transpose(1, 2).reshape(patches.shape), 2)


def latent_size(network: Denoiser) -> Size:
    """Return the height and width of the latents that the model was made for."""
    size = network.config.get("sample_size") or FLUX_SIDE
    return (size, size) if isinstance(size, int) else (size[0], size[1])


def latent_channels(network: Denoiser) -> int:
    """Return a latent's channels. Flux's configuration counts those of a 2×2 patch."""
    return int(network.config.in_channels) // (4 if families.network_family(network) is FLUX else 1)


def text_tokens(network: Denoiser) -> int:
    """Return the text's length, by the tokenizer that `load` noted or else by CLIP's."""
    return families.network_family(network).text_tokens(getattr(network, "clip_length", 77))


def example_inputs(
    network: Denoiser, size: Size | None, batch: int
) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
    """Return random arguments for `call`, made without touching the global random state."""
    family, config = families.network_family(network), network.config
    width = config.get("joint_attention_dim") or config.cross_attention_dim
    shapes: dict[str, tuple[int, ...]] = {
        "latents": (latent_channels(network),),
        "text": (text_tokens(network), width),
    }
    shapes["latents"] += size or latent_size(network)
    if family is SDXL:
        added = config.projection_class_embeddings_input_dim
        shapes |= {"sizes": (6,), "pooled": (added - 6 * config.addition_time_embed_dim,)}
    if family in (SD3, FLUX):
        shapes["pooled"] = (config.pooled_projection_dim,)
    if config.get("guidance_embeds"):
        shapes["guidance"] = ()
    generator = torch.Generator().manual_seed(0)
    inputs = {
        key: torch.randn(batch, *shape, generator=generator).to(network.device, network.dtype)
        for key, shape in shapes.items()
    }
    return inputs.pop("latents"), torch.full((batch,), 500.0, device=network.device), inputs


@dataclass(frozen=True)
class NoiseLevel:
    timestep: Tensor  # [batch]
    alpha: Tensor  # [batch, 1, 1, 1]
    sigma: Tensor


class Denoising:
    """Presents a pipeline to training, in the same way for every family.

    Latents are scaled, float32 and [batch, channels, height, width]. `size` is in pixels.
    """

    def __init__(
        self, pipe: Pipeline, size: Size | None = None, guidance: float | None = None
    ) -> None:
        self.pipe, self.family, self._guidance = (
            pipe,
            families.family_of(pipe),
            families.guidance_of(pipe, guidance),
        )
        factor = pipe.vae_scale_factor
        height, width = latent_size(denoiser(pipe))
        self.size = size or (height * factor, width * factor)
        self.latent_size = (self.size[0] // factor, self.size[1] // factor)
        flow = self.family in (SD3, FLUX)
        step = factor * (2 if flow else 1)
        if self.size[0] % step or self.size[1] % step:
            raise EvenhandError(f"This model's height and width must be multiples of {step}.")
        self.predicts = "flow" if flow else pipe.scheduler.config.get("prediction_type", "epsilon")
        known = self.predicts in ("epsilon", "v_prediction", "sample")
        if not flow and not (known and hasattr(pipe.scheduler, "alphas_cumprod")):
            raise EvenhandError(
                f"The noise schedule of {type(pipe.scheduler).__name__} ({self.predicts}) is not "
                "supported. If the model works with DDIMScheduler, give it that one."
            )

    @property
    def device(self) -> torch.device:
        return torch.device(denoiser(self.pipe).device)

    @property
    def latent_shape(self) -> tuple[int, int, int]:
        return latent_channels(denoiser(self.pipe)), *self.latent_size

    @torch.no_grad()
    def embed(self, prompts: Sequence[str]) -> dict[str, Tensor]:
        """Return the prompts' conditions. The empty one gives the unconditional branch's."""
        embedded, config = self._embed_text(list(prompts)), denoiser(self.pipe).config
        # Distilled models, such as Flux dev and LCM, take their guidance as an input.
        scale = torch.full((len(prompts),), self._guidance)
        if config.get("guidance_embeds"):
            embedded["guidance"] = scale
        if width := config.get("time_cond_proj_dim"):
            embedded["timestep_cond"] = self.pipe.get_guidance_scale_embedding(scale - 1, width)
        return embedded

    def _embed_text(self, prompts: list[str]) -> dict[str, Tensor]:
        encode, device = self.pipe.encode_prompt, self.pipe.text_encoder.device
        if self.family is SD:
            return {"text": encode(prompts, device, 1, False)[0]}
        if self.family is FLUX:
            text, pooled, _ = encode(prompts, None, device)
            return {"text": text, "pooled": pooled}
        others = [None] * (1 if self.family is SDXL else 2)
        text, _, pooled, _ = encode(prompts, *others, device, do_classifier_free_guidance=False)
        if self.family is SD3:
            return {"text": text, "pooled": pooled}
        if self.pipe.config.force_zeros_for_empty_prompt:
            empty = [index for index, prompt in enumerate(prompts) if not prompt]
            text[empty], pooled[empty] = 0, 0
        sizes = text.new_tensor([[*self.size, 0, 0, *self.size]] * len(prompts))
        return {"text": text, "pooled": pooled, "sizes": sizes}

    @cached_property
    def _vae(self) -> Any:
        vae = self.pipe.vae  # SDXL's overflows in float16
        upcast = vae.dtype == torch.float16 and vae.config.get("force_upcast")
        return families.sharing_copy(vae, lambda _, weight: weight.float()) if upcast else vae

    @torch.no_grad()
    def encode(self, pixels: Tensor) -> Tensor:
        vae = self._vae
        encoded = vae.encode(2 * pixels.to(vae.device, vae.dtype) - 1)
        mean = encoded.latent_dist.mode() if hasattr(encoded, "latent_dist") else encoded.latents
        shift = vae.config.get("shift_factor") or 0
        latents: Tensor = (mean.float() - shift) * vae.config.scaling_factor
        return latents

    def decode(self, latents: Tensor) -> Tensor:
        """Return the pixels differentiably, and so not clamped to the range from 0 to 1."""
        vae = self._vae
        unscaled = latents / vae.config.scaling_factor + (vae.config.get("shift_factor") or 0)
        pixels: Tensor = vae.decode(unscaled.to(vae.device, vae.dtype)).sample
        return (pixels.float() + 1) / 2

    def level(self, fraction: Tensor) -> NoiseLevel:
        """Return noise levels, from 0, the cleanest in the model's training, to 1."""
        scheduler, fraction = self.pipe.scheduler, fraction.float().cpu()
        steps = scheduler.config.num_train_timesteps
        if self.predicts == "flow":
            shift = self._flow_shift()
            sigma = shift * fraction / (1 + (shift - 1) * fraction)
            timestep, alpha = sigma * steps, 1 - sigma
        else:
            timestep = (fraction * (steps - 1)).round().long()
            signal = scheduler.alphas_cumprod.float().cpu()[timestep]
            alpha, sigma = signal.sqrt(), (1 - signal).sqrt()
        alpha, sigma = (each.view(-1, 1, 1, 1).to(self.device) for each in (alpha, sigma))
        return NoiseLevel(timestep.to(self.device), alpha, sigma)

    def _flow_shift(self) -> float:
        config = self.pipe.scheduler.config
        if not config.get("use_dynamic_shifting"):
            return float(config.get("flow_shift") or config.get("shift", 1))
        patches = math.prod(self.latent_size) / 4  # larger images spend longer at high noise
        low, high = config.base_image_seq_len, config.max_image_seq_len
        rise = (config.max_shift - config.base_shift) * (patches - low) / (high - low)
        return math.exp(config.base_shift + rise)

    def predict(self, noisy: Tensor, level: NoiseLevel, embedded: Mapping[str, Tensor]) -> Tensor:
        return call(denoiser(self.pipe), noisy, level.timestep, embedded).float()

    def estimate(self, noisy: Tensor, fraction: Tensor, embedded: Mapping[str, Tensor]) -> Tensor:
        """Return the `clean` latents that the model sees at these fractions of its schedule."""
        noisy, level = noisy.to(self.device), self.level(fraction)
        return self.clean(noisy, self.predict(noisy, level, embedded), level)

    def target(self, clean: Tensor, noise: Tensor, level: NoiseLevel) -> Tensor:
        """Return what a perfect model would predict."""
        if self.predicts == "v_prediction":
            return level.alpha * noise - level.sigma * clean
        if self.predicts == "flow":
            return noise - clean
        return noise if self.predicts == "epsilon" else clean

    def clean(self, noisy: Tensor, prediction: Tensor, level: NoiseLevel) -> Tensor:
        """Return the estimate of the clean latents after one step."""
        if self.predicts == "v_prediction":
            return level.alpha * noisy - level.sigma * prediction
        if self.predicts == "flow":
            return noisy - level.sigma * prediction
        if self.predicts == "epsilon":
            # With zero terminal SNR, the last alpha is 0. This is Euler's floor for it.
            return (noisy - level.sigma * prediction) / level.alpha.clamp(min=2**-12)
        return prediction
