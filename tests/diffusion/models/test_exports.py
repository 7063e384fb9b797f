import pytest
import torch

from evenhand.diffusion import models
from tests.diffusion.models.examples import closed, draw, pruned_copy, some_blocks
from tests.diffusion.tiny import FAMILIES, tiny_pipeline


@pytest.mark.parametrize("family", FAMILIES)
def test_both_exports_draw_what_the_gated_model_draws(family, tmp_path):
    tiny_pipeline(family).save_pretrained(tmp_path / "base")
    pipe = models.load(tmp_path / "base")
    network = models.denoiser(pipe)
    models.export(pruned_copy(pipe), tmp_path)
    with closed(network, some_blocks(network)):
        expected = draw(pipe)
    for form in ("model", "compatible"):
        torch.testing.assert_close(draw(models.load(tmp_path / form)), expected)
