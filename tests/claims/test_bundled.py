"""The detector that ships, with the real encoder. All people here are fictional."""

import numpy as np
import pytest

from benchmarks.detector import score_articles
from evenhand import claims
from evenhand.claims.detector_v1.config import Blend
from evenhand.claims.metrics import Evaluation
from tests.toy import write_jsonl
from training.detector_data import coded


def statements(detector, tmp_path, text):
    (article,) = detector.detect(
        claims.read(write_jsonl(tmp_path / "a.jsonl", [{"id": "a", "text": text}]))
    )
    return article.claims


def test_a_name_does_not_change_the_score(bundled):
    names = ["Angela Merkel", "Wiebke Tönnesmann", "Gülşen Karadoğan", "Sie"]
    scores = bundled.score([f"{name} fordert mehr Sprachkurse." for name in names])
    assert len(set(scores)) == 1
    assert scores[0] > bundled.threshold > bundled.score(["Am Sonntag soll es regnen."])[0]


def test_a_claim_at_the_end_of_a_very_long_sentence_is_found(bundled):
    weather = "am Montag regnete es in Talau, am Dienstag schien die Sonne, " * 60
    claim = "und die Gewerkschaft fordert einen höheren Mindestlohn und lehnt jede Kürzung ab."
    without, with_claim = bundled.score([weather, weather + claim])
    assert without < bundled.threshold < with_claim


def test_whole_statements(bundled, tmp_path):
    text = (
        "Verkehrsministerin Anna Brandl (SPD) kam am Montag nach Talau. "
        "Die Ministerin fordert ein Tempolimit auf Autobahnen. "
        "Außerdem müsse die Bahn billiger werden, sagte sie. "
        "CDU und FDP lehnen ein Tempolimit ab."
    )
    found = [claim for claim in statements(bundled, tmp_path, text) if claim.start]
    assert [(c.actor, c.actor_kind, c.organization, c.polarity, c.categories) for c in found] == [
        ("Anna Brandl", "person", "SPD", 1, None),
        ("Anna Brandl", "person", "SPD", 1, None),
        ("CDU", "organization", "CDU", -1, None),
        ("FDP", "organization", "FDP", -1, None),
    ]


def test_claims_alone_teach_categories_to_the_bundled_detector(tmp_path, caplog):
    topics = {"Verkehr": ["Busse", "Radwege", "Züge"], "Bildung": ["Lehrer", "Schulen", "Kitas"]}
    records = [
        {"id": thing, "text": f"Die SPD will mehr {thing}.", "claims": [claim]}
        for topic, things in topics.items()
        for thing in things
        for claim in [{"start": 0, "end": 18, "categories": [topic]}]
    ]
    claims.train(claims.read(write_jsonl(tmp_path / "c.jsonl", records)), out=tmp_path / "model")
    assert "bundled detector will find the claims" in caplog.text
    text = "Es regnet. Die CDU fordert neue Straßenbahnen. Die FDP lehnt neue Gymnasien ab."
    found = statements(claims.load(tmp_path / "model"), tmp_path, text)
    assert [(c.actor, c.polarity, c.categories) for c in found] == [
        ("CDU", 1, ["Verkehr"]),
        ("FDP", -1, ["Bildung"]),
    ]


def test_accuracy_on_the_validation_split_has_not_regressed(bundled, real_data):
    """The threshold was chosen on these articles, so this is no estimate of its accuracy."""
    articles = coded(real_data / "news.jsonl", "validation")[::2]
    flagged = [each >= bundled.threshold for each in score_articles(bundled, articles)]
    assert Evaluation(articles, flagged).f_score(2).value > 0.72


def test_context_on_a_case_worked_on_paper():
    blend = Blend(context_weight=1, usual_score=0.25)
    assert blend.in_context([0.2]) == pytest.approx([0.2])
    # With two usual sentences, the first one's company averages 0.5 and doubles its odds of 1:4.
    assert blend.in_context([0.2, 1.0]) == pytest.approx([1 / 3, 1])
    assert np.array_equal(Blend().in_context([0.2, 0.9]), [0.2, 0.9])


def test_clear_non_claims_never_reach_the_top_layers_and_a_claim_does(bundled, monkeypatch):
    backend, finished = bundled.coder.backend, []
    finish = backend.finish
    monkeypatch.setattr(
        backend, "finish", lambda rows, at: finished.extend(rows) or finish(rows, at)
    )
    bundled.score(
        ["Am Sonntag hat es geregnet.", "Das Spiel endete 2:1.", "Der Film läuft im Kino."]
    )
    assert not finished
    bundled.score(["Die SPD fordert ein Tempolimit."])
    assert len(finished) == 1
