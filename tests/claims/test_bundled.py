"""The detector that ships, with the real encoder. All people here are fictional."""

import numpy as np

from evenhand import claims
from evenhand.claims.corpus import spool
from evenhand.claims.detector import training_options
from evenhand.claims.evaluation.audit import predict_all
from evenhand.claims.gold import coded_articles
from evenhand.claims.metrics import Evaluation
from tests.toy import write_jsonl
from training.detector_data import coded, labelled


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


def test_accuracy_on_political_news_has_not_regressed(bundled, real_data):
    german = coded(real_data / "news.jsonl", "validation")[::3]
    english = coded_articles(spool(labelled(real_data, "wikinews-en", "test")))[::3]
    for articles in german, english:
        found = predict_all(bundled.coder, articles)
        flagged = [np.array(each.scores) >= bundled.threshold for each in found]
        assert Evaluation(articles, flagged).f_score(2).value > 0.7


def test_a_saved_copy_is_the_same_detector_until_another_replaces_it(bundled, toy_model, tmp_path):
    texts = ["Die SPD fordert ein Tempolimit.", "The union demands a ban on night flights."]
    bundled.save(tmp_path / "copy")
    copy = claims.load(tmp_path / "copy", device="cpu")
    assert (repr(copy), copy.score(texts)) == (repr(bundled), bundled.score(texts))
    assert training_options(tmp_path / "copy") == {}  # it would be trained further, and not anew
    claims.load(toy_model).save(tmp_path / "copy", force=True)
    assert repr(claims.load(tmp_path / "copy")) == repr(claims.load(toy_model))


def test_a_folder_in_three_languages_needs_no_flag_and_a_fourth_gets_a_warning(run, tmp_path):
    texts = {
        "de": "Am Montag hat es in Talau den ganzen Tag geregnet. Die Abgeordnete Anna Brandl "
        "fordert ein Verbot von Nachtflügen. Die Handelskammer lehnt ein solches Verbot ab.",
        "en": "It rained all day in Talau on Monday. Senator Anna Brandl called for a ban on "
        "night flights. The Chamber of Commerce rejected such a ban.",
        "fr": "Il a plu toute la journée de lundi à Talau. La députée Anna Brandl demande "
        "l'interdiction des vols de nuit. La Chambre de commerce s'oppose à cette interdiction.",
        "es": "El lunes llovió durante todo el día en la ciudad de Talau, y el martes volvió a "
        "salir el sol sobre las montañas que rodean el valle.",
    }
    (tmp_path / "in").mkdir()
    for name, text in texts.items():
        (tmp_path / "in" / f"{name}.txt").write_text(text, encoding="utf-8")
    status, _, err = run("claims", "detect", tmp_path / "in", "--out", tmp_path / "out.jsonl")
    assert status == 0
    assert "seem to be in Spanish: es" in err
    assert [
        [(each.actor, each.polarity) for each in article.claims]
        for article in claims.read(tmp_path / "out.jsonl")
    ] == [
        [("Anna Brandl", 1), ("Handelskammer", -1)],
        [("Anna Brandl", 1), ("Chamber of Commerce", -1)],
        [],
        [("Anna Brandl", 1), ("Chambre de commerce", -1)],
    ]
