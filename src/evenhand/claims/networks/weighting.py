"""Weight a model's statements by the share of them that people confirmed in checked articles."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evenhand.claims.checked import nothing_shared, predictions, require_same_text
from evenhand.claims.corpus import Corpus, describe
from evenhand.claims.gold import CodedArticle, coded_articles
from evenhand.claims.networks.settings import Settings
from evenhand.claims.networks.statements import Check, Statements
from evenhand.claims.schema import SAMPLING_KEY, Article, Coding, sampling_info
from evenhand.numerals import counted

log = logging.getLogger(__name__)

_FEWEST_ARTICLES, _FEWEST_STATEMENTS = 10, 20
_PERSON = "checked"


@dataclass(frozen=True, eq=False)
class Weighting:
    """What the checked articles show of the model. The arrays have an entry for each."""

    checks: Sequence[Check]
    made: NDArray[np.float64]  # the model's statements
    confirmed: NDArray[np.float64]

    def weight(self, times: NDArray[np.intp] | int = 1) -> float:
        """Return the share confirmed, with each article taken so many `times`."""
        # As if two more statements had been seen: a few articles prove neither 0 nor 1.
        return float(((times * self.confirmed).sum() + 0.5) / ((times * self.made).sum() + 2))

    def doubts(self) -> list[str]:
        doubts = []
        if len(self.checks) < _FEWEST_ARTICLES or self.made.sum() < _FEWEST_STATEMENTS:
            doubts.append(
                "The checked articles are too few to tell how good the model is, so its weight is "
                f"a guess. Check at least {_FEWEST_ARTICLES}, with {_FEWEST_STATEMENTS} of the "
                "model's statements in them."
            )
        elif not self.confirmed.any():
            doubts.append(
                "People confirmed none of the model's statements. If they name actors or concepts "
                "in another way, apply one table of actors and one codebook to both codings."
            )
        if prompted := sum(check.saw_suggestions for check in self.checks):
            doubts.append(
                f"In {counted(prompted, 'checked article')} the model's suggestions were in view, "
                "which can make its weight too high."
            )
        return doubts


def measure(statements: Statements, checks: Sequence[Check], settings: Settings) -> Weighting:
    """Count the model's statements that a person made too, in the same article.

    Of a review project, the random sample alone is used as soon as it is large enough.
    """
    drawn = [check for check in checks if check.is_drawn]
    checks = drawn if len(drawn) >= _FEWEST_ARTICLES else checks
    position = {check.article: n for n, check in enumerate(checks)}
    own = statements[np.isin(statements["article"], list(position))]
    fields = ["article", "row", "column", *["polarity"] * (settings.stance != "ignore")]
    model, people = (Counter(own[own["trial"] == side][fields].tolist()) for side in (True, False))
    made, confirmed = np.zeros((2, len(checks)))
    for key, times in model.items():
        times = times if settings.duplicates == "include" else 1
        made[position[key[0]]] += times
        confirmed[position[key[0]]] += min(times, people[key])
    return Weighting(checks, made, confirmed)


# One corpus from two: the model's, with people's coding of the articles that they checked.


def with_checked(
    predicted: Iterable[Article], checked: Iterable[Article], coder: str | None
) -> Corpus:
    """Return the predicted articles with people's coding, and any that only people have coded."""
    coded = {article.id: article for article in coded_articles(checked, coder)}
    originals = {article.id: article for article in checked if article.id in coded}
    size, shared, is_marked = 0, set(), False
    for article in predicted:
        size += 1
        is_marked = is_marked or any(each.kind == "predicted" for each in article.all_codings())
        if article.id in coded:
            require_same_text(describe(predicted), article, coded[article.id])
            shared.add(article.id)
    if not shared:
        raise nothing_shared(predicted, checked)
    further = [article for name, article in originals.items() if name not in shared]
    if further:
        log.warning(
            "%s lacks %s. People's statements in them count too.",
            *(describe(predicted), counted(len(further), "checked article")),
        )

    def articles() -> Iterator[Article]:
        for article in predicted:
            article = article if is_marked else _as_predicted(article)
            is_shared = article.id in shared
            yield (
                _joined(article, coded[article.id], originals[article.id]) if is_shared else article
            )
        for article in further:
            yield _joined(article.model_copy(update={"claims": None}), coded[article.id], article)

    files = [
        file for each in (predicted, checked) if isinstance(each, Corpus) for file in each.files
    ]
    return Corpus(articles, size + len(further), list(dict.fromkeys(files)))


def _as_predicted(article: Article) -> Article:
    for _, claims in predictions(article):
        own = [claim.model_copy(update={"coder": None}) for claim in claims]
        model = Coding(coder="model", kind="predicted")
        return article.model_copy(update={"claims": own, "codings": [model]})
    return article


def _joined(article: Article, coded: CodedArticle, original: Article) -> Article:
    models = [coding for coding in article.all_codings() if coding.kind == "predicted"]
    claims = [claim.model_copy(update={"coder": _PERSON}) for claim in coded.claims]
    claims += [
        claim.model_copy(update={"coder": coding.coder})
        for coding, claim in article.coded_claims()
        if coding.kind == "predicted"
    ]
    codings = [Coding(coder=_PERSON, complete=coded.complete), *models]
    design = {SAMPLING_KEY: found.model_dump()} if (found := sampling_info(original)) else {}
    return article.model_copy(update={"claims": claims, "codings": codings, **design})
