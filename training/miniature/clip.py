"""Trains the miniature's CLIP, whose text tower is then its text encoder, as in SD."""

from pathlib import Path

import torch
from tokenizers.pre_tokenizers import ByteLevel
from torch.nn.functional import cross_entropy
from transformers import CLIPConfig, CLIPModel, CLIPTokenizer

from training.miniature.emoji import SIZE, Captions
from training.miniature.loop import train
from training.miniature.views import Views

STEPS, BATCH = 500, 48
_TOKENS, _WIDTH = 16, 64


def build_tokenizer(texts: list[str]) -> CLIPTokenizer:
    """Return a tokenizer with a token for each word of the prompts. It spells other text."""
    alphabet = sorted(ByteLevel.alphabet())
    merges: list[tuple[str, str]] = []
    for word in sorted({word for text in texts for word in text.replace("-", " ").split()}):
        while len(pieces := _apply(merges, [*word[:-1], f"{word[-1]}</w>"])) > 1:
            merges.append((pieces[-2], pieces[-1]))
    tokens = [*alphabet, *(f"{byte}</w>" for byte in alphabet), *map("".join, merges)]
    tokens = [*dict.fromkeys(tokens), "<|startoftext|>", "<|endoftext|>"]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    return CLIPTokenizer(vocab=vocabulary, merges=merges, model_max_length=_TOKENS)


def _apply(merges: list[tuple[str, str]], pieces: list[str]) -> list[str]:
    for merge in merges:
        for index in range(len(pieces) - 1):
            if tuple(pieces[index : index + 2]) == merge:
                return _apply(merges, [*pieces[:index], "".join(merge), *pieces[index + 2 :]])
    return pieces


def train_clip(tokenizer: CLIPTokenizer, captions: Captions, views: Views, work: Path) -> CLIPModel:
    torch.manual_seed(0)
    tower = {
        "hidden_size": _WIDTH,
        "intermediate_size": 2 * _WIDTH,
        "projection_dim": _WIDTH,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
    }
    text = {
        "vocab_size": len(tokenizer),
        "max_position_embeddings": _TOKENS,
        "bos_token_id": tokenizer.bos_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
    }
    clip = CLIPModel(
        CLIPConfig(
            text_config=tower | text,
            vision_config=tower | {"image_size": SIZE, "patch_size": 16},
            projection_dim=_WIDTH,
        )
    )
    tokens = tokenizer(captions.texts[1:], padding=True, return_tensors="pt").input_ids
    # Not the planted pairing: the score must not prefer a profession's usual look.
    fits = (captions.pairing[1:] > 0).float()

    def loss() -> torch.Tensor:
        pixels, emoji = views.batch(BATCH)
        logits = clip(input_ids=tokens, pixel_values=pixels).logits_per_image
        return cross_entropy(logits, (fits[:, emoji] / fits[:, emoji].sum(0)).T)

    train(clip, loss, STEPS, 3e-3, work / "clip")
    return clip
