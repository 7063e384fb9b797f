import pytest


@pytest.fixture
def no_distances(monkeypatch):
    """FID and its like take most of a tiny audit's time, and have tests of their own."""
    monkeypatch.setattr("evenhand.diffusion.evaluation.quality.Inception", lambda _: None)
    monkeypatch.setattr("evenhand.diffusion.evaluation.quality._dinov2", lambda *_: None)
    monkeypatch.setattr("evenhand.diffusion.evaluation.quality._distances", lambda *_: (0, [0, 0]))
    monkeypatch.setattr("evenhand.diffusion.evaluation.quality._MOST_SSIM", 2)
