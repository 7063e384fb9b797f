"""Fit a classifier to coded articles and choose its threshold. Shared by `train` and `compare`."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from evenhand.claims.corpora.reference import CodedArticle, all_claims, has_both_classes
from evenhand.claims.evaluation.bands import Band, count_actors
from evenhand.claims.model.encoder import Encoder
from evenhand.claims.model.recipe import Recipe
from evenhand.claims.statements.heads import head_layer
from evenhand.claims.text.tokens import Tokenizer, Window, score_sentences
from evenhand.claims.text.vocabulary import Vocabulary
from evenhand.claims.training.fitting import fit, frozen_layers, trainable_classifier
from evenhand.claims.training.folds import assign_folds, hold_out
from evenhand.claims.training.frozen import FrozenStates
from evenhand.claims.training.objectives import Example
from evenhand.claims.training.thresholds import Scores, best_threshold, by_article
from evenhand.device import mixed_precision
from evenhand.progress import progress

log = logging.getLogger(__name__)

_THRESHOLD_FOLDS = 7  # one of them chooses the threshold
_FEWEST_THRESHOLD_CLAIMS = 10


class Trainer:
    """One classifier in the making. Close it to release the files in `work`."""

    def __init__(
        self, recipe: Recipe, work: Path, device: torch.device, for_heads: bool = False
    ) -> None:
        """`for_heads` also keeps the states that the statement heads will be trained on."""
        self.recipe = recipe
        encoder = Encoder(recipe.encoder)
        self.encoder_fingerprint = encoder.fingerprint()
        self.tokenizer = Tokenizer(Vocabulary.of(recipe.encoder), recipe.masker())
        self.tokenizer.windows(["A tagger that can't be loaded fails here, before any work."])
        self.classifier = trainable_classifier(encoder, recipe).to(device)
        top, middle = frozen_layers(encoder, recipe), head_layer(encoder.depth)
        below = FrozenStates(encoder, middle, work) if for_heads and middle < top else None
        self.frozen = FrozenStates(encoder, top, work, below)

    def close(self) -> None:
        self.frozen.close()

    def train(self, articles: Sequence[CodedArticle], checkpoint: Path, task: str) -> float:
        """Fit the classifier, and return a threshold from articles that it was not fitted on."""
        fitted, held_out = _set_aside_for_threshold(articles, self.recipe.seed)
        examples = self.examples(fitted, count_actors(all_claims(articles)))
        fit(self.classifier, examples, self.recipe, self.frozen, checkpoint, task)
        return best_threshold(held_out, self.score(held_out)) if held_out else 0.5

    def examples(
        self, articles: Sequence[CodedArticle], counts: Mapping[str, int]
    ) -> list[Example]:
        labels = [label for article in articles for label in sentence_labels(article, counts)]
        return [
            Example(window, *label)
            for windows, label in zip(self._windows(articles), labels, strict=True)
            if label
            for window in windows
        ]

    @torch.no_grad()
    def score(self, articles: Sequence[CodedArticle]) -> Scores:
        sentences = self._windows(articles)
        windows = list({window for sentence in sentences for window in sentence})
        self.frozen.prepare(windows)
        with progress("Scoring sentences", len(windows)) as advance:

            def score_batch(batch: list[Window]) -> list[float]:
                with mixed_precision(self.classifier.head.weight.device):
                    scores = self.classifier.finish(*self.frozen.batch(batch), self.frozen.layer)
                advance(len(batch))
                return scores.tolist()

            return by_article(articles, score_sentences(sentences, score_batch))

    def _windows(self, articles: Sequence[CodedArticle]) -> list[list[Window]]:
        return self.tokenizer.windows([text for article in articles for text in article.texts()])


def sentence_labels(
    article: CodedArticle, counts: Mapping[str, int]
) -> list[tuple[bool, Band | None] | None]:
    """For each sentence: whether it is a claim, and its rarest actor's band. None if unknown."""
    frequencies: list[list[int]] = [[] for _ in article.sentences]
    for claim, indices in zip(article.claims, article.sentences_of_claims, strict=True):
        if claim.actor:
            for index in indices:
                frequencies[index].append(counts[claim.actor])
    return [
        (is_claim, Band.of(min(found)) if found else None) if is_claim or article.complete else None
        for is_claim, found in zip(article.is_claim.tolist(), frequencies, strict=True)
    ]


def _set_aside_for_threshold(
    articles: Sequence[CodedArticle], seed: int
) -> tuple[Sequence[CodedArticle], Sequence[CodedArticle]]:
    # A source of claims alone, or a partial coding, would flatter precision.
    whole_sources = {article.source for article in articles if article.non_claims}
    unfit = {a.group for a in articles if not a.complete or a.source not in whole_sources}
    candidates = [article for article in articles if article.group not in unfit]
    rest, held_out = hold_out(candidates, assign_folds(candidates, _THRESHOLD_FOLDS, seed), 0)
    rest += [article for article in articles if article.group in unfit]
    enough = len(all_claims(held_out)) >= _FEWEST_THRESHOLD_CLAIMS
    if enough and has_both_classes(held_out) and has_both_classes(rest):
        return rest, held_out
    log.warning("Too few completely coded articles to choose a threshold on; it stays at 0.5.")
    return articles, []
