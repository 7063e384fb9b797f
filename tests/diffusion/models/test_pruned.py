"""What users add to a pruned model must work as it does on the gated one."""

import diffusers
import pytest
import torch
from torch.testing import assert_close

from evenhand import EvenhandError
from evenhand.diffusion import models
from tests.diffusion.models.examples import closed, draw, some_blocks, step
from tests.diffusion.tiny import tiny_pipeline

pytestmark = pytest.mark.filterwarnings("ignore:.*tensors are for removed blocks")
CASES = [("compatible", "sd15"), *(("model", each) for each in ["sd15", "sdxl", "sd3", "flux"])]
IMAGE = torch.linspace(0, 1, 3 * 32 * 32).view(1, 3, 32, 32)


@pytest.fixture
def pair(exported, form):
    """The base and an export of it, with the blocks that make the difference."""

    def pair(family):
        base, folder = tiny_pipeline(family), exported(family) / form
        stock = diffusers.DiffusionPipeline.from_pretrained
        pruned = models.load(folder, device="cpu") if form == "model" else stock(folder)
        return base, pruned, some_blocks(models.denoiser(base))

    return pair


def random_lora(pipe, within=("transformer_blocks",), size=0.05):
    part, generator = "unet" if hasattr(pipe, "unet") else "transformer", torch.Generator()
    return {
        f"{part}.{name}.lora_{half}.weight": size * torch.randn(shape, generator=generator)
        for name, layer in models.denoiser(pipe).named_modules()
        if isinstance(layer, torch.nn.Linear) and any(each in name for each in within)
        for half, shape in {"A": (2, layer.in_features), "B": (layer.out_features, 2)}.items()
    }


@pytest.mark.parametrize(("form", "family"), [*CASES, ("compatible", "flux")])
def test_a_lora_that_also_targets_removed_blocks(pair, form, family):
    base, pruned, names = pair(family)
    plain, lora = step(models.denoiser(pruned)), random_lora(base)
    for pipe in (base, pruned):
        pipe.load_lora_weights(dict(lora), adapter_name="style")
        pipe.set_adapters("style", 0.8)
    with closed(models.denoiser(base), names):
        expected = step(models.denoiser(base))
    found = step(models.denoiser(pruned))
    # In stock shapes, the LoRA's two changes to a removed block's zeros multiply to a trace.
    allowed = 0.001 if form == "model" else 0.1
    assert (found - expected).norm() < allowed * (plain - expected).norm()
    pruned.fuse_lora()
    pruned.unload_lora_weights()
    assert_close(step(models.denoiser(pruned)), found, atol=1e-4, rtol=1e-4)


def test_the_user_is_told_what_became_of_a_lora(exported, tmp_path):
    base, pruned = tiny_pipeline(), models.load(exported("sd15"), device="cpu")
    with pytest.raises(ValueError, match="only blocks that were removed"):
        pruned.load_lora_weights(random_lora(base, some_blocks(base.unet)))
    with pytest.warns(UserWarning, match="56 of the LoRA's 80 tensors are for removed blocks"):
        pruned.load_lora_weights(random_lora(base))
    with pytest.raises(ValueError, match="fuse_lora"):
        pruned.save_pretrained(tmp_path)
    with pytest.raises(EvenhandError, match="fuse_lora"):
        models.export(pruned, tmp_path)


@pytest.mark.parametrize(("form", "family"), CASES)
def test_img2img(pair, family):
    base, pruned, names = pair(family)
    kind = getattr(diffusers, type(base).__name__.replace("Pipeline", "Img2ImgPipeline"))
    base_edit, pruned_edit = map(kind.from_pipe, (base, pruned))
    with closed(models.denoiser(base), names):
        expected = draw(base_edit, image=IMAGE, strength=0.6)
    assert_close(draw(pruned_edit, image=IMAGE, strength=0.6), expected)


def controlnet_for(pipe):
    if hasattr(pipe, "unet"):
        net = diffusers.ControlNetModel.from_unet(
            pipe.unet, conditioning_embedding_out_channels=(4, 4, 4)
        )
    elif isinstance(pipe, diffusers.FluxPipeline):
        net = diffusers.FluxControlNetModel.from_config(pipe.transformer.config)
    else:
        net = diffusers.SD3ControlNetModel.from_config(pipe.transformer.config, num_layers=1)
    for weight in net.parameters():
        weight.data += 0.05 * torch.randn_like(weight)  # its outputs start at zero
    return net


@pytest.mark.parametrize(("form", "family"), CASES)
def test_a_controlnet_made_for_the_base(pair, family):
    base, pruned, names = pair(family)
    kind = getattr(diffusers, type(base).__name__.replace("Pipeline", "ControlNetPipeline"))
    net, images = controlnet_for(base), []
    for pipe, gates in ((base, names), (pruned, [])):
        torch.manual_seed(0)  # the control image's latents are sampled without the generator
        control = {"image" if hasattr(base, "unet") else "control_image": IMAGE}
        with closed(models.denoiser(pipe), gates):
            images.append(draw(kind.from_pipe(pipe, controlnet=net), **control))
    assert_close(images[1], images[0])
    assert not torch.allclose(images[1], draw(pruned), atol=1e-3)


@pytest.mark.parametrize(("form", "family"), CASES[:3])
def test_an_ip_adapter_gives_each_block_its_own_weights(pair, family):
    base, pruned, names = pair(family)
    width = base.unet.config.cross_attention_dim
    shapes = {"proj.weight": (4 * width, 8), "proj.bias": (4 * width,)}
    shapes |= {"norm.weight": (width,), "norm.bias": (width,)}
    cross = [name.removesuffix(".processor") for name in base.unet.attn_processors][1::2]
    adapter = {
        "image_proj": {key: torch.randn(shape) for key, shape in shapes.items()},
        "ip_adapter": {
            f"{2 * index + 1}.to_{part}_ip.weight": 0.2
            * torch.randn_like(base.unet.get_submodule(name).to_k.weight)
            for index, name in enumerate(cross)
            for part in "kv"
        },
    }
    plain, embedded = draw(pruned), {"ip_adapter_image_embeds": [torch.randn(2, 1, 8)]}
    for pipe in (base, pruned):
        pipe.load_ip_adapter(adapter, subfolder="", weight_name="", image_encoder_folder=None)
        pipe.set_ip_adapter_scale(0.7)
    with closed(base.unet, names):
        expected = draw(base, **embedded)
    assert_close(draw(pruned, **embedded), expected)
    assert not torch.allclose(expected, plain, atol=1e-3)
    pruned.unload_ip_adapter()
    assert_close(draw(pruned), plain)


def test_memory_saving_switches(exported):
    pipe = models.load(exported("sd15"), device="cpu")
    expected = step(pipe.unet)
    pipe.enable_attention_slicing()
    assert_close(step(pipe.unet), expected)
    pipe.unet.fuse_qkv_projections()
    assert_close(step(pipe.unet), expected)
