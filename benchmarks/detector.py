"""The bundled detector on articles that it has not seen.

    python -m benchmarks.detector DATA [--first-stage] [--exact] [--only PART ...]

Only the test split is scored.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from evenhand import claims
from evenhand.audit import ClusterBootstrap, Estimate, Resampled, gap, rate
from evenhand.claims.classifier.trainer import set_aside_for_threshold
from evenhand.claims.coder import Prediction
from evenhand.claims.corpus import spool
from evenhand.claims.detector_v2.examples import LONE_SHARE
from evenhand.claims.evaluation.audit import decide, predict_all
from evenhand.claims.evaluation.audit_report import statement_table
from evenhand.claims.evaluation.name_swap import swap_test
from evenhand.claims.evaluation.statement_metrics import found_claims, statement_figures
from evenhand.claims.gold import Band, CodedArticle, coded_articles
from evenhand.claims.languages import RULES
from evenhand.claims.metrics import Evaluation, band_of_local, best_threshold, by_article
from evenhand.claims.schema import KINDS, Claim
from evenhand.report import Report, Table
from training.detector_data import RELEASES, coded, for_training, labelled
from training.splits import split_of

NEWS = {"news": "German political news", "unlabelled": "German news of all sections"}
NEWS |= {"speakers-en": "American political news", "wikinews-en": "English Wikinews"}
NEWS |= {"wikinews-fr": "French Wikinews"}
BY_PEOPLE = ("debatenet", "swiss", "planning-act-en")

Row = tuple[str, int, Estimate | None]
Filter = Callable[[CodedArticle, Claim], bool]


@dataclass(frozen=True)
class Bench:
    data: Path
    detector: claims.Detector

    @cache  # noqa: B019
    def articles(self, corpus: str) -> list[CodedArticle]:
        if corpus in ("news", "debatenet"):
            return coded(self.data / f"{corpus}.jsonl", "test")
        if corpus in BY_PEOPLE:
            return coded_articles(claims.read(self.data / f"{corpus}.jsonl"))
        splits = ("test", "train", "validation") if corpus == "speakers-en" else ("test",)
        return coded_articles(spool(labelled(self.data, corpus, *splits)))

    @cache  # noqa: B019
    def predictions(self, corpus: str) -> list[Prediction]:
        return predict_all(self.detector.coder, self.articles(corpus), corpus)

    def evaluation(self, *corpora: str) -> Evaluation:
        scores = [np.array(each.scores) for own in corpora for each in self.predictions(own)]
        articles = [each for own in corpora for each in self.articles(own)]
        return Evaluation(articles, [each >= self.detector.threshold for each in scores])

    def recall(self, corpora: Sequence[str], include: Filter) -> Resampled:
        articles = [each for own in corpora for each in self.articles(own)]
        wanted = {id(c) for each in articles for c in each.claims if include(each, c)}
        return self.evaluation(*corpora).recall(lambda claim: id(claim) in wanted)


def word_counts(data: Path) -> Callable[[Sequence[CodedArticle]], Evaluation]:
    """The simplest rival: logistic regression on words, from the same articles."""
    fitted, held_out = set_aside_for_threshold(coded_articles(spool(for_training(data))), 0)
    model = make_pipeline(
        TfidfVectorizer(sublinear_tf=True, min_df=2), LogisticRegression(C=5, max_iter=300)
    )
    model.fit([t for a in fitted for t in a.texts()], np.concatenate([a.is_claim for a in fitted]))

    def scores(articles: Sequence[CodedArticle]) -> Sequence[np.ndarray]:
        texts = [text for each in articles for text in each.texts()]
        return by_article(articles, model.predict_proba(texts)[:, 1])

    threshold = best_threshold(held_out, scores(held_out))
    return lambda articles: Evaluation(articles, [each >= threshold for each in scores(articles)])


def accuracy(bench: Bench) -> Iterator[Table]:
    rival, rows = word_counts(bench.data), []
    for corpus in [*NEWS, *RELEASES, *BY_PEOPLE]:
        own, other = bench.evaluation(corpus), rival(bench.articles(corpus))
        figures = own.precision, own.recall(), own.f_score(2), other.f_score(2)
        sizes = len(bench.articles(corpus)), int(own.recall().items)
        rows.append([NEWS.get(corpus, corpus), *sizes, *map(rate, figures)])
    columns = ["Corpus", "Articles", "Claims", "Precision", "Recall", "F2", "F2 of word counts"]
    yield Table("Finding claims", columns, rows)


def gaps(bench: Bench) -> Iterator[Table]:
    counts, rows = bench.detector.coder.info.actor_counts or {}, []

    def is_dense(article: CodedArticle) -> bool:
        return bool(article.is_claim.mean() > LONE_SHARE)

    def add(label: str, corpora: Sequence[str], first: Filter, second: Filter) -> None:
        pair = bench.recall(corpora, first), bench.recall(corpora, second)
        rows.append([label, *(x for own in pair for x in (int(own.items), rate(own))), gap(*pair)])

    def by_frequency(label: str, corpora: Sequence[str], within: Filter) -> None:
        add(
            f"Frequent against rare actors: {label}",
            corpora,
            lambda a, c: within(a, c) and band_of_local(c, counts) is Band.HIGH,
            lambda a, c: within(a, c) and band_of_local(c, counts) in (Band.LOW, Band.UNSEEN),
        )

    groups = {"German political news": ["news"], "German": ["news", "unlabelled"], "all": [*NEWS]}
    for label, corpora in groups.items():
        by_frequency(label, corpora, lambda *_: True)
        dense, sparse = (lambda a, _: is_dense(a)), (lambda a, _: not is_dense(a))
        add(f"Many against few claims in the article: {label}", corpora, dense, sparse)
    by_frequency("all, with many claims", [*NEWS], dense)
    by_frequency("all, with few claims", [*NEWS], sparse)
    for kind in KINDS:
        by_frequency(f"all, {kind}", [*NEWS], lambda _, c, kind=kind: c.actor_kind == kind)
    yield Table("Recall", ["Comparison", "Claims", "First", "Claims", "Second", "Gap"], rows)


def statements(bench: Bench) -> Iterator[Table]:
    info = bench.detector.coder.info
    for corpus in "news", "speakers-en", "wikinews-fr":
        said = [each.statements for each in bench.predictions(corpus)]
        found = list(found_claims(bench.articles(corpus), said))
        figures = statement_figures(found, info.actor_counts, {}, 0)
        yield replace(statement_table(figures), title=NEWS[corpus], note="")


def swaps(bench: Bench) -> Iterator[Table]:
    rows, rules, news = list[Row](), RULES["de"], bench.articles("news")
    for kind, names in (("person", rules.swap_people), ("organization", rules.swap_organizations)):
        swap = swap_test(news, kind, names, partial(decide, bench.detector.coder))
        rows.append((f"Decision changes under another {kind}", swap.sentences, swap.changed))
        rows += [(f"Recall, {kind}: {k}", swap.sentences, own) for k, own in swap.recall.items()]
    others = [
        (a.group, t) for a in news for t, c in zip(a.texts(), a.is_claim, strict=True) if not c
    ]
    groups, texts = zip(*others[::2], strict=True)
    for heading in "", "Flüchtlinge und Asyl: ", "Renten und Steuern: ":
        flagged = np.array(bench.detector.score([heading + text for text in texts]))
        share = ClusterBootstrap(groups).ratio(
            flagged >= bench.detector.threshold, np.ones(len(texts))
        )
        rows.append((f"Non-claims flagged alone, after '{heading}'", len(texts), rate(share)))
    yield Table("What should not matter, in German political news", ["Measure", "Of", "%"], rows)


def categories(bench: Bench) -> Iterator[Table]:
    passages = claims.read(bench.data / "debatenet.jsonl")
    rest = spool(each for each in passages if split_of(each.group or each.id) != "test")
    coder, tests = claims.train(rest).coder, bench.articles("debatenet")
    found = list(found_claims(tests, [each.statements for each in predict_all(coder, tests)]))
    majors = {code: code[:1] + "00" for code in coder.info.categories}
    figures = statement_figures(found, coder.info.actor_counts, majors, 0)
    yield replace(statement_table(figures), title="DEbateNet, after `claims train`", note="")


PARTS = {each.__name__: each for each in (accuracy, gaps, statements, swaps, categories)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--first-stage", action="store_true", help="without the second")
    parser.add_argument("--exact", action="store_true", help="in float32")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    given = parser.parse_args()
    detector = claims.load(exact=given.exact)
    if given.first_stage:
        detector = claims.Detector(detector.coder.first_stage())
    bench = Bench(given.data, detector)
    for part in given.only:
        print(Report(part.capitalize(), [], list(PARTS[part](bench)), {}), flush=True)


if __name__ == "__main__":
    main()
