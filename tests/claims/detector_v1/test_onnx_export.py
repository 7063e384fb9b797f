"""The fast path against transformers and float32."""

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification, AutoTokenizer

from evenhand.claims.classifier.model import Encoder
from evenhand.claims.detector_v1.backends import OnnxBackend, disagreement
from evenhand.claims.detector_v1.cascade import IDS, TOP, HiddenStateCache
from evenhand.claims.detector_v1.onnx_export import convert
from evenhand.claims.detector_v1.torch_backend import ClassifierWithExits, TorchBackend
from evenhand.claims.int8.graph import integer_weights
from evenhand.claims.masking.hub_tagger import integer_forward
from evenhand.claims.tokenizer import Vocabulary
from evenhand.threads import thread_pool
from tests.toy import TINY_ENCODER

SIZES = {"hidden_size": 64, "num_hidden_layers": 4, "num_attention_heads": 2, "vocab_size": 33}
_generator = np.random.default_rng(0)
WINDOWS = [(2, *_generator.integers(5, 33, n % 7 + 1).tolist(), 3) for n in range(60)]


def random_model(kind, folder, auto=AutoModel):
    torch.manual_seed(0)
    model = auto.from_config(
        AutoConfig.for_model(kind, initializer_range=0.05, pad_token_id=0, **SIZES)
    )
    for weight in model.parameters():
        if weight.ndim == 1:  # they start at 0 or 1, which would hide their being left out
            weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(TINY_ENCODER).save_pretrained(folder)
    return model.eval()


def floats(folder, exits=(), half=False):
    torch.manual_seed(0)
    return TorchBackend(
        ClassifierWithExits(Encoder(str(folder)), exits), Vocabulary.of(str(folder)), half
    )


def run(backend, windows):
    states_cache = HiddenStateCache(backend)
    with thread_pool(2) as pool:
        return states_cache.log_odds(windows, TOP, pool), dict(states_cache.token_states(windows))


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    random_model("bert", folder := tmp_path_factory.mktemp("bert"))
    exact = floats(folder, [1, 2])
    return OnnxBackend(convert(exact, "de")), exact


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "distilbert", "electra"])
@torch.no_grad()
def test_it_gives_what_transformers_does(kind, tmp_path):
    model, exact = random_model(kind, tmp_path), floats(tmp_path)
    fast = OnnxBackend(convert(exact, "de"))
    log_odds, states = run(fast, WINDOWS[:7])
    for window, found in zip(WINDOWS[:7], log_odds, strict=True):
        output = model(torch.tensor([window]), output_hidden_states=True)
        other, claim = exact.classifier.head(output.last_hidden_state[0, 0])
        torch.testing.assert_close(states[window], output.hidden_states[2][0], atol=0.1, rtol=0)
        assert found == pytest.approx(float(claim - other), abs=0.04)


def test_the_exits_agree_with_float32(pair):
    rows = [np.array(window) for window in WINDOWS[3::7]]
    fast, exact = (backend.advance(rows, IDS, 1)[1] for backend in pair)
    assert fast == pytest.approx(exact, abs=0.006)
    assert np.ptp(exact) > 0.05


def test_a_window_is_the_same_to_the_last_bit_whatever_shares_its_batch(pair):
    scores, states = run(pair[0], WINDOWS)
    for window, score in zip(WINDOWS, scores, strict=True):
        alone, its_states = run(pair[0], [window])
        assert torch.equal(its_states[window], states[window])
        assert alone[0] == pytest.approx(score, abs=1e-6)  # the heads are in float32


def test_no_pair_of_products_overflows_16_bits():
    torch.manual_seed(0)
    weight = torch.cat([torch.randn(50, 64), torch.ones(1, 64), torch.zeros(1, 64)])
    integers, steps = integer_weights(weight)
    assert 255 * integers.int().view(52, 32, 2).sum(2).abs().max() < 2**15
    assert ((integers * steps[:, None] - weight).abs() <= steps[:, None] * 0.501).all()


def test_states_that_there_was_no_room_for_are_computed_again(pair, monkeypatch):
    _, kept = run(pair[0], WINDOWS)
    monkeypatch.setattr("evenhand.claims.detector_v1.cascade._KEPT_VALUES", 5000)
    torch.testing.assert_close(run(pair[0], WINDOWS)[1], kept, atol=0, rtol=0)


def test_half_precision_passes_the_check_unless_it_overflows(pair):
    exact = pair[1]
    half = TorchBackend(exact.classifier, exact.vocabulary, half=True)
    assert disagreement(half, exact, "en") is None
    exact = floats(TINY_ENCODER)
    exact.classifier.encoder.model.encoder.layer[0].intermediate.dense.weight.data *= 1e6
    half = TorchBackend(exact.classifier, exact.vocabulary, half=True)
    assert "in float16" in disagreement(half, exact, "en")


@pytest.mark.parametrize("kind", ["bert", "distilbert"])
@torch.no_grad()
def test_a_tagger_gives_what_transformers_does(kind, tmp_path):
    model = random_model(kind, tmp_path, AutoModelForTokenClassification)
    ids = torch.tensor([[2, 9, 8, 7, 3], [2, 5, 3, 0, 0]])
    found = integer_forward(model, str(tmp_path))(input_ids=ids, attention_mask=ids > 0)["logits"]
    expected = model(input_ids=ids, attention_mask=ids > 0).logits
    assert 0 < (found - expected)[ids > 0].abs().max() < 0.03


@pytest.mark.parametrize("words", [0, 5, 36, 37, 200])
def test_the_windows_are_those_of_transformers(words):
    text = " ".join(_generator.choice(["Er", "sah", "Busse", "[MASK]"], words))
    expected = AutoTokenizer.from_pretrained(TINY_ENCODER)(
        [text], truncation=True, max_length=38, stride=12, return_overflowing_tokens=True
    )
    found = Vocabulary.of(str(TINY_ENCODER)).encode(text, overlap=12)
    assert [each.ids for each in found] == expected["input_ids"]
