"""Small random pipelines of each real class, made offline. They draw 32 px images."""

from string import ascii_lowercase, digits

import diffusers
import torch
import transformers

FAMILIES = ["sd15", "sd2", "sdxl", "sd3", "flux"]
LETTERS = ascii_lowercase + digits + ",.-"
BETAS = {"beta_start": 0.00085, "beta_end": 0.012, "beta_schedule": "scaled_linear"}


def tiny_pipeline(family="sd15", seed=0, **denoiser_settings):
    """A new one at each call, with the same weights for the same seed."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        pipe = _MAKERS[family](**denoiser_settings)
    for part in pipe.components.values():
        if isinstance(part, torch.nn.Module):
            part.eval()
    pipe.set_progress_bar_config(disable=True)
    return pipe


def _clip(suffix="", width=16, projected=False):
    words = [*LETTERS, *(f"{each}</w>" for each in LETTERS), "<|startoftext|>", "<|endoftext|>"]
    vocabulary = {word: index for index, word in enumerate(words)}
    config = transformers.CLIPTextConfig(
        vocab_size=len(words),
        hidden_size=width,
        projection_dim=width,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        bos_token_id=len(words) - 2,
        eos_token_id=len(words) - 1,
        pad_token_id=len(words) - 1,
    )
    kind = transformers.CLIPTextModelWithProjection if projected else transformers.CLIPTextModel
    tokenizer = transformers.CLIPTokenizer(vocab=vocabulary, merges=[], model_max_length=77)
    return {f"text_encoder{suffix}": kind(config), f"tokenizer{suffix}": tokenizer}


def _t5(suffix, width):
    pieces = [(piece, -1.0) for piece in ["<pad>", "</s>", "<unk>", "▁", *LETTERS]]
    config = transformers.T5Config(
        vocab_size=len(pieces), d_model=width, d_kv=4, d_ff=16, num_layers=1, num_heads=1
    )
    tokenizer = transformers.T5Tokenizer(vocab=pieces, extra_ids=0, model_max_length=512)
    encoder = transformers.T5EncoderModel(config)
    return {f"text_encoder{suffix}": encoder, f"tokenizer{suffix}": tokenizer}


def _vae(**settings):
    return diffusers.AutoencoderKL(
        down_block_types=["DownEncoderBlock2D"] * 3,
        up_block_types=["UpDecoderBlock2D"] * 3,
        block_out_channels=[8, 8, 16],
        norm_num_groups=4,
        sample_size=32,
        **settings,
    )


def _unet(**settings):
    defaults = {
        "sample_size": 8,
        "block_out_channels": [16, 32],
        "layers_per_block": 1,
        "down_block_types": ["CrossAttnDownBlock2D", "DownBlock2D"],
        "up_block_types": ["UpBlock2D", "CrossAttnUpBlock2D"],
        "cross_attention_dim": 16,
        "attention_head_dim": 2,
        "norm_num_groups": 4,
    }
    return diffusers.UNet2DConditionModel(**defaults | settings)


def _sd(scheduler, unet):
    unchecked = {
        "safety_checker": None,
        "feature_extractor": None,
        "requires_safety_checker": False,
    }
    return diffusers.StableDiffusionPipeline(
        vae=_vae(), unet=unet, scheduler=scheduler, **_clip(), **unchecked
    )


def _sd15(**settings):
    scheduler = diffusers.PNDMScheduler(**BETAS, skip_prk_steps=True, steps_offset=1)
    return _sd(scheduler, _unet(**settings))


def _sd2(**settings):
    scheduler = diffusers.DDIMScheduler(
        **BETAS, clip_sample=False, steps_offset=1, prediction_type="v_prediction"
    )
    return _sd(scheduler, _unet(use_linear_projection=True, attention_head_dim=[2, 4], **settings))


def _sdxl(**settings):
    unet = _unet(
        down_block_types=["DownBlock2D", "CrossAttnDownBlock2D"],
        up_block_types=["CrossAttnUpBlock2D", "UpBlock2D"],
        transformer_layers_per_block=[1, 2],
        use_linear_projection=True,
        cross_attention_dim=16 + 24,
        addition_embed_type="text_time",
        addition_time_embed_dim=4,
        projection_class_embeddings_input_dim=6 * 4 + 24,
        **settings,
    )
    return diffusers.StableDiffusionXLPipeline(
        vae=_vae(scaling_factor=0.13025),
        unet=unet,
        scheduler=diffusers.EulerDiscreteScheduler(
            **BETAS, steps_offset=1, timestep_spacing="leading"
        ),
        **_clip(),
        **_clip("_2", 24, projected=True),
    )


_FLOW_VAE = {"use_quant_conv": False, "use_post_quant_conv": False, "shift_factor": 0.1}
_TRANSFORMER = {"attention_head_dim": 8, "num_attention_heads": 2, "joint_attention_dim": 32}


def _sd3(**settings):
    transformer = diffusers.SD3Transformer2DModel(
        sample_size=8,
        in_channels=4,
        out_channels=4,
        num_layers=3,
        caption_projection_dim=16,
        pooled_projection_dim=32,
        pos_embed_max_size=16,
        **_TRANSFORMER | settings,
    )
    return diffusers.StableDiffusion3Pipeline(
        transformer=transformer,
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(shift=3.0),
        vae=_vae(scaling_factor=1.5, **_FLOW_VAE),
        **_clip(projected=True),
        **_clip("_2", projected=True),
        **_t5("_3", 32),
    )


def _flux(**settings):
    """Flux has no size of its own: ask for 32 px, or it draws 512."""
    transformer = diffusers.FluxTransformer2DModel(
        in_channels=16,
        num_layers=2,
        num_single_layers=3,
        pooled_projection_dim=16,
        axes_dims_rope=[2, 2, 4],
        **_TRANSFORMER | settings,
    )
    return diffusers.FluxPipeline(
        transformer=transformer,
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(),
        vae=_vae(scaling_factor=0.36, **_FLOW_VAE),
        **_clip(),
        **_t5("_2", 32),
    )


_MAKERS = dict(zip(FAMILIES, [_sd15, _sd2, _sdxl, _sd3, _flux], strict=True))
