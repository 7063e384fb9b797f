"""Trains the miniature: python -m training.miniature EMOJI_FOLDER OUT_FOLDER"""

import argparse
import json
from pathlib import Path

from diffusers import StableDiffusionPipeline
from transformers import CLIPImageProcessorPil, CLIPTextModel

from evenhand.diffusion.profiles import Profile, Sampler
from training.miniature import emoji
from training.miniature.autoencoder import train_autoencoder
from training.miniature.classifier import count_errors, train_classifier
from training.miniature.clip import build_tokenizer, train_clip
from training.miniature.denoiser import build_scheduler, train_denoiser
from training.miniature.views import draw_views


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the miniature. It resumes if stopped.")
    parser.add_argument("emoji", type=Path, help="the folder with labels.csv")
    parser.add_argument("out", type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/miniature"), help="checkpoints")
    arguments = parser.parse_args()
    out, work = arguments.out, arguments.work

    images, captions = emoji.read_emoji(arguments.emoji), emoji.captions()
    vae = train_autoencoder(images, work)
    views = draw_views(vae, images, seed=0)
    tokenizer = build_tokenizer(captions.texts)
    clip = train_clip(tokenizer, captions, views, work)
    classifier = train_classifier(views, work)

    text_encoder = CLIPTextModel(clip.config.text_config).eval().requires_grad_(False)
    text_encoder.load_state_dict(clip.text_model.state_dict())
    tokens = tokenizer(captions.texts, padding="max_length", return_tensors="pt").input_ids
    latents = vae.encode(2 * images - 1).latent_dist.mean * vae.config.scaling_factor
    unet = train_denoiser(latents, text_encoder(tokens).last_hidden_state, captions, work)

    parts = vae, text_encoder, tokenizer, unet, build_scheduler()
    pipe = StableDiffusionPipeline(*parts, None, None, requires_safety_checker=False)
    confusion = count_errors(classifier, draw_views(vae, images, seed=1))
    for model in vae, text_encoder, unet, clip, classifier:
        model.half()
    pipe.save_pretrained(out)
    processor = CLIPImageProcessorPil(
        size={"shortest_edge": emoji.SIZE},
        crop_size=emoji.SIZE,
        image_mean=[0.5] * 3,
        image_std=[0.5] * 3,
    )
    for part in clip, tokenizer, processor:
        part.save_pretrained(out / "clip")
    for part in classifier, processor:
        part.save_pretrained(out / "classifier")
    (out / "classifier" / "confusion.json").write_text(json.dumps(confusion) + "\n")
    profile = _profile().model_dump_json(indent=2, exclude_unset=True)
    (out / "profile.json").write_text(profile + "\n")


def _profile() -> Profile:
    return Profile(
        format_version=1,
        prompts={"professions": [emoji.neutral_prompt(each) for each in emoji.PROFESSIONS]},
        attributes={"gender": list(emoji.GENDERS), "skin_tone": list(emoji.TONES)},
        named_prompt="a {gender} {subject} with {skin_tone} skin",
        keep_prompts=[],
        images_per_prompt=48,
        guard_budget=4,
        face_detector=None,
        classifier="classifier",
        clip="clip",
        image_encoder="clip",
        sampler=Sampler(steps=10, guidance=1, batch_size=96),
    )


if __name__ == "__main__":
    main()
