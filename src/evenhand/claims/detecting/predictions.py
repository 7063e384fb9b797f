"""Put a detector's statements into an article, as a coding of its own."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence

from evenhand import __version__
from evenhand.claims.corpora.articles import Article, Claim, Coding
from evenhand.claims.model.info import ModelInfo, text_digest
from evenhand.claims.statements.describer import Statement
from evenhand.claims.text.sentences import Span


def with_predictions(
    article: Article,
    sentences: list[Span],
    scores: Sequence[float],
    statements: Sequence[Statement],
    info: ModelInfo,
    arithmetic: str,
) -> Article:
    """Other codings are kept; an earlier one by the same detector is replaced."""
    codings = [coding for coding in article.all_codings() if coding.coder != info.coder]
    codings.append(_coding(info, arithmetic, article))
    claims = [claim for coding, claim in article.coded_claims() if coding.coder != info.coder]
    claims += _claims(article.id, sentences, scores, statements, info.coder)
    return article.model_copy(update={"sentences": sentences, "claims": claims, "codings": codings})


def _coding(info: ModelInfo, arithmetic: str, article: Article) -> Coding:
    """It says enough of the model for a methods paragraph, and for refusing a tainted sample."""
    model = info.recipe.model_dump(mode="json", include={"method", "encoder", "tagger"})
    model |= {"threshold": info.threshold, "arithmetic": arithmetic, "version": __version__}
    record = {"coder": info.coder, "kind": "predicted", "complete": True, "model": model}
    if text_digest(article.text) in info.training_articles:
        record["trained_on"] = True
    return Coding.model_validate(record)


def _claims(
    article_id: str,
    sentences: Sequence[Span],
    scores: Sequence[float],
    statements: Sequence[Statement],
    coder: str,
) -> Iterator[Claim]:
    earlier: Counter[Span] = Counter()
    for each in statements:
        start, end = span = sentences[each.sentence]
        key = f"{article_id}:{start}:{end}:{coder}" + "+" * earlier[span]
        earlier[span] += 1
        record = {
            # The letter keeps a spreadsheet from reading an id such as 12e45 as a number.
            "id": "c" + hashlib.sha256(key.encode()).hexdigest()[:15],
            "start": start,
            "end": end,
            "polarity": each.polarity,
            "categories": each.categories or None,
            "score": scores[each.sentence],
            "coder": coder,
        }
        if actor := each.actor:
            record |= {"actor": actor.name, "actor_kind": actor.kind, "actor_span": actor.span}
            record["organization"] = actor.organization
        yield Claim.model_validate(record)
