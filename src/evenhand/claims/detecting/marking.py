"""Take articles through a detector, a chunk at a time."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from itertools import islice
from typing import TYPE_CHECKING

from evenhand.claims.articles import Article
from evenhand.claims.corpus import Corpus
from evenhand.claims.detecting.chunks import Numbered, chunks, log_tally, tally_of
from evenhand.claims.language_check import warn_of_other_languages
from evenhand.claims.predictions import with_predictions
from evenhand.claims.statements.describer import Flagged
from evenhand.progress import progress
from evenhand.threads import thread_pool

if TYPE_CHECKING:
    from evenhand.claims.detector import Detector

_MASKED_AT_ONCE = 1500  # sentences; a chunk has more only if an article is very long


def mark_claims(detector: "Detector", corpus: Corpus) -> Iterator[Article]:
    """`Detector.detect` as a stream."""
    warn_of_other_languages(corpus, detector._info.recipe.language)
    coder, tally = detector._info.coder, Counter[str]()
    with progress("Detecting claims in articles", len(corpus)) as advance:
        for _, chunk in mark_chunks(detector, enumerate(chunks(corpus))):
            yield from chunk
            tally += tally_of(chunk, coder)
            advance(len(chunk))
    log_tally(tally, coder)


def mark_chunks(detector: "Detector", given: Numbered) -> Numbered:
    """While the pool's threads score one chunk, this one finishes the last and masks the next."""
    with thread_pool(detector._stages.threads) as pool:
        started: deque[tuple[int, Callable[[], list[Article]]]] = deque()
        for number, chunk in given:
            started.append((number, _start(detector, chunk, pool)))
            if len(started) > 1:
                earlier, finish = started.popleft()
                yield earlier, finish()
        yield from ((last, finish()) for last, finish in started)


def _start(
    detector: "Detector", articles: list[Article], pool: Executor
) -> Callable[[], list[Article]]:
    info, cascade = detector._info, detector._cascade()
    chunk = [(article, article.sentence_spans()) for article in articles]
    texts = (article.text[start:end] for article, spans in chunk for start, end in spans)
    windows = []
    while some := list(islice(texts, _MASKED_AT_ONCE)):
        windows += detector._tokenizer.windows(some)
    scored = cascade.start(windows, pool)

    def finish() -> list[Article]:
        in_order = iter(scored())
        alone = (list(islice(in_order, len(spans))) for _, spans in chunk)
        scores = [info.blend.in_context(each).tolist() for each in alone]
        flagged = [
            Flagged.from_scores(article.text, spans, own, info.threshold)
            for (article, spans), own in zip(chunk, scores, strict=True)
        ]
        described = detector._describer.describe(flagged, cascade.token_states)
        return [
            with_predictions(article, spans, own, statements, info, detector._stages.arithmetic)
            for (article, spans), own, statements in zip(chunk, scores, described, strict=True)
        ]

    return finish
