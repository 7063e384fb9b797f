"""The `Coder` interface for whatever codes articles, and the steps that follow any coder.

A coder says which sentences hold statements. This module completes their actors' names, gives them
ids and adds them to the article as a predicted coding. Importing it doesn't load torch.
"""

import hashlib
import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, tee
from typing import Any, NamedTuple, Protocol, TypeVar

from evenhand import __version__
from evenhand.claims.actors.resolver import Actor, ActorResolver, Header, Mention
from evenhand.claims.corpus import Corpus
from evenhand.claims.languages import Language, warn_of_other_languages
from evenhand.claims.schema import Article, Claim, Coding, Polarity, text_digest
from evenhand.claims.sentences import LIST_MARK, Span
from evenhand.progress import progress

log = logging.getLogger(__name__)

# About 750 sentences: enough to batch by length, and little to hold in memory or to lose.
CHARACTERS_AT_ONCE = 100_000
_FOR_AN_ARTICLE = 100  # so that empty ones count too


@dataclass(frozen=True)
class CoderInfo:
    """What is known of a coder without loading its models."""

    name: str  # begins with "evenhand-", by which exports that have no kind of coding tell a model
    settings: Mapping[str, Any]  # recorded in each coding, for a methods paragraph
    manifest: Mapping[str, Any]  # all that its output depends on; a run resumes only under the same
    languages: tuple[Language, ...] = ()  # empty if it reads any
    tagger: str | None = None  # finds the full names of its mentions; None is the language's own
    threshold: float | None = None
    categories: Mapping[str, str] = field(default_factory=dict)  # each code's major category
    actor_counts: Mapping[str, int] | None = None  # of claims in its training data
    training_articles: frozenset[str] = frozenset()  # digests of their texts
    inherited_articles: frozenset[str] = frozenset()  # those of a model that it builds on


@dataclass(frozen=True)
class SplitArticle:
    """An article as a coder gets it: cut into sentences, and without anyone's claims."""

    id: str
    text: str
    sentences: Sequence[Span]
    header: Header = field(default_factory=Header)  # it may tell whose speech or op-ed this is

    @classmethod
    def of(cls, article: Article) -> "SplitArticle":
        return cls(article.id, article.text, article.sentence_spans(), Header.of(article))

    @classmethod
    def of_sentence(cls, text: str) -> "SplitArticle":
        return cls.of_sentences([text])

    @classmethod
    def of_sentences(cls, texts: Sequence[str]) -> "SplitArticle":
        text, starts = " ".join(texts), accumulate((len(each) + 1 for each in texts), initial=0)
        spans = [(start, start + len(each)) for start, each in zip(starts, texts, strict=False)]
        return cls(text_digest(text), text, spans)

    def sentence(self, number: int) -> str:
        return self.text[slice(*self.sentences[number])]

    def resolver(self, tagger: str | None, languages: Sequence[Language]) -> ActorResolver:
        return ActorResolver(self.text, self.sentences, tagger, languages, self.header)


@dataclass(frozen=True)
class Statement:
    """One actor's stance in one sentence. A sentence may have any number of them."""

    sentence: int
    actor: Actor | Mention | None = None  # `predict` turns a mention into an actor
    polarity: Polarity | None = None
    categories: Sequence[str] = ()
    score: float | None = None


class Verdict(NamedTuple):
    """Categories for a claim that exists. A coder that judges concepts adds the stance on them."""

    categories: Sequence[str]
    polarity: Polarity | None = None
    score: float | None = None


@dataclass(frozen=True)
class Prediction:
    """A coder's result for one article."""

    statements: Sequence[Statement] = ()
    scores: Sequence[float] | None = None  # for each sentence, if the coder has any
    settings: Mapping[str, Any] = field(default_factory=dict)  # those known only as it runs
    error: str | None = None  # why the article could not be coded


# Given an article and its sentences' scores, it names the sentences that are to get statements.
Select = Callable[[SplitArticle, Sequence[float]], Iterable[int]]


class Coder(Protocol):
    """Anything that codes articles. It can be pickled until its first use, which loads it."""

    @property
    def info(self) -> CoderInfo: ...

    def predict(
        self, articles: Iterable[SplitArticle], select: Select | None = None
    ) -> Iterator[Prediction]:
        """Yield a prediction for each article, in order. It may read ahead, to work in batches.

        `select` takes the place of the threshold, so a coder without one ignores it.
        """

    def classify(self, claims: Sequence[tuple[Article, Claim]]) -> Sequence[list[Verdict] | None]:
        """Return each claim's verdicts, the best first, or None if it could not be judged.

        Only a coder with categories is asked.
        """


AnyArticle = TypeVar("AnyArticle", Article, SplitArticle)


