import json
import shutil
from collections import Counter

import pytest
from safetensors.torch import load_file

from evenhand import EvenhandError, claims
from evenhand.claims.classifier import trainer
from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.classifier.losses import Example, Objective
from evenhand.claims.classifier.model import Encoder
from evenhand.claims.classifier.trainer import Trainer, plan_batches
from tests.toy import FIXTURES, TINY_ENCODER, read_jsonl, toy_article, write_jsonl


def count_steps(monkeypatch, stop_at=None):
    steps, forward = [], Objective.forward

    def counting(*arguments):
        if len(steps) == stop_at:
            raise KeyboardInterrupt
        steps.append(1)
        return forward(*arguments)

    monkeypatch.setattr(Objective, "forward", counting)
    return steps


@pytest.mark.parametrize("full", [False, True])
def test_an_interrupted_run_resumes_to_the_same_weights(
    full, toy_file, quick, tmp_path, monkeypatch
):
    def train(name):
        settings = quick | {"epochs": 2, "full": full, "method": "adversarial"}
        claims.train(claims.read(toy_file), out=tmp_path / name, **settings)
        return (tmp_path / name / "weights.safetensors").read_bytes()

    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with monkeypatch.context() as patch:
        all_steps = count_steps(patch)
        unbroken = train("unbroken")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        count_steps(patch, stop_at=7)
        train("resumed")
    assert not (tmp_path / "resumed").exists()
    remaining = count_steps(monkeypatch)
    assert train("resumed") == unbroken
    assert len(remaining) == len(all_steps) - 7
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed", "unbroken"]


def test_full_fine_tuning_moves_the_embeddings_and_every_layer(toy_file, quick, tmp_path):
    claims.train(claims.read(toy_file), full=True, out=tmp_path, **quick | {"learning_rate": 0.002})
    trained = load_file(tmp_path / "weights.safetensors")
    for name, before in Encoder(str(TINY_ENCODER)).named_parameters(prefix="encoder"):
        if name.endswith("weight"):
            assert not trained[name].equal(before.half()), name
    claim, other = claims.load(tmp_path).score(["Er fordert mehr Parks.", "Er sah gestern Parks."])
    assert claim > 0.5 > other


def test_the_threshold_comes_from_articles_that_were_not_fitted(
    toy_file, quick, tmp_path, monkeypatch
):
    passage = {"source": "passages", "text": "Er will.", "claims": [{"start": 0, "end": 8}]}
    passages = write_jsonl(tmp_path / "p.jsonl", ({"id": f"p{n}"} | passage for n in range(30)))
    seen = {}
    for name in ("examples", "score"):

        def spy(self, articles, *rest, name=name, original=getattr(Trainer, name)):  # noqa: B008
            seen[name] = {article.id for article in articles}
            return original(self, articles, *rest)

        monkeypatch.setattr(Trainer, name, spy)
    claims.train(claims.read(toy_file, passages), **quick | {"epochs": 1})
    assert not seen["examples"] & seen["score"]
    assert (len(seen["examples"]), len(seen["score"])) == (66, 6)
    assert all(name.startswith("toy") for name in seen["score"])


def test_epochs_repeat_the_claims_and_rotate_through_the_non_claims():
    examples = [Example((n,), is_claim=n < 5) for n in range(45)]
    batches, share = plan_batches(
        examples, TrainingConfig.with_defaults("de", method="standard", epochs=4)
    )
    uses = Counter(example for batch in batches for example in batch)
    assert uses == {example: 4 if example.is_claim else 1 for example in examples}
    assert share == 0.25


def test_scores_are_probabilities_although_non_claims_were_left_out(quick, tmp_path):
    """All sentences are the same and one in ten is a claim, so the right score is 0.1."""
    coded = [[{"start": 0, "end": 7}] * (n % 10 == 0) for n in range(300)]
    records = ({"id": n, "text": "Er sah.", "claims": each} for n, each in enumerate(coded))
    corpus = claims.read(write_jsonl(tmp_path / "a.jsonl", records))
    detector = claims.train(corpus, method="standard", **quick)
    assert detector.score(["Er sah."]) == pytest.approx([0.1], abs=0.03)


@pytest.mark.parametrize(
    ("coded", "cause"),
    [
        ([], "no sentence is a claim"),
        ([{"start": 0, "end": 8}], "no non-claims"),
        (None, "no coded"),
    ],
)
def test_a_corpus_with_one_class_or_none(coded, cause, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": "a", "text": "Er will.", "claims": coded}])
    with pytest.raises(EvenhandError, match=rf"a\.jsonl has .*{cause}"):
        claims.train(claims.read(path), encoder="never loaded")


def test_a_tiny_corpus_trains_with_a_warning(quick, tmp_path, caplog):
    corpus = claims.read(write_jsonl(tmp_path / "a.jsonl", [toy_article(0)]))
    assert claims.train(corpus, **quick).threshold == 0.5
    assert "stays as it is" in caplog.text


def test_a_model_stores_its_masking_and_actor_counts(toy_model, toy_file):
    stored = json.loads((toy_model / "model.json").read_text())
    actors = Counter(claim["actor"] for each in read_jsonl(toy_file) for claim in each["claims"])
    assert stored["actor_counts"] == actors
    assert stored["recipe"]["method"] == "mask-name-pron"


def test_a_version_1_model_gives_the_scores_that_it_gave_then():
    expected = json.loads((FIXTURES / "model-v1-scores.json").read_text())
    detector = claims.load(FIXTURES / "model-v1", encoder=TINY_ENCODER, device="cpu", exact=True)
    assert detector.score(list(expected)) == pytest.approx(list(expected.values()), abs=1e-4)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 4}, "Upgrade Evenhand"),
        ({"temperature": 2}, "'temperature' is not a known setting"),
        ({"weights_fingerprint": "0"}, "damaged or another model's"),
        ({"encoder_fingerprint": "0"}, "not the encoder that this detector was trained on"),
    ],
)
def test_a_model_that_cannot_be_trusted_is_refused(change, cause, toy_model, tmp_path):
    record = shutil.copytree(toy_model, tmp_path / "model") / "model.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | change))
    with pytest.raises(EvenhandError, match=cause):
        claims.load(record.parent)
