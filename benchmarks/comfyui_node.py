"""Checks the ComfyUI node against diffusers: python -m benchmarks.comfyui_node COMFYUI_FOLDER

ComfyUI runs as a library on the CPU, on a single file of SD 1.5's size with random weights.
"""

import argparse
import gc
import sys
import tempfile
from pathlib import Path
from unittest.mock import MagicMock

import torch
from diffusers import EulerDiscreteScheduler
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.real_configs import real_pipeline
from comfyui.evenhand_plan import ApplyEvenhandPlan
from evenhand.diffusion import models
from evenhand.diffusion.pruning.result import apply_plan

STEPS, GUIDANCE, LATENTS, TOLERANCE = 8, 5, (1, 4, 8, 8), 1e-4
CACHE = models.StepCache(interval=3, depth=2, cross_attention_until=700, guidance_until=400)


def in_diffusers(folder: Path) -> tuple[dict[str, torch.Tensor], dict[str, torch.Tensor]]:
    """Export a pruned model, and return the inputs and its latents with and without the cache."""
    base = models.load(real_pipeline("sd15"), device="cpu")
    base.scheduler = EulerDiscreteScheduler.from_config(
        base.scheduler.config, timestep_spacing="trailing"
    )
    removed = [block.name for block in models.find_blocks(base.unet, all_kinds=True)][::4]
    noise, texts = torch.randn(LATENTS), torch.randn(2, 1, 77, 768)
    plan = models.Plan(base="sd15", method="fairprune", removed=removed)
    expected = {}
    for name, cache in ("removed", None), ("cached", CACHE):
        pipe = apply_plan(base, plan.model_copy(update={"cache": cache}))
        expected[name] = pipe(
            prompt_embeds=texts[0],
            negative_prompt_embeds=texts[1],
            latents=noise,
            num_inference_steps=STEPS,
            guidance_scale=GUIDANCE,
            output_type="latent",
        ).images
    models.export(pipe, folder, ["single-file"])
    return {"noise": noise, "texts": texts, "sigmas": base.scheduler.sigmas}, expected


def import_comfyui(folder: Path) -> None:
    sys.path.insert(0, str(folder))
    # Only its other models need these, and PyPI's don't import beside the CPU build of torch.
    for name in "torchvision", "torchvision.transforms", "torchaudio":
        sys.modules[name] = MagicMock()
    from comfy.cli_args import args

    args.cpu = args.use_pytorch_cross_attention = True


def in_comfyui(model: object, inputs: dict[str, torch.Tensor]) -> tuple[torch.Tensor, int]:
    """Return the latents, scaled as in diffusers, and the FLOPs that they took."""
    import comfy.sample
    import comfy.samplers

    sigmas = inputs["sigmas"]
    noise = inputs["noise"] * sigmas[0] / (1 + sigmas[0] ** 2).sqrt()  # as diffusers scales it
    positive, negative = ([[text, {}]] for text in inputs["texts"])
    euler = comfy.samplers.sampler_object("euler")
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        latents = comfy.sample.sample_custom(
            model, noise, GUIDANCE, euler, sigmas, positive, negative, 0 * noise, disable_pbar=True
        )
    return model.model.process_latent_in(latents), counter.get_total_flops()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comfyui", type=Path, help="a checkout, with its requirements installed")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        inputs, expected = in_diffusers(Path(folder))
        gc.collect()
        import_comfyui(arguments.comfyui)
        import comfy.sd
        import folder_paths

        folder_paths.add_model_folder_path("checkpoints", folder)
        file = "model.safetensors"
        assert file in ApplyEvenhandPlan.INPUT_TYPES()["required"]["checkpoint"][0]
        loaded = comfy.sd.load_checkpoint_guess_config(f"{folder}/{file}", False, False)[0]
        (cached,), (removed,) = (
            ApplyEvenhandPlan().apply(loaded, file, on) for on in (True, False)
        )
        runs = [
            ("with the node", cached, "cached"),
            ("the same again", cached, "cached"),
            ("with its step cache off", removed, "removed"),
            ("without the node, afterwards", loaded, "removed"),
        ]
        scale, errors = expected["removed"].abs().max(), []
        for name, model, like in runs:
            latents, flops = in_comfyui(model, inputs)
            errors.append((latents - expected[like]).abs().max() / scale)
            print(f"{name}: {flops / 1e9:.0f} GFLOPs, and {errors[-1]:.1e} from diffusers")
        effect = (expected["cached"] - expected["removed"]).abs().max() / scale
        print(f"The cache itself changes the latents by {effect:.1e}.")
        sys.exit(int(max(errors) > TOLERANCE))


if __name__ == "__main__":
    main()
