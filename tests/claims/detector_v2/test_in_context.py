"""The bundled kind of detector, trained afresh on the toy world."""

import json
import random
import shutil

import pytest
import torch
from scipy.special import logit

from evenhand import EvenhandError, claims
from evenhand.claims.classifier import trainer
from evenhand.claims.classifier.model import Encoder
from evenhand.claims.coder import SplitArticle
from evenhand.claims.detector_v2 import config, predict
from evenhand.claims.detector_v2.model import packed
from evenhand.claims.detector_v2.trainer import Fitting
from tests.toy import FIXTURES, TINY_ENCODER, toy_article, toy_debate, write_jsonl

STORED = FIXTURES / "model-v2"


def plain(number):
    article = toy_debate(number)
    return article | {"claims": [each | {"categories": None} for each in article["claims"]]}


def said(article, predicted):
    own = (each for each in article.claims if (each.score is not None) == predicted)
    return [(each.start, each.actor, each.polarity) for each in own]


def scores(detector, *articles):
    given = map(SplitArticle.of_sentences, articles)
    return [each.scores for each in detector.coder.predict(given)]


@pytest.fixture(scope="module")
def coded(tmp_path_factory):
    return claims.read(write_jsonl(tmp_path_factory.mktemp("a") / "a.jsonl", map(plain, range(60))))


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    path = tmp_path_factory.mktemp("b") / "b.jsonl"
    return claims.read(write_jsonl(path, map(plain, range(100, 110))))


@pytest.fixture(scope="module")
def detector():
    return claims.load(STORED, encoder=TINY_ENCODER, device="cpu")


@pytest.fixture
def tiny_bundled(monkeypatch):
    monkeypatch.setattr(config, "BUNDLED", STORED)


def test_it_learns_scores_actors_and_polarity_together(coded, unseen, quick):
    trained = claims.train(coded, afresh=True, **quick | {"epochs": 14, "learning_rate": 0.003})
    for article in trained.detect(unseen):
        assert said(article, predicted=True) == said(article, predicted=False)


def test_a_version_2_model_gives_the_scores_that_it_gave_then():
    expected = json.loads((FIXTURES / "model-v2-scores.json").read_text())
    stored = claims.load(STORED, encoder=TINY_ENCODER, device="cpu", exact=True)
    assert scores(stored, list(expected)) == [pytest.approx(list(expected.values()), rel=1e-3)]


def test_a_saved_copy_with_a_model_for_german_gives_each_language_its_own(toy_model, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "copy")
    record = shutil.copytree(FIXTURES / "model-v1", folder / "de") / "model.json"
    fields = json.loads(record.read_text(encoding="utf-8"))
    fields["recipe"]["encoder"] = str(TINY_ENCODER)
    record.write_text(json.dumps(fields))
    both, german, others = (
        claims.load(each, encoder=TINY_ENCODER, exact=True)
        for each in (folder, folder / "de", STORED)
    )
    de, en = "Er fordert mehr Busse.", "He said that the city and the state are to blame."
    assert both.score([de]) == german.score([de])
    moved = logit(others.score([en])) + logit(german.threshold) - logit(others.threshold)
    assert logit(both.score([en])) == pytest.approx(moved, abs=1e-4)
    claims.load(toy_model).save(folder, force=True)
    assert not (folder / "de").exists()


def test_a_score_depends_on_its_neighbours_and_on_nothing_else(detector):
    sentences = ["Er sah Parks.", "Er sah Busse.", "Nun kennt er Schulen.", "Er sah nun die Parks."]
    far, near = (
        ["Er fordert mehr Busse.", *sentences[1:]],
        [*sentences[:2], "Er fordert.", sentences[3]],
    )
    usual, with_far, with_near = (each[-1] for each in scores(detector, sentences, far, near))
    assert with_far == pytest.approx(usual, rel=1e-4, abs=0)
    assert with_near != pytest.approx(usual, rel=1e-4, abs=0)
    assert scores(detector, sentences)[0][-1] == usual  # to the last bit, without the others


