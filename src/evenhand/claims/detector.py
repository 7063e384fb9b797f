"""A trained detector: scores sentences and marks the statements in articles."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice
from os import PathLike
from pathlib import Path

from torch import Tensor

from evenhand.claims.corpora.corpus import Corpus, spool
from evenhand.claims.detecting.marking import mark_claims
from evenhand.claims.inference.ascent import Ascent
from evenhand.claims.inference.cascade import Cascade, Sentence
from evenhand.claims.inference.choice import load_stages
from evenhand.claims.inference.stages import Array, Stages
from evenhand.claims.model.info import BUNDLED, ModelInfo
from evenhand.claims.model.recipe import Recipe
from evenhand.claims.model.storage import load_model, save_model
from evenhand.claims.statements.describer import Describer
from evenhand.claims.text.taggers import in_int8
from evenhand.claims.text.tokens import Tokenizer
from evenhand.errors import EvenhandError
from evenhand.runs import check_output_folder
from evenhand.threads import thread_pool

_SENTENCES_AT_ONCE = 1500


class Detector:
    """`load` and `train` make one."""

    def __init__(
        self,
        info: ModelInfo,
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
    def _stages(self) -> Stages:
        """Not before it is needed: `train` is often asked only to save its detector."""
        return load_stages(self._info, self._weights, self._encoder, self._device, self._exact)

    @cached_property
    def _recipe(self) -> Recipe:
        tagger = in_int8(self._tagger) if self._stages.arithmetic == "int8" else self._tagger
        return self._info.recipe.model_copy(update={"encoder": self._encoder, "tagger": tagger})

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self._stages.vocabulary, self._recipe.masker())

    @cached_property
    def _describer(self) -> Describer:
        categories = self._info.categories
        return Describer(self._recipe, categories, self._weights, self._stages, self._embedder)

    @cached_property
    def _cascade(self) -> Cascade:
        # Nothing may leave early with a score that would make it a claim.
        cutoffs = {layer: min(cutoff, self.threshold) for layer, cutoff in self._info.exits.items()}
        shortcuts = self._info.shortcuts if self._stages.arithmetic == "int8" else {}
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
        with thread_pool(self._stages.threads) as pool:
            return self._cascade.scores(self._windows(articles), Ascent(self._stages), pool)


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
