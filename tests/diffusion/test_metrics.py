from itertools import permutations, product

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.linalg import sqrtm
from transformers import CLIPImageProcessorPil, CLIPModel, CLIPTokenizer

from evenhand import EvenhandError
from evenhand.diffusion import metrics
from evenhand.diffusion.image_encoders import ImageEncoder
from evenhand.diffusion.metrics import Clip, frechet, kid, ssim
from tests.diffusion.vision import GENDERS, RACES, drawing, noise, save_clip, save_dinov2
from tests.toy import TINY_ENCODER


def test_frechet_is_the_textbook_formula():
    random = np.random.default_rng(0)
    x, y = (random.normal(size=(n, 6)) @ random.normal(size=(6, 6)) + n / 50 for n in (50, 80))
    a, b = np.cov(x.T), np.cov(y.T)
    expected = np.sum((x.mean(0) - y.mean(0)) ** 2) + np.trace(a + b - 2 * sqrtm(a @ b).real)
    assert frechet(x, y) == pytest.approx(expected)


def test_frechet_is_exact_with_fewer_images_than_features():
    x = np.random.default_rng(0).normal(size=(10, 2048)).astype(np.float32)
    assert frechet(x, x) == pytest.approx(0, abs=1e-9)
    # For y = 3x: |2μ|² + (3 - 1)² tr Σ
    expected = 4 * np.sum(x.mean(0) ** 2) + 4 * x.var(axis=0, ddof=1).sum()
    assert frechet(x, 3 * x) == pytest.approx(expected, rel=1e-5)


def test_kid_is_its_definition(monkeypatch):
    monkeypatch.setattr(metrics, "_KERNEL_ROWS", 2)
    random = np.random.default_rng(0)
    x, y = random.normal(size=(5, 4)), random.normal(1, size=(7, 4))

    def mean(pairs):
        return np.mean([(a @ b / 4 + 1) ** 3 for a, b in pairs])

    expected = mean(permutations(x, 2)) + mean(permutations(y, 2)) - 2 * mean(product(x, y))
    assert kid(x, y) == pytest.approx(expected)


def test_kid_is_unbiased_also_for_images_that_share_their_seeds():
    samples = np.random.default_rng(0).normal(size=(2000, 2, 8, 16))
    assert np.mean([kid(x, y) for x, y in samples]) == pytest.approx(0, abs=0.02)
    alike = [(x, 0.8 * x + 0.6 * y) for x, y in samples]
    assert np.mean([kid(x, y, paired=True) for x, y in alike]) == pytest.approx(0, abs=0.02)
    assert np.mean([kid(x, y) for x, y in alike]) < -0.5


def test_ssim_of_one_window_is_the_papers_formula():
    a = noise(0, (11, 11))
    b = Image.blend(a, noise(1, (11, 11)), 0.5)
    bell = np.exp(-(np.arange(-5, 6) ** 2) / (2 * 1.5**2))
    window = np.outer(bell, bell).ravel()
    x, y = (np.asarray(image, float).reshape(-1, 3) for image in (a, b))
    mx, my, xx, yy, xy = (np.average(v, 0, window) for v in (x, y, x * x, y * y, x * y))
    light = (2 * mx * my + 2.55**2) / (mx**2 + my**2 + 2.55**2)
    structure = (2 * (xy - mx * my) + 7.65**2) / (xx - mx**2 + yy - my**2 + 7.65**2)
    assert ssim(a, b) == pytest.approx(np.mean(light * structure), abs=1e-5)
    assert ssim(a, a) == pytest.approx(1)


def test_what_cannot_be_compared_is_refused():
    with pytest.raises(EvenhandError, match="of one size"):
        ssim(noise(0), noise(0, (40, 41)))
    for distance in frechet, kid:
        with pytest.raises(EvenhandError, match="two or more"):
            distance(np.ones((1, 4)), np.ones((5, 4)))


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
