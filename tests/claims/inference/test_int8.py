"""The fast path against transformers and float32."""

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification, AutoTokenizer

from evenhand.claims.blending import Blend
from evenhand.claims.classifier import Classifier
from evenhand.claims.encoder import Encoder
from evenhand.claims.inference import conversion
from evenhand.claims.inference.cascade import Cascade
from evenhand.claims.inference.checking import disagreement
from evenhand.claims.inference.floats import FloatStages
from evenhand.claims.inference.integers import IntegerStages
from evenhand.claims.inference.quantisation import integer_weights
from evenhand.claims.inference.tagging import integer_forward
from evenhand.claims.vocabulary import Vocabulary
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
    return FloatStages(Classifier(Encoder(str(folder)), exits), Vocabulary.of(str(folder)), half)


def run(stages, windows, cutoffs=None):
    cascade = Cascade(stages, cutoffs or dict.fromkeys(stages.pauses, 0), Blend(exit_share=0.5))
    with thread_pool(2) as pool:
        scores = cascade.start([[window] for window in windows], pool)()
    return scores, dict(cascade.token_states(windows))


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    random_model("bert", folder := tmp_path_factory.mktemp("bert"))
    exact = floats(folder, [1, 2])
    return IntegerStages(conversion.convert(exact, "de")), exact


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "distilbert", "electra"])
@torch.no_grad()
def test_it_gives_what_transformers_does(kind, tmp_path):
    model, exact = random_model(kind, tmp_path), floats(tmp_path)
    fast = IntegerStages(conversion.convert(exact, "de"))
    _, states = run(fast, WINDOWS[:7])
    for window in WINDOWS[:7]:
        output = model(torch.tensor([window]), output_hidden_states=True)
        other, claim = exact.classifier.head(output.last_hidden_state[0, 0])
        torch.testing.assert_close(states[window], output.hidden_states[2][0], atol=0.1, rtol=0)
        (found,) = Cascade(fast, {}, Blend()).log_odds([window])
        assert found == pytest.approx(float(claim - other), abs=0.04)


def test_the_exits_agree_with_float32(pair):
    rows = [np.array(window) for window in WINDOWS[3::7]]
    fast, exact = (stages.advance(rows, 0, 1)[1] for stages in pair)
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


@pytest.mark.parametrize("which", [0, 1], ids=["int8", "float32"])
def test_what_leaves_early_skips_the_rest_and_no_layer_runs_twice(pair, which, monkeypatch):
    stages, windows, entered = pair[which], list(dict.fromkeys(WINDOWS)), {0: 0, 1: 0, 2: 0}
    whole, true_states = run(stages, windows)
    first = np.array([stages.advance([np.array(each)], 0, 1)[1][0] for each in windows])
    first = 1 / (1 + np.exp(-first))
    cutoff = np.sort(first)[29:31].mean()
    for name in ("advance", "finish"):

        def counted(rows, start, *stop, method=getattr(stages, name)):  # noqa: B008
            entered[start] += len(rows)
            return method(rows, start, *stop)

        monkeypatch.setattr(stages, name, counted)
    monkeypatch.setattr(stages, "threads", 1)
    scores, states = run(stages, windows, {1: cutoff, 2: 0})
    assert scores == pytest.approx(np.where(first < cutoff, first, whole), abs=1e-5)
    assert entered == {0: len(windows), 1: len(windows), 2: len(windows) - 30}
    torch.testing.assert_close(states, true_states)


def test_states_that_there_was_no_room_for_are_computed_again(pair, monkeypatch):
    _, kept = run(pair[0], WINDOWS)
    monkeypatch.setattr("evenhand.claims.inference.cascade._KEPT_VALUES", 5000)
    torch.testing.assert_close(run(pair[0], WINDOWS)[1], kept, atol=0, rtol=0)


def test_half_precision_passes_the_check_unless_it_overflows(pair):
    exact = pair[1]
    half = FloatStages(exact.classifier, exact.vocabulary, half=True)
    assert disagreement(half, exact, "en") is None
    exact = floats(TINY_ENCODER)
    exact.classifier.encoder.model.encoder.layer[0].intermediate.dense.weight.data *= 1e6
    half = FloatStages(exact.classifier, exact.vocabulary, half=True)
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
