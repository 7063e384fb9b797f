"""Any coder works with detect, audit, label and a batch run. All people here are fictional."""

import subprocess
import sys
from dataclasses import replace

import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.actors.resolver import Mention
from evenhand.claims.batch.detect import DetectJob, run
from evenhand.claims.coder import CoderInfo, Prediction, SplitArticle, Statement, Verdict, predict
from evenhand.claims.formats.destination import Destination
from evenhand.claims.sentences import split_sentences
from tests.toy import read_jsonl, toy_article, write_jsonl

TEXT = "Anna Brandl (SPD) kam nach Talau. Brandl fordert Busse statt Parkplätze."
CODED = {"start": 34, "end": 72, "actor": "Anna Brandl", "actor_span": [34, 40]}


class Keywords:
    """It has no threshold, scores or training data, and fails on some articles."""

    categories = {"bus": "bus", "car": "car"}  # noqa: RUF012
    info = CoderInfo("evenhand-keywords", {"cue": "fordert"}, {}, categories=categories)

    def predict(self, articles, select=None):
        for article in articles:
            if "Störung" in article.text:
                yield Prediction(error="No answer.")
                continue
            yield Prediction(
                [
                    Statement(n, Mention((start, start + 6), "person"), polarity, [concept])
                    for n, (start, _) in enumerate(article.sentences)
                    if "fordert" in article.sentence(n)
                    for concept, polarity in (("bus", 1), ("car", -1))
                ]
            )

    def classify(self, claims):
        return [[Verdict(["bus"])] for _ in claims]


def corpus_of(tmp_path, **texts):
    records = [{"id": key, "text": text, "claims": [CODED]} for key, text in texts.items()]
    return claims.read(write_jsonl(tmp_path / "coded.jsonl", records))


def test_mentions_become_actors_and_a_failed_article_stays_uncoded(tmp_path, caplog):
    records = [{"id": "a", "text": TEXT}, {"id": "b", "text": "Störung."}]
    corpus = claims.read(write_jsonl(tmp_path / "in.jsonl", records))
    out = tmp_path / "out.jsonl"
    assert run(DetectJob(Keywords()), corpus, Destination(out), False, None) == 1
    coded, failed = read_jsonl(out)
    assert [
        (c["actor"], c["organization"], c["categories"], c["polarity"]) for c in coded["claims"]
    ] == [
        ("Anna Brandl", "SPD", ["bus"], 1),
        ("Anna Brandl", "SPD", ["car"], -1),
    ]
    assert len({claim["id"] for claim in coded["claims"]}) == 2
    assert (coded["codings"][0]["kind"], coded["codings"][0]["model"]["cue"]) == (
        "predicted",
        "fordert",
    )
    assert failed.keys().isdisjoint({"claims", "codings"})
    assert "Article 'b' was not coded: No answer." in caplog.text


def test_an_audit_needs_no_scores_and_leaves_failures_out(tmp_path):
    detector = claims.Detector(Keywords())
    corpus = corpus_of(tmp_path, a=TEXT, b=TEXT.replace("fordert", "besucht"), c=f"{TEXT} Störung.")
    report = claims.audit(detector, corpus)
    figures = report.to_dict()
    assert (figures["articles"], figures["overall"]["recall"]["value"]) == (2, 0.5)
    assert figures["bands"]["mid"]["claims"] == 2  # by her three claims in the corpus
    assert [(each["article"], each["score"]) for each in figures["missed"]] == [("b", None)]
    assert "left out: c." in figures["caveats"][-1]
    assert "At 0.5" not in str(report)
    with pytest.raises(EvenhandError, match="could code no article"):
        claims.audit(detector, corpus_of(tmp_path, c=f"{TEXT} Störung."))
    with pytest.raises(EvenhandError, match="gives no scores"):
        detector.score([TEXT])


def test_label_asks_the_coder_for_categories(tmp_path):
    corpus, coder = corpus_of(tmp_path, a=TEXT), Keywords()
    (article,) = claims.label(corpus, detector=claims.Detector(coder))
    assert article.claims[0].categories == ["bus"]
    coder.info = replace(coder.info, categories={})
    with pytest.raises(EvenhandError, match="no categories"):
        claims.label(corpus, detector=claims.Detector(coder))


def test_a_detector_gives_statements_for_whichever_sentences_are_selected(toy_model):
    coder, text = claims.load(toy_model, device="cpu").coder, toy_article(200)["text"]
    articles = [SplitArticle("a", text, split_sentences(text))]
    ((_, usual),) = predict(coder, articles)
    ((_, every),) = predict(coder, articles, lambda article, scores: range(len(scores)))
    assert len({each.sentence for each in usual.statements}) == 2
    assert {each.sentence: each.score for each in every.statements} == dict(enumerate(usual.scores))


def test_the_interface_and_the_loader_do_not_load_torch():
    script = """import sys
from evenhand.claims import detector
print(detector.read_info(detector.BUNDLED).languages, "torch" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "('de', 'en', 'fr') False\n"
