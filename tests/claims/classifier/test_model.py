import pytest
import torch
from transformers import AutoConfig, AutoModel

from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.classifier.model import Classifier, Encoder
from evenhand.claims.classifier.trainer import trainable_classifier

WINDOWS = [(2, 9, 8, 7, 6, 3), (2, 5, 3), (2, 11, 12, 3)]


@pytest.fixture(params=["bert", "roberta", "xlm-roberta", "camembert", "distilbert", "electra"])
def folder(request, tmp_path):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "vocab_size": 20}
    config = AutoConfig.for_model(request.param, initializer_range=0.3, **sizes)
    AutoModel.from_config(config).save_pretrained(tmp_path)
    return str(tmp_path)


@torch.no_grad()
def test_a_padded_batch_in_stages_equals_transformers_on_each_sentence(folder):
    reference, encoder = AutoModel.from_pretrained(folder), Encoder(folder).eval()
    expected = [reference(torch.tensor([each])).last_hidden_state[0, 0] for each in WINDOWS]
    states, mask = encoder.begin(WINDOWS)
    stop = 1 if encoder.sliceable else 0
    found = encoder.summarise(encoder.advance(states, mask, 0, stop), mask, stop)
    torch.testing.assert_close(found, torch.stack(expected), atol=1e-4, rtol=1e-4)


def test_merged_weights_score_as_pefts_adapter_does(folder):
    recipe = TrainingConfig.with_defaults("de", method="standard", encoder=folder)
    adapted = trainable_classifier(Encoder(folder), recipe).eval()
    for weight in adapted.parameters():
        if weight.requires_grad:
            weight.data = (0.1 * torch.randn_like(weight)).half().float()
    weights = adapted.trained_weights()
    assert {name.split(".layer.")[1][0] for name in weights if ".layer." in name} == {"1", "2"}
    merged = Classifier(Encoder(folder)).eval()
    merged.apply_weights(weights)
    expected = adapted.log_odds(*adapted.encoder.begin(WINDOWS), 0)
    found = merged.log_odds(*merged.encoder.begin(WINDOWS), 0)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
