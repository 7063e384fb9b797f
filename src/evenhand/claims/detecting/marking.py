"""Take articles through a detector, a chunk at a time."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from typing import TYPE_CHECKING

from evenhand.claims.corpora.articles import Article
from evenhand.claims.corpora.corpus import Corpus
from evenhand.claims.detecting.chunks import Numbered, chunks, log_tally, tally_of
from evenhand.claims.detecting.predictions import with_predictions
from evenhand.claims.inference.ascent import Ascent
from evenhand.claims.statements.describer import Flagged
from evenhand.claims.text.language_check import warn_of_other_languages
from evenhand.progress import progress
from evenhand.threads import thread_pool

if TYPE_CHECKING:
    from evenhand.claims.detector import Detector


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
    with thread_pool(1) as driver, thread_pool(detector._stages.threads) as pool:
        started: deque[tuple[int, Callable[[], list[Article]]]] = deque()
        for number, chunk in given:
            started.append((number, _start(detector, chunk, driver, pool)))
            if len(started) > 1:
                earlier, finish = started.popleft()
                yield earlier, finish()
        yield from ((last, finish()) for last, finish in started)


def _start(
    detector: "Detector", articles: list[Article], driver: Executor, pool: Executor
) -> Callable[[], list[Article]]:
    info, ascent = detector._info, Ascent(detector._stages)
    chunk = [(article, article.sentence_spans()) for article in articles]
    windows = detector._windows([[each.text[a:b] for a, b in spans] for each, spans in chunk])
    scored = driver.submit(detector._cascade.scores, windows, ascent, pool)

    def finish() -> list[Article]:
        scores = [each.tolist() for each in scored.result()]
        flagged = [
            Flagged.from_scores(article.text, spans, own, info.threshold)
            for (article, spans), own in zip(chunk, scores, strict=True)
        ]
        described = detector._describer.describe(flagged, ascent)
        return [
            with_predictions(article, spans, own, statements, info, detector._stages.arithmetic)
            for (article, spans), own, statements in zip(chunk, scores, described, strict=True)
        ]

    return finish
