"""The public `Detector`, and `load` and `train`, which make one."""

import hashlib
import logging
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import cached_property
from itertools import islice
from os import PathLike
from pathlib import Path

from torch import Tensor

from evenhand import __version__
from evenhand.claims.categories.embeddings import Embedder
from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.codebook import read_codebook
from evenhand.claims.coder import Numbered, Statement, chunks, log_tally, tally_of
from evenhand.claims.corpus import Corpus, describe, for_training, spool
from evenhand.claims.detector_v1.backends import load_backend
from evenhand.claims.detector_v1.cascade import Array, Backend, Cascade, HiddenStateCache, Sentence
from evenhand.claims.detector_v1.config import BUNDLED, ModelConfig
from evenhand.claims.detector_v1.dataset import statement_dataset
from evenhand.claims.detector_v1.predict import Flagged, StatementExtractor
from evenhand.claims.detector_v1.storage import (
    load_model,
    save_model,
)
from evenhand.claims.detector_v1.train import _bundled_for, _fitted, train_statements
from evenhand.claims.gold import (
    coded_articles,
    fingerprint,
    has_both_classes,
    require_both_classes,
)
from evenhand.claims.languages import Language, main_language, warn_of_other_languages
from evenhand.claims.masking.taggers import in_int8
from evenhand.claims.methods import Method
from evenhand.claims.schema import Article, Claim, Coding, text_digest
from evenhand.claims.sentences import Span
from evenhand.claims.tokenizer import Tokenizer
from evenhand.device import pick_device
from evenhand.errors import EvenhandError
from evenhand.progress import progress
from evenhand.runs import check_output_folder, resumable
from evenhand.threads import thread_pool

log = logging.getLogger(__name__)

# A trained detector: scores sentences and marks the statements in articles.

_SENTENCES_AT_ONCE = 1500


class Detector:
    """`load` and `train` make one."""

    def __init__(
        self,
        info: ModelConfig,
        weights: Mapping[str, Tensor],
        device: str | None = None,
        encoder: str | None = None,
        tagger: str | None = None,
        embedder: str | None = None,
        exact: bool = False,
    ) -> None:
        self._info, self._weights = info, weights
        self._device, self._embedder, self._exact = device, embedder, exact
        self._encoder, self._tagger = encoder or info.recipe.encoder, tagger or info.recipe.tagger

    def __repr__(self) -> str:
        return f"<Detector {self._info.coder}>"

    @property
    def threshold(self) -> float:
        """The score from which a sentence is a claim."""
        return self._info.threshold

    def score(self, sentences: Sequence[str]) -> list[float]:
        """Each sentence's probability of being a claim, standing alone. It is masked for you."""
        if isinstance(sentences, str):
            raise EvenhandError("score() takes a list of sentences, not one string.")
        scores: list[float] = []
        for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
            alone = [[each] for each in sentences[start : start + _SENTENCES_AT_ONCE]]
            scores += [float(score) for (score,) in self._score_articles(alone)]
        return scores

    def detect(self, corpus: Corpus) -> Corpus:
        """The same articles, with this detector's statements added as a coding of its own."""
        return spool(mark_claims(self, corpus))

    def save(self, folder: str | PathLike[str], *, force: bool = False) -> None:
        """Write the folder that `load` and `--model` take."""
        check_output_folder(Path(folder), force)
        save_model(Path(folder), self._info, self._weights)

    @cached_property
    def _backend(self) -> Backend:
        """Not before it is needed: `train` is often asked only to save its detector."""
        return load_backend(self._info, self._weights, self._encoder, self._device, self._exact)

    @cached_property
    def _recipe(self) -> TrainingConfig:
        tagger = in_int8(self._tagger) if self._backend.arithmetic == "int8" else self._tagger
        return self._info.recipe.model_copy(update={"encoder": self._encoder, "tagger": tagger})

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self._backend.vocabulary, self._recipe.masker())

    @cached_property
    def _describer(self) -> StatementExtractor:
        categories = self._info.categories
        return StatementExtractor(
            self._recipe, categories, self._weights, self._backend, self._embedder
        )

    @cached_property
    def _cascade(self) -> Cascade:
        # Nothing may leave early with a score that would make it a claim.
        cutoffs = {layer: min(cutoff, self.threshold) for layer, cutoff in self._info.exits.items()}
        shortcuts = self._info.shortcuts if self._backend.arithmetic == "int8" else {}
        floors = {layer: share * self.threshold for layer, share in shortcuts.items()}
        return Cascade(self._info.blend, cutoffs, floors)

    def _windows(self, articles: Sequence[Sequence[str]]) -> list[list[Sentence]]:
        texts, windows = (text for article in articles for text in article), []
        while some := list(islice(texts, _SENTENCES_AT_ONCE)):
            windows += self._tokenizer.windows(some)
        in_order = iter(windows)
        return [list(islice(in_order, len(article))) for article in articles]

    def _score_articles(self, articles: Sequence[Sequence[str]]) -> list[Array]:
        """Each article is given as its sentences."""
        with thread_pool(self._backend.threads) as pool:
            return self._cascade.scores(
                self._windows(articles), HiddenStateCache(self._backend), pool
            )


