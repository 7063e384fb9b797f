import json
from collections import Counter

import numpy as np
import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.classifier.trainer import Trainer
from evenhand.claims.evaluation.compare_report import Experiment, HeldOutScores, comparison_report
from evenhand.claims.gold import coded_articles
from evenhand.claims.methods import Method
from evenhand.claims.schema import Article
from tests.toy import read_jsonl, toy_article


def test_both_experiments_resume_and_never_test_on_training_articles(
    toy_file, unseen_file, quick, tmp_path, monkeypatch
):
    trained, train, score = [], Trainer.train, Trainer.score
    interrupt_at = [2]

    def spy_train(self, articles, *rest):
        if len(trained) in interrupt_at:
            interrupt_at.clear()
            raise KeyboardInterrupt
        threshold = train(self, articles, *rest)
        trained.append({article.id for article in articles})

        def spy_score(tested):
            assert not trained[-1] & {article.id for article in tested}
            return score(self, tested)

        self.score = spy_score
        return threshold

    def compare():
        corpus, test = claims.read(toy_file), claims.read(unseen_file)
        return claims.compare(
            corpus, methods=["mask-name"], folds=2, test=test, out=tmp_path / "out", **quick
        )

    monkeypatch.setattr(Trainer, "train", spy_train)
    with pytest.raises(KeyboardInterrupt):
        compare()
    report = compare()
    assert [len(ids) for ids in trained] == [21, 21, 42] * 2
    assert all(f"Table {number}." in str(report) for number in range(1, 6))
    assert (tmp_path / "out" / "report.html").read_text(encoding="utf-8").count("<svg") == 2
    figures = json.loads((tmp_path / "out" / "report.json").read_text(encoding="utf-8"))
    counts = Counter(c["actor"] for each in read_jsonl(toy_file) for c in each["claims"])
    assert figures["actors"]["low"]["actors"] == list(counts.values()).count(1)
    unseen = [
        c for each in read_jsonl(unseen_file) for c in each["claims"] if c["actor"] not in counts
    ]
    assert figures["cross_domain"]["tuned"]["standard"]["bands"]["unseen"]["claims"] == len(unseen)


def test_a_planted_bias_and_its_cure_are_found():
    articles = coded_articles(Article(**toy_article(number)) for number in range(120))
    counts = Counter(claim.actor for article in articles for claim in article.claims)
    fair, biased = {}, {}
    for article in articles:
        scores = article.is_claim * 0.9
        fair[article.id] = HeldOutScores(scores, 0.7)
        biased[article.id] = HeldOutScores(np.copy(scores), 0.7)
        for claim, indices in zip(article.claims, article.sentences_of_claims, strict=True):
            if counts[claim.actor] == 1:
                biased[article.id].scores[indices] = 0.6
    experiment = Experiment(articles, {Method.STANDARD: biased, Method.MASK_NAME: fair})
    report = comparison_report(
        TrainingConfig.with_defaults("de", method="standard"), 5, experiment, None
    )
    tuned, at_half = report.to_dict()["in_domain"].values()
    assert tuned["standard"]["frequency_gap"]["value"] == 1
    assert at_half["standard"]["frequency_gap"]["value"] == 0
    cure = tuned["mask-name"]["against_standard"]
    assert (cure["gap"]["difference"]["value"], cure["rare"]["difference"]["value"]) == (-1, 1)
    assert cure["recall"]["p"] < 0.001
    assert cure["precision"]["p"] == 1


def test_fewer_articles_than_folds(unseen_file):
    with pytest.raises(
        EvenhandError, match=r"unseen\.jsonl has 12 coded articles, fewer than the 13"
    ):
        claims.compare(claims.read(unseen_file), folds=13)
