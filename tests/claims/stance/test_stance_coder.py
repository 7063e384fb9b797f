"""`detect`, `label` and `train` with a codebook, in the toy world. There "verlangt" opposes."""

import json
import pickle
import shutil
from dataclasses import replace

import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.codebook import read_codebook
from evenhand.claims.coder import SplitArticle
from evenhand.claims.detector import open_detector, stance_coder
from evenhand.claims.gold import coded_articles
from evenhand.claims.masking.masker import Masker
from evenhand.claims.methods import Method
from evenhand.claims.stance import adaptation, backends, judge
from evenhand.claims.stance.model import StanceModel
from evenhand.claims.stance.passages import Passage, passages_of
from tests.toy import CODEBOOK, FIXTURES, TINY_ENCODER, read_jsonl, toy_debate, write_jsonl

pytestmark = pytest.mark.usefixtures("tiny_stance")

TEXT = "Anna Brandl verlangt mehr Busse. Murat Aksoy sah nun die Parks."


@pytest.fixture
def codebook(tmp_path):
    (tmp_path / "codebook.csv").write_text(CODEBOOK)
    return tmp_path / "codebook.csv"


def corpus_of(tmp_path, *own, **more):
    claim = {"start": 0, "end": 32, "actor": "Anna Brandl"}
    article = {"id": "a", "text": TEXT, "claims": [claim | each for each in own]} | more
    return claims.read(write_jsonl(tmp_path / "corpus.jsonl", [article]))


def test_names_are_masked_and_the_actor_is_still_found():
    text = "Anna Brandl kam. Dann lobte Jonas Weidner den Mieterbund."
    places = [((17, 57), (34, 41)), ((17, 57), (46, 56)), ((17, 57), (0, 11)), ((0, 16), None)]
    masker = Masker(Method.MASK_NAME, "de", "bundled")
    said = "Dann lobte X den Mieterbund."
    assert passages_of(text, [(0, 16), (17, 57)], places, masker) == [
        Passage(said, "X kam.", (11, 12)),
        Passage(said, "X kam.", (17, 27)),
        Passage(said, "X kam."),
        Passage("X kam."),
    ]


def test_a_stored_model_of_version_1_gives_its_verdicts(codebook):
    loaded = judge.Judge(replace(StanceModel.read(), exact=True), read_codebook(codebook))
    passages = [
        Passage("X fordert mehr Schulen.", "X sah nun die Parks.", (0, 1)),
        Passage("Er verlangt mehr Busse."),
    ]
    found = loaded.verdicts(passages, loaded.relevance(passages), least=0)
    stored = json.loads((FIXTURES / "stance-v1-verdicts.json").read_text())
    assert [list(own[0]) for own in found] == [
        [categories, side, pytest.approx(score, abs=1e-3)]
        for (categories, side, score), *_ in stored
    ]
    assert [own[0][:2] for own in found] == [(["10", "11"], 1), (["20", "22"], -1)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "Upgrade Evenhand"),
        ({"temperature": 1}, "not a known setting"),
        ({"weights_fingerprint": "0"}, "is damaged"),
    ],
)
def test_an_altered_model_is_refused(tiny_stance, tmp_path, change, cause):
    record = shutil.copytree(tiny_stance, tmp_path / "stance") / "stance.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | change))
    with pytest.raises(EvenhandError, match=cause):
        StanceModel.read(record.parent)


def test_detect_gives_each_statement_its_concept_and_stance(run, toy_model, codebook, tmp_path):
    text = f"{TEXT} Jonas Weidner fordert mehr Schulen. Petra Lindqvist fordert mehr Parks."
    given = write_jsonl(
        tmp_path / "in.jsonl", [{"id": "a", "text": text}, {"id": "b", "text": " "}]
    )
    codebook.write_text(CODEBOOK.replace("10,12,Parks\n", ""))
    flags = "--model", toy_model, "--codebook", codebook, "--out", tmp_path / "out.jsonl"
    assert run("claims", "detect", given, *flags)[0] == 0
    found, empty = read_jsonl(tmp_path / "out.jsonl")
    assert [(c["actor"], c.get("polarity"), c.get("categories")) for c in found["claims"]] == [
        ("Anna Brandl", -1, ["20", "22"]),
        ("Jonas Weidner", 1, ["10", "11"]),
        ("Petra Lindqvist", 1, None),  # a demand that the codebook lacks
    ]
    assert empty["claims"] == []
    assert found["codings"][0]["model"]["stance"]["bundled"]


def test_a_statement_need_not_be_one_that_the_detector_flags(toy_model, codebook):
    coder = stance_coder(open_detector(toy_model), read_codebook(codebook))
    article = SplitArticle("a", TEXT, [(0, 32), (33, 63)])
    (found,) = coder.predict([article], select=lambda *_: ())
    assert [(each.sentence, each.actor.name, each.polarity) for each in found.statements] == [
        (0, "Anna Brandl", -1)
    ]