def chunks(articles: Iterable[AnyArticle], share: float = 1) -> Iterator[list[AnyArticle]]:
    """Cut a stream of articles into lots that are worked on, saved and resumed as one.

    With `share`, they have that much of the usual size.
    """
    chunk, size = [], 0
    for article in articles:
        chunk.append(article)
        size += len(article.text) + _FOR_AN_ARTICLE
        if size >= share * CHARACTERS_AT_ONCE:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def predict(
    coder: Coder, articles: Iterable[SplitArticle], select: Select | None = None
) -> Iterator[tuple[SplitArticle, Prediction]]:
    """Yield each article with the coder's prediction, in which every mention is now an actor."""
    ours, theirs = tee(articles)
    for article, prediction in zip(ours, coder.predict(theirs, select), strict=True):
        if any(isinstance(each.actor, Mention) for each in prediction.statements):
            resolved = _resolved(article, prediction.statements, coder.info)
            prediction = replace(prediction, statements=list(resolved))
        yield article, prediction


def _resolved(
    article: SplitArticle, statements: Sequence[Statement], info: CoderInfo
) -> Iterator[Statement]:
    resolver = article.resolver(info.tagger, info.languages)
    for each in statements:
        if not isinstance(each.actor, Mention):
            yield each
        elif actors := resolver.named(each.sentence, each.actor):
            yield from (replace(each, actor=actor) for actor in actors)
        else:
            yield replace(each, actor=None)


def code_corpus(coder: Coder, corpus: Corpus) -> Iterator[Article]:
    """Yield the articles with the coder's coding added, and show the progress."""
    warn_of_other_languages(corpus, coder.info.languages)
    tally = Counter[str]()
    with progress("Detecting claims in articles", len(corpus)) as advance:
        for article in code_articles(coder, corpus, tally):
            yield article
            advance(1)
    log_tally(tally, coder.info.name)


def code_articles(
    coder: Coder, articles: Iterable[Article], tally: Counter[str]
) -> Generator[Article, None, None]:
    """Yield the articles with the coder's coding added. One that fails stays as it was."""
    ours, theirs = tee(articles)
    given = map(SplitArticle.of, theirs)
    for article, (split, prediction) in zip(ours, predict(coder, given), strict=True):
        tally.update(articles=1, sentences=len(split.sentences))
        if prediction.error:
            log.warning("Article '%s' was not coded: %s", article.id, prediction.error)
            tally["failed"] += 1
            yield article
        else:
            tally["claims"] += len(prediction.statements)
            yield with_prediction(article, split.sentences, prediction, coder.info)


def log_tally(tally: Counter[str], coder: str) -> None:
    log.info(
        f"Articles: {tally['articles']:,}. Sentences: {tally['sentences']:,}. "
        f"Claims found: {tally['claims']:,}."
    )
    log.info("Their coder is %s.", coder)
    if tally["failed"]:
        log.warning(f"Articles that could not be coded: {tally['failed']:,}.")


def with_prediction(
    article: Article, sentences: Sequence[Span], prediction: Prediction, info: CoderInfo
) -> Article:
    """Return the article with the prediction as a coding, in place of that coder's earlier one."""
    # It says enough of the model for a methods paragraph, and for refusing a tainted sample.
    model = {**info.settings, **prediction.settings, "version": __version__}
    record = {"coder": info.name, "kind": "predicted", "complete": True, "model": model}
    if text_digest(article.text) in info.training_articles:
        record["trained_on"] = True
    codings = [coding for coding in article.all_codings() if coding.coder != info.name]
    codings.append(Coding.model_validate(record))
    claims = [claim for coding, claim in article.coded_claims() if coding.coder != info.name]
    claims += _claims(article, sentences, prediction.statements, info.name)
    changes = {"sentences": list(sentences), "claims": claims, "codings": codings}
    return article.model_copy(update=changes)


def _claims(
    article: Article, sentences: Sequence[Span], statements: Sequence[Statement], coder: str
) -> Iterator[Claim]:
    earlier: Counter[Span] = Counter()
    for each in statements:
        start, end = span = sentences[each.sentence]
        key = f"{article.id}:{start}:{end}:{coder}" + "+" * earlier[span]
        earlier[span] += 1
        if (mark := LIST_MARK.match(article.text, start, end - 1)) and not mark[0][0].isdigit():
            start = mark.end()
        record = {
            # The letter keeps a spreadsheet from reading an id such as 12e45 as a number.
            "id": "c" + hashlib.sha256(key.encode()).hexdigest()[:15],
            "start": start,
            "end": end,
            "polarity": each.polarity,
            "categories": list(each.categories) or None,
            "score": each.score,
            "coder": coder,
        }
        if isinstance(actor := each.actor, Actor):
            record |= {"actor": actor.name, "actor_kind": actor.kind, "actor_span": actor.span}
            own = actor.name if actor.kind == "organization" else None
            record["organization"] = actor.organization or own
        yield Claim.model_validate(record)
