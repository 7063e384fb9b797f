"""The articles that people have checked, how they were chosen, and the model's claims in them."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field

from evenhand.claims.corpus import describe
from evenhand.claims.gold import CodedArticle, coded_articles, some
from evenhand.claims.schema import (
    Article,
    Claim,
    Coding,
    SamplingInfo,
    rejected_from,
    sampling_info,
)
from evenhand.errors import EvenhandError

CERTAIN = 0  # the stratum of the finished articles that stand for no others


class NoRandomSample(EvenhandError):
    """A review project has no sample yet, or too little of it is finished."""


@dataclass(frozen=True)
class Sample:
    articles: dict[str, CodedArticle]  # by id
    strata: dict[str, int] | None = None  # by id, for the whole population; None: one stratum
    caveats: list[str] = field(default_factory=list)
    saw_suggestions: int | None = None  # in so many articles; None: not recorded

    def stratum_of(self, article_id: str) -> int | None:
        """None for an article that had no chance to be checked."""
        return 1 if self.strata is None else self.strata.get(article_id)

    @property
    def drawn(self) -> dict[str, CodedArticle]:
        """The checked articles that stand for unchecked ones."""
        return {name: a for name, a in self.articles.items() if self.stratum_of(name) != CERTAIN}


def read_sample(checked: Iterable[Article], coder: str | None) -> Sample:
    """Return a review project's finished articles, or all of `checked` as a simple random one."""
    if any(sampling_info(article) for article in checked):
        return _recorded_sample(checked, coder)
    articles = coded_articles(checked, coder)
    if partial := [article.id for article in articles if not article.complete]:
        raise EvenhandError(
            f"{describe(checked)}: these articles are coded only in part, so they can't show what "
            f"the model missed: {some(partial)}. Finish coding them."
        )
    return Sample({article.id: article for article in articles})


def _recorded_sample(project: Iterable[Article], coder: str | None) -> Sample:
    members: dict[str, int | None] = {}
    finished: dict[str, Article] = {}
    prompted: set[str] = set()
    draws: dict[int, list[tuple[SamplingInfo, str]]] = {}
    for article in project:
        if not (sampling := sampling_info(article)):
            continue
        members[article.id] = sampling.stratum
        if is_finished(article, coder):
            finished[article.id] = article
            prompted.update([article.id] * sampling.saw_suggestions)
        if sampling.stratum and sampling.draw:
            draws.setdefault(sampling.stratum, []).append((sampling, article.id))

    populations, caveats = Counter(members.values()), []
    unfinished = {stratum for name, stratum in members.items() if name not in finished}
    drawn: list[str] = []
    for stratum, own in sorted(draws.items()):
        if (recorded := own[0][0].population) != populations[stratum]:
            raise EvenhandError(
                f"{describe(project)}: its sample was drawn from {recorded} articles, but it holds "
                f"{populations[stratum]} of them. Count from the whole project."
            )
        if stratum not in unfinished:
            continue
        order = [name for _, name in sorted(own, key=lambda pair: pair[0].draw or 0)]
        # Only an unbroken run from the first draw is random: people skip the hard articles.
        size = [*(name in finished for name in order), False].index(False)
        if waiting := sum(name in finished for name in order[size:]):
            caveats.append(
                f"Finished articles of the sample that stand only for themselves: {waiting:,}. "
                f"The sample counts in the order of the draw, so finish '{order[size]}' first."
            )
        by_choice = any(members[name] == stratum for name in finished.keys() - order)
        drawn += _typical(order[:size], prompted if by_choice else ())
    if not drawn and unfinished and unfinished >= populations.keys() - {None}:
        raise NoRandomSample(_no_sample(describe(project), bool(draws), coder))

    if saw := len(prompted.intersection(drawn)):
        caveats.append(
            f"Of the {len(drawn):,} checked articles, {saw:,} were coded with the model's "
            "suggestions in view, which can hide its errors."
        )
    sampled = {members[name] for name in drawn}
    strata = {name: stratum for name, stratum in members.items() if stratum and stratum in sampled}
    strata |= dict.fromkeys(finished.keys() - drawn, CERTAIN)
    coded = coded_articles(list(finished.values()), coder)
    return Sample({article.id: article for article in coded}, strata, caveats, saw)


def _typical(run: list[str], prompted: Container[str]) -> list[str]:
    """Return those of a run of draws that can stand for the unfinished articles.

    One that was reviewed with its suggestions is like the others that people chose to review.
    """
    blind = [name for name in run if name not in prompted]
    return next((names for names in (blind, run) if len(names) >= 2), [])


def is_finished(article: Article, coder: str | None = None) -> bool:
    return any(
        coding.kind == "reference" and coding.complete and coder in (None, coding.coder)
        for coding in article.all_codings()
    )


def _no_sample(place: str, is_drawn: bool, coder: str | None) -> str:
    if is_drawn:
        return (
            f"{place}: the first two articles of the random sample are not finished"
            f"{f' by {coder}' if coder else ''}. Code them in the queue 'Random sample'."
        )
    return (
        f"{place} has no random sample. Articles from the other queues were not chosen by chance, "
        "so they can't stand for the unfinished ones. Draw a sample on the review page and code "
        "it, or finish every article."
    )


# The model's side. An article is matched with a checked one by its id, and must have its text.


def predictions(article: Article) -> Iterator[tuple[Coding, list[Claim]]]:
    """Yield each model's claims, as it made them. Other tools may not mark theirs as predicted."""
    codings, claims = article.all_codings(), article.coded_claims()
    models = [coding for coding in codings if coding.kind == "predicted"]
    for coding in models or ([] if sampling_info(article) else codings[:1]):
        own = [claim for owner, claim in claims if owner.coder == coding.coder]
        yield coding, own + rejected_from(coding)


def require_same_text(place: str, article: Article, checked: CodedArticle) -> None:
    if checked.text != article.text:
        raise EvenhandError(
            f"{place}: article '{article.id}' has another text than the checked article with "
            "that id. Check the very articles that the model read."
        )


def nothing_shared(predicted: Iterable[Article], checked: Iterable[Article]) -> EvenhandError:
    ours, theirs = (next((a.id for a in corpus), "") for corpus in (predicted, checked))
    return EvenhandError(
        f"{describe(predicted)} shares no article with the checked ones in {describe(checked)}. "
        f"Articles are matched by their ids, which look like '{ours}' in the first and "
        f"'{theirs}' in the second. Run 'evenhand claims detect' on the checked articles too, or "
        "code some of those that it has read."
    )
