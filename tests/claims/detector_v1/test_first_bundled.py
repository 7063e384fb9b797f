"""The detector of the first release, with the real German BERT. All people here are fictional."""

import json

import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.detector import FIRST_BUNDLED, read_info
from evenhand.claims.detector_v1.config import Blend
from tests.toy import FIXTURES, TINY_ENCODER, write_jsonl


def test_german_bert_as_the_encoder_gives_the_first_releases_results(tmp_path):
    expected = json.loads((FIXTURES / "first-bundled-claims.json").read_text("utf-8"))
    detector = claims.load(encoder="google-bert/bert-base-german-cased", device="cpu", exact=True)
    assert detector.coder.info.languages == ("de",)
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": "a", "text": expected["text"]}])
    (article,) = detector.detect(claims.read(path))
    assert [[c.id, c.start, c.actor, c.polarity, c.score] for c in article.claims] == [
        [*each[:-1], pytest.approx(each[-1], abs=1e-4)] for each in expected["claims"]
    ]


def test_a_run_that_it_began_is_finished_by_it(run, tmp_path, unseen_file, monkeypatch):
    opened = []

    def stop(model, *_):
        opened.append(model)
        raise EvenhandError("That is far enough.")

    monkeypatch.setattr("evenhand.claims.detector.open_detector", stop)
    (tmp_path / "out.jsonl.partial").mkdir()
    manifest = tmp_path / "out.jsonl.partial" / "manifest.json"
    manifest.write_text(json.dumps({"job": "claims detect", **read_info(FIRST_BUNDLED).manifest}))
    for flags in [], ["--force"]:
        run("claims", "detect", unseen_file, "--out", tmp_path / "out.jsonl", *flags)
    assert opened == [FIRST_BUNDLED, None]


def test_context_on_a_case_worked_on_paper():
    blend = Blend(context_weight=1, usual_score=0.25)
    assert blend.in_context([0.2]) == pytest.approx([0.2])
    # With two usual sentences, the first one's company averages 0.5 and doubles its odds of 1:4.
    assert blend.in_context([0.2, 1.0]) == pytest.approx([1 / 3, 1])
    assert Blend().in_context([0.2, 0.9]).tolist() == [0.2, 0.9]


def test_categories_stored_in_format_version_1_still_apply(tmp_path):
    detector = claims.load(
        FIXTURES / "model-v1-categories", encoder=TINY_ENCODER, embedder=TINY_ENCODER
    )
    text = "Er fordert mehr Busse. Er verlangt mehr Schulen."
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": "a", "text": text}])
    (article,) = detector.detect(claims.read(path))
    assert [claim.categories for claim in article.claims] == [["20", "22"], ["10", "11"]]
