"""Train a detector on a project's decisions, and put it into use only if it does better."""

import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from evenhand.claims.coder import Coder, SplitArticle
from evenhand.claims.corpus import for_training, spool
from evenhand.claims.detector import Detector, stance_coder, train, training_options
from evenhand.claims.gold import CodedArticle, all_claims, coded_articles
from evenhand.claims.project.concepts import as_codebook
from evenhand.claims.project.database import detectors_folder
from evenhand.claims.project.entities import directory
from evenhand.claims.project.records import records
from evenhand.claims.review.detectors import Detectors
from evenhand.claims.review.jobs import Outcome
from evenhand.claims.schema import Article, present, sampling_info, text_digest
from evenhand.errors import EvenhandError
from evenhand.numerals import counted
from evenhand.progress import progress

FEWEST_TO_COMPARE = 3  # articles
_ENOUGH_TO_COMPARE = 10


def retrain(detectors: Detectors, name: str) -> Outcome:
    """Train a detector with the settings of the one named, and adapt its stance model.

    Each of the two is kept only if it does better on articles that it has not learnt from.
    """
    project, rival = detectors.project, detectors.offer(name)
    if not rival.folder:
        raise EvenhandError(f"{name} can't be retrained. Choose a detector under 'Find claims'.")
    numbers = project.numbers("number IN (SELECT article FROM work)")
    reviewed = spool(map(Article.model_validate, records(project, numbers)))
    kept_back = _kept_back(reviewed, rival.info.training_articles)
    tests = coded_articles(kept_back) if kept_back else []
    groups, texts = {each.group for each in tests}, {each.text for each in tests}
    corpus = spool(
        each
        for each in reviewed
        if not _is_held_out(each)
        and (each.group or each.id) not in groups
        and each.text not in texts
    )
    if not any(map(_is_finished, corpus)):
        raise EvenhandError(
            "There is too little to learn from yet. Finish more articles outside the random "
            "sample, which never enters training."
        )
    if len(tests) < FEWEST_TO_COMPARE or not all_claims(tests):
        raise EvenhandError(
            f"A new detector is tested on at least {FEWEST_TO_COMPARE} finished articles with "
            "claims that neither it nor the present one has learnt from. Finish more of the "
            "random sample."
        )
    with project.transaction() as db:
        book = as_codebook(directory(db).concepts)
    settings = training_options(rival.folder)
    trial, old = detectors_folder(project.path) / "trial", rival.open()
    new = train(corpus, **settings | present(vars(detectors.machine)), out=trial, force=True)
    before, after = _f1(old.coder, tests), _f1(new.coder, tests)
    finder, stance = new.coder if after > before else old.coder, stance_coder(old, book).model
    news = [
        f"A new detector has learnt from {counted(len(corpus), 'article')}. On {len(tests):,} "
        f"others, its F1 for finding claims is {after:.2f}, and that of {name} is {before:.2f}. "
        + ("So it takes over." if after > before else "So it is not used.")
    ]
    is_better = after > before
    if book.labels:
        from evenhand.claims.stance.adaptation import adapt

        judged = stance_coder(Detector(finder, stance), book)
        with tempfile.TemporaryDirectory() as work:
            adaptation = adapt(judged, coded_articles(for_training(reviewed)), 0, Path(work))
        stance, is_better = adaptation.model, is_better or adaptation.replaced
        news.append(adaptation.message)
    if is_better:
        Detector(finder, stance, owns_stance=True).save(folder := detectors.next_folder())
        detectors.use(f"Detector {folder.name}")
        news.append(
            f"The result is Detector {folder.name}. Run it under 'Find claims' to get its "
            "suggestions; your decisions stay."
        )
    shutil.rmtree(trial)
    return Outcome("\n".join(news))


def _is_finished(article: Article) -> bool:
    return any(each.kind == "reference" and each.complete for each in article.all_codings())


def _is_held_out(article: Article) -> bool:
    return bool((found := sampling_info(article)) and found.held_out)


def _kept_back(reviewed: Iterable[Article], learnt: frozenset[str]) -> list[Article]:
    """Return the finished sample, and while that is small also a fifth of the other articles."""
    unseen = (a for a in reviewed if _is_finished(a) and text_digest(a.text) not in learnt)
    sample, others = list[Article](), list[Article]()
    for article in unseen:
        (sample if _is_held_out(article) else others).append(article)
    others.sort(key=lambda article: text_digest(article.text))  # as good as shuffled
    wanted = max(FEWEST_TO_COMPARE - len(sample), len(others) // 5)
    return sample + others[: wanted if len(sample) < _ENOUGH_TO_COMPARE else 0]


def _f1(coder: Coder, articles: Sequence[CodedArticle]) -> float:
    """Return the F1 for whether a sentence holds a claim."""
    right = total = 0
    predictions = coder.predict(SplitArticle(a.id, a.text, a.sentences) for a in articles)
    with progress("Comparing the detectors", len(articles)) as advance:
        for article, prediction in zip(articles, predictions, strict=True):
            found = {statement.sentence for statement in prediction.statements}
            right += sum(bool(article.is_claim[number]) for number in found)
            total += len(found) + int(article.is_claim.sum())
            advance(1)
    return 2 * right / total
