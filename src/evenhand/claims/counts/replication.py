"""All that it takes to repeat a count, without a word of the articles: offsets and labels."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenhand.claims.corpora.articles import Article, Claim
from evenhand.claims.counts.figures import StratumSize
from evenhand.claims.counts.sample import Sample
from evenhand.claims.counts.tally import predictions

FORMAT_VERSION = 1
# Listed, because any other key may quote the text. So does a title.
_ABOUT_ARTICLE = {"id", "date", "source", "section"}
_ABOUT_CLAIM = {
    *("start", "end", "score", "actor", "actor_kind", "actor_span"),
    *("organization", "polarity", "categories"),
}


@dataclass(frozen=True)
class Replication:
    corpus: Iterable[Article]
    sample: Sample
    strata: list[StratumSize]
    model: str

    def write(self, path: Path) -> None:
        chances = {each.stratum: each.probability for each in self.strata}
        with path.open("w", encoding="utf-8", newline="\n") as file:
            for article in self.corpus:
                if stratum := self.sample.stratum_of(article.id):
                    design = {"stratum": stratum, "probability": chances[stratum]}
                    print(json.dumps(self._record(article) | design), file=file)

    def _record(self, article: Article) -> dict[str, Any]:
        checked = self.sample.articles.get(article.id)
        predicted = next(own for coding, own in predictions(article) if coding.coder == self.model)
        return {
            "format_version": FORMAT_VERSION,
            **article.model_dump(include=_ABOUT_ARTICLE, exclude_none=True),
            "length": len(article.text),
            "sha256": hashlib.sha256(article.text.encode()).hexdigest(),
            "predicted": _labels(predicted),
            "coded": _labels(checked.claims) if checked else None,
        }


def _labels(claims: Iterable[Claim]) -> list[dict[str, Any]]:
    return [claim.model_dump(include=_ABOUT_CLAIM, exclude_none=True) for claim in claims]
