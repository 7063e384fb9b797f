"""The second stage, over the tiny encoders and on the toy world."""

import json
import shutil

import numpy as np
import pytest
import torch
from scipy.special import logit
from transformers import AutoModel

from evenhand import EvenhandError, claims
from evenhand.claims.classifier import trainer
from evenhand.claims.detector import training_options
from evenhand.claims.detector_v2 import config, second_trainer
from evenhand.claims.detector_v2.second_stage import SecondReader, respelt
from evenhand.claims.int8.network import Backend
from evenhand.claims.stance.cross_encoder import SentenceClassifier
from evenhand.claims.tokenizer import Vocabulary
from tests.toy import FIXTURES, TINY_ENCODER, toy_article, write_jsonl

STORED, TINY_DEBERTA = FIXTURES / "model-v3", FIXTURES / "tiny-deberta"
FOLDERS = {"encoder": TINY_ENCODER, "stance_encoder": TINY_DEBERTA, "device": "cpu"}
SENTENCES = json.loads((FIXTURES / "model-v3-scores.json").read_text(encoding="utf-8"))


def windows(*sentences):
    vocabulary = Vocabulary.of(str(TINY_ENCODER))
    return vocabulary, [tuple(vocabulary.encode(each)[0].ids) for each in sentences]


def test_a_version_3_model_gives_the_scores_that_it_gave_then():
    exact, fast = (claims.load(STORED, **FOLDERS, exact=each) for each in (True, False))
    expected = list(SENTENCES.values())
    assert exact.score(list(SENTENCES)) == pytest.approx(expected, rel=1e-3)
    assert logit(fast.score(list(SENTENCES))) == pytest.approx(logit(expected), abs=0.3)
    assert fast.coder._second_reader.backend.arithmetic == "int8"


def test_only_the_doubtful_are_read_again_and_each_only_once():
    vocabulary, (low, doubtful, high) = windows("Er sah Parks.", "Er will Busse.", "Er fordert.")
    read = []

    def run(sequences):
        read.extend(vocabulary.tokenizer.decode(each.ids.tolist()) for each in sequences)
        return [np.array([3.0]) for _ in sequences]

    stage = config.SecondStage(
        encoder_fingerprint="", depth=1, doubtful=(-4, 2), share=0.75, offset=-1
    )
    reader = SecondReader(stage, Backend(vocabulary, run, "int8", True), vocabulary)
    revised = reader.revised([low, doubtful, high, doubtful, doubtful], [-5, -2, 3, 0, -6])
    assert revised == [-5, 0.25 * -2 + 0.75 * 2, 3, 0.75 * 2, -6]
    assert read == ["Er will Busse."]


@torch.no_grad()
def test_it_reads_the_mean_state_that_transformers_gives_at_its_depth():
    model, reference = (
        SentenceClassifier(str(TINY_DEBERTA), 2),
        AutoModel.from_pretrained(TINY_DEBERTA, dtype=torch.float16).float(),
    )
    model.head.weight.copy_(torch.linspace(-1, 1, model.head.in_features))
    vocabulary, own = windows("Er fordert mehr Busse.", "Nun sah er gestern die Parks.", "")
    sequences = [respelt(each, vocabulary, model.vocabulary) for each in own]
    for found, each in zip(model(sequences), sequences, strict=True):
        states = reference(torch.from_numpy(each.ids)[None], output_hidden_states=True)
        expected = model.head(states.hidden_states[2][0].mean(0))
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)


def test_with_only_the_first_encoders_folder_nothing_is_downloaded(caplog):
    alone = claims.load(STORED, encoder=TINY_ENCODER, device="cpu")
    assert "only its first stage" in caplog.text
    both = claims.load(STORED, **FOLDERS)
    assert repr(alone) != repr(both)
    assert alone.score(list(SENTENCES)) != both.score(list(SENTENCES))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda model: model["second_stage"].update(encoder_fingerprint="x"), "--stance-encoder"),
        (lambda model: model.pop("second_stage"), "go together"),
    ],
)
def test_a_second_stage_that_does_not_fit_is_refused(tmp_path, change, cause):
    record = shutil.copytree(STORED, tmp_path / "model") / "model.json"
    change(fields := json.loads(record.read_text(encoding="utf-8")))
    record.write_text(json.dumps(fields))
    with pytest.raises(EvenhandError, match=cause):
        claims.load(record.parent, **FOLDERS)


def test_it_is_trained_further_on_a_coders_own_claims_and_resumes(tmp_path, monkeypatch):
    """This coder counts "sah" as a claim too."""

    def recoded(number):
        article = toy_article(number)
        start = article["text"].find(" sah ")
        more = [{"start": start, "end": start + 4}] * (start >= 0)
        return article | {"claims": article["claims"] + more}

    def train(name):
        return claims.train(corpus, **FOLDERS, epochs=5, learning_rate=0.01, out=tmp_path / name)

    def second_stages_view(detector):
        reader, vocabulary = detector.coder._second_reader, detector.coder.backend.vocabulary
        window = tuple(vocabulary.encode("Martin sah gestern Parks.")[0].ids)
        return reader.backend.run([respelt(window, vocabulary, reader.backend.vocabulary)])[0][0]

    records = [recoded(n) for n in range(60) if toy_article(n)["text"].count(" sah ") < 2]
    corpus = claims.read(write_jsonl(tmp_path / "a.jsonl", records))
    monkeypatch.setattr(config, "BUNDLED", STORED)
    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    unbroken, saves, save = train("unbroken"), iter(range(7)), second_trainer.save_checkpoint
    assert second_stages_view(claims.load(STORED, **FOLDERS)) < 0 < second_stages_view(unbroken)
    assert training_options(tmp_path / "unbroken")["stance_encoder"] == str(TINY_DEBERTA)
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(second_trainer, "save_checkpoint", lambda *a: [next(saves), save(*a)])
        train("resumed")
    assert train("resumed").coder.info.name == unbroken.coder.info.name
