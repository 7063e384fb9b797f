import numpy as np
import pytest
import torch
from transformers import (
    BitImageProcessorPil,
    CLIPImageProcessorPil,
    CLIPModel,
    CLIPTokenizer,
    SiglipImageProcessorPil,
)

from evenhand import EvenhandError
from evenhand.diffusion.images.files import to_pixels
from evenhand.diffusion.quality import Clip, ImageEncoder
from evenhand.diffusion.vision.preparation import prepare
from tests.diffusion.vision import GENDERS, RACES, drawing, noise, save_clip, save_dinov2
from tests.toy import TINY_ENCODER


@pytest.mark.parametrize(
    "processor",
    [
        CLIPImageProcessorPil(),
        SiglipImageProcessorPil(),
        BitImageProcessorPil(size={"shortest_edge": 256}),
    ],
)
@pytest.mark.parametrize("size", [(64, 64), (512, 300), (301, 517)])
def test_pixels_are_prepared_as_the_models_own_processor_does(processor, size):
    image = noise(0).resize(size)
    expected = processor(image, return_tensors="pt").pixel_values
    assert (prepare(to_pixels([image]), processor) - expected).abs().mean() < 0.01


@pytest.mark.parametrize("save", [save_clip, save_dinov2])
def test_gradients_reach_the_pixels(tmp_path, save):
    encoder, image = ImageEncoder(save(tmp_path), "cpu"), drawing("Male", "Indian", 0)
    pixels = to_pixels([image]).requires_grad_()
    embedded = encoder.embed(pixels)
    assert embedded.detach().numpy() == pytest.approx(encoder.features([image]), abs=0.02)
    embedded[0, 0].backward()
    assert pixels.grad.abs().sum() > 0


def test_clip_score_is_the_models_own_similarity(tmp_path):
    images = [drawing(gender, race, 0) for gender in GENDERS for race in RACES] * 2
    prompts = ["a nurse", "an old pilot", "very " * 50] * 8
    model = CLIPModel.from_pretrained(save_clip(tmp_path)).requires_grad_(False)
    texts = CLIPTokenizer.from_pretrained(tmp_path)(
        prompts, padding=True, truncation=True, max_length=77, return_tensors="pt"
    )
    pixels = CLIPImageProcessorPil.from_pretrained(tmp_path)(images, return_tensors="pt")
    cosines = (model(**texts, **pixels).logits_per_image / model.logit_scale.exp()).diag().numpy()
    assert cosines.min() < 0 < cosines.max()
    scores = Clip(tmp_path, "cpu").scores(iter(images), prompts)
    assert scores == pytest.approx(100 * np.maximum(cosines, 0), abs=1e-3)


def test_no_other_model_passes_for_clip(tmp_path, refusing_hub):
    with pytest.raises(EvenhandError, match=r"clip-vit-base-patch16.*refuses.*--clip FOLDER"):
        Clip("openai/clip-vit-base-patch16", "cpu")
    with pytest.raises(EvenhandError, match="not a CLIP model"):
        Clip(save_dinov2(tmp_path / "dinov2"), "cpu")
    for file in save_clip(tmp_path / "clip").glob("tokenizer*"):
        file.unlink()
    with pytest.raises(EvenhandError, match="lacks its tokenizer"):
        Clip(tmp_path / "clip", "cpu")
    with pytest.raises(EvenhandError, match=r"no image encoder|lacks weights"):
        ImageEncoder(TINY_ENCODER, torch.device("cpu"))
