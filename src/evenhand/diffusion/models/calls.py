"""One way to call every family's denoiser."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn.functional import pixel_shuffle, pixel_unshuffle

from evenhand.diffusion.models.families import FLUX, SD3, SDXL, Network, network_family

Size = tuple[int, int]
FLUX_SIDE = 128  # of its latents, which its configuration leaves out


def call(
    network: Network, latents: Tensor, timestep: Tensor, embedded: Mapping[str, Tensor]
) -> Tensor:
    family, device, dtype = network_family(network), network.device, network.dtype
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
    network: Network, latents: Tensor, timestep: Tensor, given: Mapping[str, Tensor]
) -> Tensor:
    """Flux takes a sequence of 2×2 patches, each with its row and column."""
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


def latent_size(network: Network) -> Size:
    """The height and width of the latents that the model was made for."""
    size = network.config.get("sample_size") or FLUX_SIDE
    return (size, size) if isinstance(size, int) else (size[0], size[1])


def text_tokens(network: Network) -> int:
    """`load` notes the tokenizer's length on the network. Otherwise it is taken to be CLIP's."""
    return network_family(network).text_tokens(getattr(network, "clip_length", 77))


def example_inputs(
    network: Network, size: Size | None, batch: int
) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
    """Random arguments for `call`, made without touching the global random state."""
    family, config = network_family(network), network.config
    width = config.get("joint_attention_dim") or config.cross_attention_dim
    shapes: dict[str, tuple[int, ...]] = {
        "latents": (config.in_channels // (4 if family is FLUX else 1),),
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
