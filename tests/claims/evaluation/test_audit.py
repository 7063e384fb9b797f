import numpy as np
import pytest

from evenhand import EvenhandError
from evenhand.audit import rate
from evenhand.claims.evaluation.name_swap import swap_test
from evenhand.claims.gold import Band, assign_folds, coded_articles
from evenhand.claims.languages import RULES
from evenhand.claims.metrics import Evaluation, best_threshold
from evenhand.claims.schema import Article

TEXT = "Aa bb. Cc dd. Ee ff. Gg hh. Ii jj."  # five sentences of three tokens, seven apart
CLAIMS = [
    {"start": 0, "end": 13, "actor": "often", "actor_span": [0, 2]},  # sentences 1 and 2
    {"start": 14, "end": 16, "actor": "once", "actor_span": [14, 16]},  # part of sentence 3
    {"start": 7, "end": 13, "actor": "once", "actor_span": [0, 2]},  # sentence 2, not local
]


def article(**fields):
    sentences = [(start, start + 6) for start in range(0, 35, 7)]
    return Article(**{"id": "a", "text": TEXT, "sentences": sentences, "claims": CLAIMS} | fields)


def test_a_case_worked_on_paper():
    evaluation = Evaluation(coded_articles([article()]), [np.array([0, 1, 0, 1, 1], dtype=bool)])
    figures = {name: ratio.value for name, ratio in evaluation.headline().items()}
    # 1 of 3 flagged is right; 2 of 3 claims are found; 7 coded and 9 flagged tokens share 3.
    expected = {"precision": 1 / 3, "recall": 2 / 3, "f1": 4 / 9, "f2": 5 / 9, "token_f1": 6 / 16}
    assert figures == pytest.approx(expected)
    counts = {"often": 4, "once": 1}
    assert evaluation.recall_in(counts, Band.HIGH).value == 1
    low = evaluation.recall_in(counts, Band.LOW)
    assert (low.value, low.items) == (0, 1)


def test_bands():
    assert [Band.of(n) for n in range(6)] == ["unseen", "low", "mid", "mid", "high", "high"]


def test_flagging_nothing_scores_zero():
    evaluation = Evaluation(coded_articles([article()]), [np.zeros(5, dtype=bool)])
    assert rate(evaluation.precision) is None
    assert evaluation.f_score(2).value == 0


def test_a_partial_coding_counts_for_recall_alone():
    partial = article(id="b", codings=[{"coder": "x", "complete": False}])
    evaluation = Evaluation(coded_articles([article(), partial]), [np.ones(5, dtype=bool)] * 2)
    assert (evaluation.precision.items, evaluation.recall().items) == (5, 6)


def test_the_interval_of_f2_covers_about_95_percent():
    generator = np.random.default_rng(0)
    articles = coded_articles(article(id=str(n), claims=CLAIMS[1:]) for n in range(50))
    precision, recall = 1.6 / (1.6 + 0.6), 0.8
    truth, covered = 5 * precision * recall / (4 * precision + recall), []
    for _ in range(400):
        skill = generator.beta(3.2, 0.8, (50, 1))  # differs between articles; 0.8 on average
        flagged = generator.random((50, 5)) < np.where(articles[0].is_claim, skill, 1 - skill)
        estimate = rate(Evaluation(articles, flagged).f_score(2))
        covered.append(estimate.low <= truth <= estimate.high)
    assert 0.92 <= np.mean(covered) <= 0.98


def test_the_threshold_with_the_best_f2():
    articles, scores = coded_articles([article()]), [np.array([0.9, 0.8, 0.3, 0.5, 0.1])]
    assert best_threshold(articles, scores) == pytest.approx(0.2)
    assert best_threshold(articles, scores, 0.9) == pytest.approx(0.2)  # its best F1 is there too
    scores = [np.array([0.9, 0.8, 0.1, 0.5, 0.3])]
    assert best_threshold(articles, scores) == pytest.approx(0.05)
    assert best_threshold(articles, scores, min_precision=0.9) == pytest.approx(0.65)


def test_a_group_stays_in_one_fold():
    articles = coded_articles(article(id=str(n), group=str(n % 7)) for n in range(40))
    folds = assign_folds(articles, 3, seed=5)
    assert set(folds) == {0, 1, 2}
    assert len({(each.group, fold) for each, fold in zip(articles, folds, strict=True)}) == 7


def test_predictions_pass_for_truth_only_by_name():
    predicted = article(codings=[{"coder": "model", "kind": "predicted"}])
    with pytest.raises(EvenhandError, match=r"'a' holds only a model's predictions.*--coder model"):
        coded_articles([predicted])
    assert len(coded_articles([predicted], "model")[0].claims) == 3
    with pytest.raises(EvenhandError, match=r"no coder 'typo'. Choose from: model"):
        coded_articles([predicted], "typo")


def test_uncoded_articles_are_not_non_claims(caplog):
    assert [each.id for each in coded_articles([article(), article(id="b", claims=None)])] == ["a"]
    assert "not coded: b" in caplog.text


def test_the_swap_test_catches_a_detector_that_likes_one_name():
    text = "Brandls Plan gilt. Anna Brandl will das. Die Chefin will das."
    about = {"actor": "Anna Brandl", "actor_kind": "person"}
    spans = [(0, 18, [0, 7]), (19, 40, [19, 30]), (41, 61, [45, 51])]
    claims = [about | {"start": a, "end": b, "actor_span": name} for a, b, name in spans]
    asked = []

    def decide(swapped):
        asked.extend(" ".join(each.sentences) for each in swapped)
        return ["Chidi" not in each.text for each in swapped]

    articles = coded_articles([Article(id="a", text=text, claims=claims)])
    result = swap_test(articles, "person", RULES["de"].swap_people, decide)
    assert "Merkels Plan gilt. Angela Merkel will das. Die Chefin will das." in asked
    assert (result.sentences, result.changed.value) == (2, 0.5)
    assert (result.recall["frequent"].value, result.recall["non-German"].value) == (1, 0.75)
    assert [(f.text, f.changed_by) for f in result.flips] == [
        ("Anna Brandl will das.", ["Chidi Okwuosa"])
    ]