def load(
    model: str | PathLike[str] | None = None,
    *,
    encoder: str | PathLike[str] | None = None,
    tagger: str | PathLike[str] | None = None,
    embedder: str | PathLike[str] | None = None,
    device: str | None = None,
    exact: bool = False,
) -> Detector:
    """A saved detector, or the bundled German one.

    `encoder` and `embedder` are folders with the pretrained models that it builds on, where those
    can't be found by their names.
    `tagger` replaces the person tagger that it was trained with.
    `exact` computes in float32, and not in int8 on a CPU or half precision on a GPU.
    """
    info, weights = load_model(BUNDLED if model is None else Path(model))
    encoder, tagger, embedder = (str(x) if x else None for x in (encoder, tagger, embedder))
    detector = Detector(info, weights, device, encoder, tagger, embedder, exact)
    _ = detector._describer  # a model that can't be loaded fails here
    return detector


def train(
    corpus: Corpus,
    *,
    method: str = "mask-name-pron",
    codebook: str | PathLike[str] | None = None,
    encoder: str | PathLike[str] | None = None,
    embedder: str | PathLike[str] | None = None,
    tagger: str | PathLike[str] | None = None,
    language: Language | None = None,
    full: bool = False,
    layers: int | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    coder: str | None = None,
    seed: int = 0,
    device: str | None = None,
    out: str | PathLike[str] | None = None,
    force: bool = False,
) -> Detector:
    """A detector trained by one of the paper's five methods.

    It also learns the actors, polarity and categories that the claims are coded with.

    With `out` it is saved there, and a run that was interrupted resumes. The other arguments are
    the flags of `evenhand claims train`.
    """
    articles, place = coded_articles(for_training(corpus), coder), describe(corpus)
    dataset = statement_dataset(articles, read_codebook(codebook) if codebook else None, place)
    language = language or main_language(articles)
    # Claims alone can't teach what is no claim, but German ones can teach the rest.
    keeps_detector = bool(dataset) and language == "de" and not has_both_classes(articles)
    if keeps_detector:
        log.warning(
            f"{place} has only one class: it holds claims but no non-claims. The bundled detector "
            "will find the claims; only their actors, polarity and categories are learned."
        )
    else:
        require_both_classes(articles, place)
    recipe = TrainingConfig.with_defaults(
        language,
        method=Method(method),
        encoder=encoder,
        tagger=tagger,
        full=full,
        layers=layers,
        epochs=epochs,
        learning_rate=learning_rate,
        seed=seed,
    )
    warn_of_other_languages(articles, recipe.language)
    target, folder = pick_device(device), None if out is None else Path(out)
    manifest = {"job": "claims train", "corpus": fingerprint(articles), **recipe.model_dump()}
    with resumable(folder, manifest, force) as work:
        embeddings = Embedder(embedder, device) if dataset.categories else None
        if keeps_detector:
            info, weights, pretrained = _bundled_for(articles, recipe, target)
        else:
            info, weights, pretrained = _fitted(articles, recipe, work, target)
        info, weights = train_statements(info, weights, pretrained, dataset, embeddings, work)
        if folder:
            save_model(folder, info, weights)
    return Detector(info, weights, device)


# Take articles through a detector, a chunk at a time.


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
    with thread_pool(1) as driver, thread_pool(detector._backend.threads) as pool:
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
    info, states_cache = detector._info, HiddenStateCache(detector._backend)
    chunk = [(article, article.sentence_spans()) for article in articles]
    windows = detector._windows([[each.text[a:b] for a, b in spans] for each, spans in chunk])
    scored = driver.submit(detector._cascade.scores, windows, states_cache, pool)

    def finish() -> list[Article]:
        scores = [each.tolist() for each in scored.result()]
        flagged = [
            Flagged.from_scores(article.text, spans, own, info.threshold)
            for (article, spans), own in zip(chunk, scores, strict=True)
        ]
        described = detector._describer.describe(flagged, states_cache)
        return [
            with_predictions(article, spans, own, statements, info, detector._backend.arithmetic)
            for (article, spans), own, statements in zip(chunk, scores, described, strict=True)
        ]

    return finish


# Put a detector's statements into an article, as a coding of its own.


def with_predictions(
    article: Article,
    sentences: list[Span],
    scores: Sequence[float],
    statements: Sequence[Statement],
    info: ModelConfig,
    arithmetic: str,
) -> Article:
    """Other codings are kept; an earlier one by the same detector is replaced."""
    codings = [coding for coding in article.all_codings() if coding.coder != info.coder]
    codings.append(_coding(info, arithmetic, article))
    claims = [claim for coding, claim in article.coded_claims() if coding.coder != info.coder]
    claims += _claims(article.id, sentences, scores, statements, info.coder)
    return article.model_copy(update={"sentences": sentences, "claims": claims, "codings": codings})


def _coding(info: ModelConfig, arithmetic: str, article: Article) -> Coding:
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
