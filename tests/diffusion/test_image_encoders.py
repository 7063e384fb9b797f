import pytest
from transformers import BitImageProcessorPil, CLIPImageProcessorPil, SiglipImageProcessorPil

from evenhand.diffusion.image_encoders import ImageEncoder, prepare
from evenhand.diffusion.images import to_pixels
from tests.diffusion.vision import drawing, noise, save_clip, save_dinov2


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
