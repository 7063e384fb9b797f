"""Works out what a default run needs on real models: python -m benchmarks.gpu_needs

The real configurations run on tensors that have a size and no content. So memory is that of the
tensors alone, in half precision, without the CUDA context or the allocator's waste.
"""

import weakref
from collections.abc import Callable
from pathlib import Path

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from benchmarks.real_configs import real_pipeline
from evenhand.diffusion import models
from evenhand.diffusion.models.denoising import call, example_inputs, latent_size
from evenhand.diffusion.models.families import family_of, weighted_parts
from evenhand.diffusion.profiles import find_profile
from evenhand.diffusion.pruning.config import PruningConfig
from evenhand.diffusion.pruning.forecast import expected_work
from evenhand.diffusion.pruning.job import Job, PruningJob
from evenhand.diffusion.pruning.lora import with_lora

GB = 2**30
# Parameters: CLIP B/16 and two of DINOv2 small in float32, and SD 1.5's safety checker in half.
JUDGES, SAFETY_CHECKER = (150e6 + 2 * 22e6) * 4, 304e6 * 2


class Peak(TorchDispatchMode):
    """Follows the bytes of the tensors that are made while it is on."""

    def __init__(self) -> None:
        super().__init__()
        self.now = self.most = 0
        self._seen = weakref.WeakSet()

    def __torch_dispatch__(self, function, types, arguments=(), settings=None):
        for each in filter(torch.is_tensor, tree_leaves((arguments, settings))):
            self._seen.add(each.untyped_storage())  # so that a view of a weight is not counted
        result = function(*arguments, **settings or {})
        for each in filter(torch.is_tensor, tree_leaves(result)):
            if (storage := each.untyped_storage()) not in self._seen:
                self._seen.add(storage)
                self._change(storage.nbytes())
                weakref.finalize(storage, self._change, -storage.nbytes())
        return result

    def _change(self, size: int) -> None:
        self.now += size
        self.most = max(self.most, self.now)


def peak(work: Callable[[], object], gradients: bool = False) -> int:
    with torch.set_grad_enabled(gradients), Peak() as bytes_:
        work()
    return bytes_.most


def size_of(tensors) -> int:
    return sum(each.numel() * each.element_size() for each in tensors)


def memory(name: str) -> dict[str, float]:
    pipe = real_pipeline(name, torch.bfloat16, device="meta")
    network, vae = models.denoiser(pipe), pipe.vae
    resident = sum(size_of(part.parameters()) for part in weighted_parts(pipe).values())
    resident += JUDGES + SAFETY_CHECKER * (name == "sd15")
    if family_of(pipe).half == torch.float16 and vae.config.force_upcast:
        resident += size_of(vae.float().parameters())
    size = latent_size(network)
    batch, adapted = PruningConfig().batch(size), with_lora(network, 16, 0)
    lora = size_of(each for each in adapted.parameters() if each.requires_grad)
    for part in adapted, vae.requires_grad_(False):
        part.enable_gradient_checkpointing()
    # On the meta device, attention would be counted with its whole matrix, which no GPU keeps.
    with FakeTensorMode(allow_non_fake_inputs=True):
        for module in *adapted.modules(), *vae.modules():
            for tensors in module._parameters, module._buffers:
                for key, old in tensors.items():
                    if old is not None:
                        tensors[key] = torch.empty(old.shape, dtype=old.dtype)
                        tensors[key].requires_grad_(old.requires_grad)
        latent = torch.empty(1, vae.config.latent_channels, *size, dtype=vae.dtype)
        drawing = peak(lambda: call(adapted, *example_inputs(adapted, size, 8)))
        decoding = peak(lambda: vae.decode(latent))
        inputs = example_inputs(adapted, size, batch)
        learning = peak(lambda: call(adapted, *inputs).sum().backward(), True)
        eq_5 = peak(lambda: vae.decode(latent.requires_grad_()).sample.sum().backward(), True)
    return {
        "gates": (resident + learning + eq_5) / GB,
        "repair": (resident + 3 * lora + max(learning, drawing)) / GB,
        "guard": (resident + size_of(network.parameters()) + max(drawing, decoding)) / GB,
    }


def passes(guard_images: int) -> dict[str, int]:
    job = real_pipeline("sd15", device="meta"), "sd15", find_profile(None), PruningConfig(), Path()
    jobs = {"repair": Job(*job), "prune": PruningJob(*job, None, None)}
    return {name: expected_work(each, guard_images).passes for name, each in jobs.items()}


def main() -> None:
    for images in 6, 8.7, 96:
        print(f"SD 1.5, if the guard takes {images} images a prompt:", passes(images), flush=True)
    for name in "sd15", "sdxl-base", "flux1-schnell":
        stages = ", ".join(f"{stage} {gb:.1f} GB" for stage, gb in memory(name).items())
        print(f"{name}: {stages}", flush=True)


if __name__ == "__main__":
    main()