def test_a_very_long_article_is_read_in_parts_with_the_same_result(detector, monkeypatch, tmp_path):
    text = " ".join(toy_debate(number)["text"] for number in range(20))
    corpus = claims.read(write_jsonl(tmp_path / "a.jsonl", [{"id": "a", "text": text}]))
    (whole,) = detector.detect(corpus)
    monkeypatch.setattr(predict, "_MOST_KEPT", 10)
    monkeypatch.setattr(predict, "_PIECES_AT_ONCE", 7)
    (in_parts,) = detector.detect(corpus)
    assert len(whole.claims) >= 60
    assert said(in_parts, True) == said(whole, True)
    assert [c.score for c in in_parts.claims] == pytest.approx([c.score for c in whole.claims])


def test_training_goes_on_from_the_bundled_detector_and_resumes(
    tiny_bundled, unseen, tmp_path, monkeypatch
):
    """This coder counts "sah" as a claim too."""

    def recoded(number):
        article = toy_article(number)
        start = article["text"].find(" sah ")
        more = [{"start": start, "end": start + 4}] * (article["text"].count(" sah ") == 1)
        return article | {"claims": article["claims"] + more}

    records = [recoded(n) for n in range(60) if toy_article(n)["text"].count(" sah ") < 2]
    corpus = claims.read(write_jsonl(tmp_path / "a.jsonl", records))

    def train(name):
        return claims.train(
            corpus, encoder=TINY_ENCODER, epochs=5, learning_rate=0.003, out=tmp_path / name
        )

    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    unbroken, steps, loss = train("unbroken"), iter(range(7)), Fitting._loss
    assert unbroken.score(["Er sah gestern Parks."])[0] > unbroken.threshold
    assert unbroken.coder.config.builds_on == config.bundled_config().coder
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(Fitting, "_loss", lambda *given: [next(steps), loss(*given)][1])
        train("resumed")
    assert train("resumed").coder.info.name == unbroken.coder.info.name


def test_claims_alone_leave_the_scores_as_they_were(tiny_bundled, detector, tmp_path, caplog):
    text = "Anna Brandl fordert mehr Busse."
    claim = {"start": 0, "end": len(text), "actor": "Anna Brandl", "polarity": -1}
    records = ({"id": n, "text": text + " " * n, "claims": [claim]} for n in range(60))
    corpus = claims.read(write_jsonl(tmp_path / "a.jsonl", records))
    trained = claims.train(corpus, encoder=TINY_ENCODER, learning_rate=0.02, epochs=6)
    assert "bundled detector will find the claims" in caplog.text
    assert trained.score([text]) == detector.score([text])
    assert [
        each.statements[0].polarity
        for model in (detector, trained)
        for each in model.coder.predict([SplitArticle.of_sentence(text)])
    ] == [1, -1]
    assert not trained.coder.config.polarity_rules


def test_afresh_is_refused_with_a_method_of_the_papers_classifier(coded):
    with pytest.raises(EvenhandError, match="--afresh is for the methods that mask"):
        claims.train(coded, afresh=True, method="adversarial")


@torch.no_grad()
def test_packed_sentences_get_the_states_that_they_get_alone():
    encoder, generator = Encoder(str(TINY_ENCODER)).eval(), random.Random(0)
    windows = [generator.choices(range(5, 20), k=length) for length in (3, 17, 8, 8, 25, 1, 12)]
    states, mask, places = packed([encoder.begin([each])[0][0] for each in windows], 20)
    assert len(states) == 4  # 25; 17 and 3; 12 and 8; 8 and 1
    top = encoder.advance(states, mask, 0, encoder.num_layers)
    for window, place in zip(windows, places, strict=True):
        alone = encoder.model(torch.tensor([window])).last_hidden_state[0]
        torch.testing.assert_close(top[place], alone, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("Der Mieter[verein,] sagt", "Mieterverein"),
        ("[„Grüne]n“ sagen", "Grünen"),
        ("the [U.S.] said", "U.S."),
        ("sagte die [SPD.]", "SPD"),
        ("selon l'[Élysée]", "Élysée"),
        ("ja[,] nein", ""),
    ],
)
def test_a_mention_is_whole_words(marked, words):
    text = marked.replace("[", "").replace("]", "")
    assert (
        text[slice(*predict._whole_words(text, marked.index("["), marked.index("]") - 1))] == words
    )
