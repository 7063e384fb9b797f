"""The checked articles, and the population from which they were drawn."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from evenhand.claims.corpus import describe
from evenhand.claims.gold import CodedArticle, coded_articles, some
from evenhand.claims.schema import Article, SamplingInfo, sampling_info
from evenhand.errors import EvenhandError


@dataclass(frozen=True)
class Sample:
    articles: dict[str, CodedArticle]  # by id
    strata: dict[str, int] | None = None  # by id, for the whole population; None: one stratum
    caveats: list[str] = field(default_factory=list)
    saw_suggestions: int | None = None  # in so many articles; None: not recorded

    def stratum_of(self, article_id: str) -> int | None:
        """None for an article that had no chance to be checked."""
        return 1 if self.strata is None else self.strata.get(article_id)


def read_sample(checked: Iterable[Article], coder: str | None) -> Sample:
    """A review project's recorded sample, or else all of `checked` as a simple random one."""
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
    members: dict[str, int] = {}
    drawn: dict[int, list[tuple[SamplingInfo, Article]]] = {}
    for article in project:
        if (sampling := sampling_info(article)) and sampling.stratum:
            members[article.id] = sampling.stratum
            if sampling.draw:
                drawn.setdefault(sampling.stratum, []).append((sampling, article))
    populations, usable, caveats = Counter(members.values()), [], []
    for stratum, articles in sorted(drawn.items()):
        articles.sort(key=lambda pair: pair[0].draw or 0)
        if (recorded := articles[0][0].population) != populations[stratum]:
            raise EvenhandError(
                f"{describe(project)}: its sample was drawn from {recorded} articles, but it holds "
                f"{populations[stratum]} of them. Count from the whole project."
            )
        finished = [_is_finished(article, coder) for _, article in articles]
        # Only an unbroken run from the first draw is random: people skip the hard articles.
        size = [*finished, False].index(False)
        if waiting := sum(finished[size:]):
            caveats.append(
                f"Finished articles of the sample that don't count yet: {waiting:,}. They count in "
                f"the order of the draw, so finish '{articles[size][1].id}' first."
            )
        if size >= min(2, populations[stratum]):
            usable += articles[:size]
    if not usable:
        raise EvenhandError(_no_sample(describe(project), bool(drawn), coder))
    sampled = {sampling.stratum for sampling, _ in usable}
    coded = coded_articles([article for _, article in usable], coder)
    if prompted := sum(sampling.saw_suggestions for sampling, _ in usable):
        caveats.append(
            f"Of the {len(usable):,} checked articles, {prompted:,} were coded with the model's "
            "suggestions in view, which can hide its errors."
        )
    strata = {name: stratum for name, stratum in members.items() if stratum in sampled}
    return Sample({article.id: article for article in coded}, strata, caveats, prompted)


def _is_finished(article: Article, coder: str | None) -> bool:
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
        "so they would bias the counts. Draw a sample on the review page, and code it."
    )
