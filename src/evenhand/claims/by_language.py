"""Saved copies of an earlier bundled detector: a model for German, and one for other languages."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from evenhand.claims.coder import CoderInfo, Prediction, Select, SplitArticle, Verdict
from evenhand.claims.languages import guess_language
from evenhand.claims.schema import Article, Claim

GERMAN = "de"  # also the folder, inside a detector's, of the one for German


def combined(german: CoderInfo, others: CoderInfo) -> CoderInfo:
    digest = hashlib.sha256(f"{german.name} {others.name}".encode()).hexdigest()[:8]
    return replace(
        others,
        name=f"{others.name.rpartition('-')[0]}-{digest}",
        settings={**german.settings, "other_languages": others.settings["encoder"]},
        manifest={**others.manifest, GERMAN: german.manifest["model"]},
        threshold=german.threshold,
        actor_counts={**(others.actor_counts or {}), **(german.actor_counts or {})},
        training_articles=german.training_articles | others.training_articles,
    )


@dataclass
class ByLanguage:
    """Both have the same threshold. Each is loaded when an article first needs it."""

    german: Any
    others: Any

    @cached_property
    def info(self) -> CoderInfo:
        return combined(self.german.info, self.others.info)

    def predict(
        self, articles: Iterable[SplitArticle], select: Select | None = None
    ) -> Iterator[Prediction]:
        for is_german, run in groupby(articles, lambda each: guess_language(each.text) == GERMAN):
            yield from (self.german if is_german else self.others).predict(run, select)

    def classify(self, claims: Sequence[tuple[Article, Claim]]) -> list[list[Verdict]]:
        return [[] for _ in claims]

    def save(self, folder: Path) -> None:
        self.others.save(folder)
        self.german.save(folder / GERMAN)
