import hashlib
import json
from pathlib import Path

import pytest
import torch

from evenhand import EvenhandError
from evenhand.diffusion import inception_v3
from evenhand.diffusion.inception_v3 import Inception
from tests.diffusion.vision import noise, weights_by_name

REFERENCE = Path(__file__).parents[1] / "fixtures" / "inception-features.json"


@pytest.fixture
def served(server, tmp_path, monkeypatch):
    """Puts bytes where the weights are downloaded from, under a name with this digest."""
    folder, address = server
    monkeypatch.delenv("EVENHAND_INCEPTION")
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    monkeypatch.setattr(inception_v3, "URL", f"{address}/absent.pth")

    def serve(content, digest):
        (path := folder / f"weights-{digest}.pth").write_bytes(content)
        monkeypatch.setattr(inception_v3, "URL", f"{address}/{path.name}")
        return path

    return serve


def test_downloaded_weights_give_the_features_that_torch_fidelity_gives(tmp_path, served):
    torch.save(weights_by_name(inception_v3.build_network()), tmp_path / "random.pth")
    content = (tmp_path / "random.pth").read_bytes()
    source = served(content, hashlib.sha256(content).hexdigest()[:8])
    Inception("cpu")
    source.unlink()  # from here on, the cache serves
    features = Inception("cpu").features([noise(0, (64, 64)), noise(1, (400, 512))])
    assert features.shape == (2, 2048)
    for found, expected in zip(features, json.loads(REFERENCE.read_text()), strict=True):
        assert found[::32] == pytest.approx(expected, rel=1e-3, abs=1e-3)


def test_missing_or_other_weights_are_never_used(tmp_path, served, monkeypatch):
    with pytest.raises(EvenhandError, match=r"could not be downloaded.*403.*EVENHAND_INCEPTION"):
        Inception("cpu")
    served(b"altered", "6726825d")
    with pytest.raises(EvenhandError, match="invalid hash"):
        Inception("cpu")
    monkeypatch.setenv("EVENHAND_INCEPTION", str(tmp_path / "imagenet.pth"))
    with pytest.raises(EvenhandError, match="no such file"):
        Inception("cpu")
    torch.save({"fc.weight": torch.zeros(1000, 2048)}, tmp_path / "imagenet.pth")
    with pytest.raises(EvenhandError, match="something other than the weights"):
        Inception("cpu")
