import pytest

from evenhand import claims
from evenhand.claims import coder
from evenhand.claims.masking.masker import Masker
from evenhand.claims.methods import Method
from evenhand.claims.schema import Article
from evenhand.claims.tokenizer import Tokenizer, Vocabulary
from tests.toy import TINY_ENCODER, toy_article, write_jsonl


@pytest.fixture(scope="module")
def detector(toy_model):
    return claims.load(toy_model, device="cpu")


def test_detect_adds_its_coding_and_keeps_the_rest(detector, tmp_path):
    record = toy_article(200) | {"mine": [1]}
    (article,) = detector.detect(claims.read(write_jsonl(tmp_path / "a.jsonl", [record])))
    found = article.to_dict()
    assert (found["text"], found["mine"]) == (record["text"], [1])
    assert found["claims"][:2] == record["claims"]
    reference, predicted = found["codings"]
    assert (reference["kind"], predicted["kind"]) == ("reference", "predicted")
    assert [(c["start"], c["end"], c["coder"]) for c in found["claims"][2:]] == [
        (c["start"], c["end"], predicted["coder"]) for c in record["claims"]
    ]
    assert all([c["start"], c["end"]] in found["sentences"] for c in found["claims"][2:])


def test_detecting_again_changes_nothing_not_even_the_ids(detector, unseen_file):
    once = detector.detect(claims.read(unseen_file))
    assert [a.to_dict() for a in detector.detect(once)] == [a.to_dict() for a in once]
    ids = [claim.id for article in once for claim in article.claims if claim.coder]
    assert len(set(ids)) == len(ids) == 24


def test_given_sentences_are_used_and_an_empty_text_is_kept(detector, tmp_path):
    text = "Er fordert mehr. Busse. Er sah gestern Parks."
    records = [{"id": "a", "text": text, "sentences": [[0, 23]]}, {"id": "b", "text": ""}]
    first, second = detector.detect(claims.read(write_jsonl(tmp_path / "a.jsonl", records)))
    assert first.sentences == [(0, 23)]
    assert (second.sentences, second.claims) == ([], [])


def test_every_token_of_a_long_sentence_is_in_some_window():
    tokenizer = Tokenizer(
        Vocabulary.of(str(TINY_ENCODER)), Masker(Method.STANDARD, "de", "bundled")
    )
    ((short,),) = tokenizer.windows(["fordert"])
    for position in (0, 333, 999):
        words = ["sah"] * position + ["fordert"] + ["sah"] * (999 - position)
        (windows,) = tokenizer.windows([" ".join(words)])
        assert any(short[1] in window for window in windows)


def test_it_streams(detector, monkeypatch):
    monkeypatch.setattr(coder, "CHARACTERS_AT_ONCE", 400)
    passes = []

    def articles():
        passes.append(0)
        for number in range(100):
            passes[-1] += 1
            yield Article(**toy_article(number))

    next(coder.code_corpus(detector.coder, claims.Corpus(articles, 100)))
    assert passes[-1] <= 10  # a few chunks of two articles


def test_another_language_gets_a_warning(detector, tmp_path, caplog):
    text = "He said that the tax must be cut before the summer, or else "
    text += "the people who live in the north would suffer."
    records = [toy_article(1), {"id": "english", "text": text}]
    detector.detect(claims.read(write_jsonl(tmp_path / "a.jsonl", records)))
    assert "is German, but these articles seem to be in English: english." in caplog.text


def test_an_audit_lists_what_was_missed_and_notices_training_data(detector, toy_file, tmp_path):
    text = "Anna Brandl sah gestern Busse."
    claim = {"start": 0, "end": len(text), "actor": "Nobody", "actor_span": [0, 11]}
    extra = write_jsonl(tmp_path / "a.jsonl", [{"id": "x", "text": text, "claims": [claim]}])
    figures = claims.audit(detector, claims.read(toy_file, extra)).to_dict()
    assert [(m["article"], m["text"], m["band"]) for m in figures["missed"]] == [
        ("x", text, "unseen")
    ]
    assert figures["bands"]["unseen"]["recall"]["value"] == 0
    assert figures["bands"]["high"]["recall"]["value"] == 1
    assert figures["overall"]["recall"]["value"] == 84 / 85
    assert "42 of these 43 articles" in figures["caveats"][0]


def test_an_audit_of_claims_alone_gives_recall_alone(detector, tmp_path):
    record = {"id": "x", "text": "Er fordert mehr Busse.", "claims": [{"start": 0, "end": 22}]}
    report = claims.audit(detector, claims.read(write_jsonl(tmp_path / "a.jsonl", [record])))
    assert [name for name, value in report.to_dict()["overall"].items() if value] == ["recall"]
