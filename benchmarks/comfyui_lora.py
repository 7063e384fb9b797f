"""Checks the repair's LoRA in ComfyUI: python -m benchmarks.comfyui_lora COMFYUI_FOLDER

ComfyUI runs as a library on the CPU. For each family's real configuration it counts the layers
that ComfyUI finds. For SD 1.5, with random weights, it compares a prediction with our merged one.
"""

import argparse
import sys
from pathlib import Path

import torch

from benchmarks.comfyui_node import import_comfyui
from benchmarks.real_configs import real_denoiser
from evenhand.diffusion.pruning import lora

TOLERANCE = 1e-4


def random_lora(network) -> lora.Lora:
    tensors = {}
    for key in lora.ordinary_names(network):
        weight = network.get_submodule(key.removesuffix(lora.DOWN).removesuffix(lora.UP)).weight
        up = (len(weight), 4, *[1] * (weight.ndim - 2))
        shape = (4, *weight.shape[1:]) if key.endswith(lora.DOWN) else up
        tensors[key] = torch.randn(shape).half() / 30
    return tensors


def in_comfyui(network, tensors):
    """Return ComfyUI's model with the LoRA, and the number of layers that it applied."""
    import comfy.sd

    names = lora.ordinary_names(network)
    weights = dict(network.state_dict())
    with torch.device(network.device):
        model = comfy.sd.load_diffusion_model_state_dict(weights, {"dtype": torch.float32})
    file = {names[key]: each for key, each in tensors.items()}
    patched, _ = comfy.sd.load_lora_for_models(model, None, file, 1, 0)
    return patched, sum(map(len, patched.patches.values()))


@torch.no_grad()
def difference_on_sd15() -> tuple[float, float]:
    """Return how far ComfyUI's prediction is from our merged model's, and how far the base's is."""
    network = real_denoiser("sd15", "cpu")
    tensors = random_lora(network)
    inputs = torch.randn(1, 4, 8, 8), torch.tensor([500.0]), torch.randn(1, 77, 768)
    before, expected = (each(*inputs).sample for each in (network, lora.merged(network, tensors)))
    found = in_comfyui(network, tensors)[0].patch_model().diffusion_model(*inputs)
    return tuple(float((each - expected).abs().max() / expected.std()) for each in (found, before))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comfyui", type=Path, help="a checkout, with its requirements installed")
    import_comfyui(parser.parse_args().comfyui)
    import comfy.model_management

    error, effect = difference_on_sd15()
    print(f"SD 1.5: {error:.1e} from our merged model, which is {effect:.1e} from its base.")
    comfy.model_management.unet_offload_device = lambda: torch.device("meta")
    missed = 0
    for name in "sd15", "sdxl-base", "sd3-medium", "flux1-schnell":
        tensors = random_lora(network := real_denoiser(name, "meta"))
        applied = in_comfyui(network, tensors)[1]
        print(f"{name}: {applied} of {len(tensors) // 2} layers are applied.")
        missed += len(tensors) // 2 - applied
    sys.exit(int(error > TOLERANCE or missed > 0))


if __name__ == "__main__":
    main()