def test_a_coder_can_be_sent_to_another_process(codebook):
    coder = stance_coder(open_detector(FIXTURES / "model-v1"), read_codebook(codebook))
    assert pickle.loads(pickle.dumps(coder)).info == coder.info


def test_label_corrects_a_models_polarity_and_keeps_a_persons(codebook, tmp_path, caplog):
    model = {"codings": [{"coder": "evenhand-x", "kind": "predicted"}]}
    (article,) = claims.label(corpus_of(tmp_path, {"polarity": 1}, **model), codebook=codebook)
    assert [(c.categories, c.polarity) for c in article.claims] == [(["20", "22"], -1)]

    corpus = corpus_of(tmp_path, {"polarity": 1}, {}, {"categories": ["11"], "polarity": 1})
    labelled = claims.label(corpus, codebook=codebook)
    contrary, blank, coded = next(iter(labelled)).claims
    assert (contrary.categories, contrary.polarity) == (["20", "22"], 1)
    assert "polarity_doubted_by" in contrary.variables
    assert "seems contrary" in caplog.text
    assert (blank.categories, blank.polarity, coded.categories) == (["20", "22"], -1, ["11"])
    # Guesses never pass for a person's coding.
    truth = [(c.categories, c.polarity) for c in coded_articles(labelled)[0].claims]
    assert truth == [(None, 1), (None, None), (["11"], 1)]


def test_labelling_again_neither_multiplies_claims_nor_repeats_work(
    codebook, tmp_path, monkeypatch
):
    coding = {"coder": "evenhand-x", "kind": "predicted", "model": {"stance": {}}}
    split = [{"categories": [code], "polarity": 1, "id": code} for code in ("7", "8")]
    once = claims.label(corpus_of(tmp_path, *split, codings=[coding]), codebook=codebook)
    assert [(c.id, c.categories) for c in next(iter(once)).claims] == [("7", ["20", "22"])]

    computed, load = [], backends.Network.load

    def watched(*arguments):
        backend = load(*arguments)
        return replace(backend, run=lambda given: computed.extend(given) or backend.run(given))

    monkeypatch.setattr(backends.Network, "load", watched)
    assert list(claims.label(once, codebook=codebook)) == list(once)
    assert not computed
    codebook.write_text(CODEBOOK.replace("Parks", "viele Parks"))
    claims.label(once, codebook=codebook)
    assert 1 <= len(computed) <= 2  # the new wording's embedding, and perhaps its verdict


def test_label_works_where_the_cache_cannot_be_written(codebook, tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("EVENHAND_CACHE", str(tmp_path / "file" / "cache"))
    (article,) = claims.label(corpus_of(tmp_path, {}), codebook=codebook)
    assert article.claims[0].categories == ["20", "22"]
    assert caplog.text.count("stances.sqlite can't be used") == 1


def reversed_debate(number):
    article = toy_debate(number)
    return article | {"claims": [c | {"polarity": -c["polarity"]} for c in article["claims"]]}


def test_train_adapts_it_to_a_coder_who_sees_things_otherwise(
    codebook, tmp_path, quick, monkeypatch
):
    monkeypatch.setattr(adaptation, "LEARNING_RATE", 0.002)
    corpus = claims.read(write_jsonl(tmp_path / "coded.jsonl", map(reversed_debate, range(120))))
    options = quick | {"epochs": 1, "embedder": TINY_ENCODER, "out": tmp_path / "model"}
    claims.train(corpus, codebook=codebook, **options)
    detector = claims.load(tmp_path / "model", device="cpu")
    unseen = reversed_debate(500)
    blank = [each | {"categories": None, "polarity": None} for each in unseen["claims"]]
    given = claims.read(write_jsonl(tmp_path / "unseen.jsonl", [unseen | {"claims": blank}]))
    (article,) = claims.label(given, codebook=codebook, detector=detector)
    expected = [(each["categories"], each["polarity"]) for each in unseen["claims"]]
    assert [(each.categories, each.polarity) for each in article.claims] == expected
    assert StanceModel.read(tmp_path / "model" / "stance").config.adapted


@pytest.mark.parametrize(
    ("articles", "learning_rate", "why"), [(40, 0.5, "stays as it was"), (5, 0.02, "It needs 60")]
)
def test_it_stays_if_adapting_does_no_good(
    codebook, tmp_path, monkeypatch, articles, learning_rate, why
):
    monkeypatch.setattr(adaptation, "LEARNING_RATE", learning_rate)
    corpus = claims.read(write_jsonl(tmp_path / "coded.jsonl", map(toy_debate, range(articles))))
    coder = stance_coder(open_detector(FIXTURES / "model-v1"), read_codebook(codebook))
    result = adaptation.adapt(coder, coded_articles(corpus), 0, tmp_path)
    assert (result.model, result.replaced) == (coder.model, False)
    assert why in result.message
