"""How counts are shown and saved, with all that it takes to repeat them."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any

from evenhand import tables
from evenhand.claims.checked import Sample, predictions
from evenhand.claims.counts.estimates import FEWEST_ARTICLES, Count, CountFigures, StratumSize
from evenhand.claims.counts.paragraph import methods_paragraph
from evenhand.claims.schema import Article, Claim
from evenhand.numerals import counted
from evenhand.report import Cell, Report, Table
from evenhand.runs import check_output_folder, replacing_folder

# All that it takes to repeat a count, without a word of the articles: offsets and labels.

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
                if (stratum := self.sample.stratum_of(article.id)) is not None:
                    design = {"stratum": stratum, "probability": chances[stratum]}
                    print(json.dumps(self._record(article) | design), file=file)

    def _record(self, article: Article) -> dict[str, Any]:
        checked = self.sample.articles.get(article.id)
        predicted = {c.coder: own for c, own in predictions(article)}.get(self.model, [])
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


# How counts are shown and saved.

_COLUMNS = ["Raw count", "Corrected", "95% from", "to", "Found in", "Note"]
_FOUND_IN = (
    "Found in: the checked articles in which the model or people found such a claim. With fewer "
    f"than {FEWEST_ARTICLES} there is too little data to trust an interval."
)
_NAMELESS = {
    "actor": "(no actor)",
    "organization": "(no organization)",
    "category": "(no category)",
    "month": "(no date)",
}


@dataclass(frozen=True, repr=False)
class CountReport(Report):
    _counts: CountFigures
    _replication: Replication

    def save(self, folder: str | PathLike[str], *, force: bool = False) -> Path:
        """Write report.html, report.json, counts.csv, methods.txt and replication.jsonl."""
        check_output_folder(Path(folder), force)
        with replacing_folder(Path(folder)) as staged:
            super().save(staged)
            tables.write(_all_rows(self._counts), staged / "counts.csv")
            paragraph = methods_paragraph(self._counts)
            (staged / "methods.txt").write_text(paragraph + "\n", encoding="utf-8")
            self._replication.write(staged / "replication.jsonl")
        return Path(folder) / "report.html"


def count_report(figures: CountFigures, replication: Replication) -> Report:
    total, paragraph = figures.total, methods_paragraph(figures)
    raw = f"The model's raw count is {total.predicted:,}."
    summary = [
        f"About {total.estimate:,.0f} claims (95% interval {total.low:,.0f} to {total.high:,.0f}) "
        f"in {figures.articles:,} articles, of which {figures.checked:,} were checked. {raw}",
        _advice(figures),
    ]
    if figures.exact:
        summary = [
            f"{counted(total.coded_in_sample, 'claim')} in {counted(figures.articles, 'article')}. "
            "People have coded all of them, so the counts are exact.",
            *[raw] * bool(figures.model["name"]),
        ]
    summary += figures.warnings
    sections = [
        Table("Total", ["Claims", *_COLUMNS], [_row("All", total)], _FOUND_IN),
        Table("Methods, to paste into a paper", ["Paragraph"], [[paragraph]]),
        *(_table(variable, counts) for variable, counts in figures.by.items()),
    ]
    keys = vars(figures) | {"methods": paragraph}
    return CountReport("How many claims are there?", summary, sections, keys, figures, replication)


def _advice(figures: CountFigures) -> str:
    precision = figures.precision
    if precision.reached is None:
        return "No claim is known, so there is no precision to give."
    start = f"The total is known to within ±{precision.reached:.0%}"
    wanted = f"±{100 * precision.wanted:g}%"
    if not precision.more_articles:
        return f"{start}, so no more articles are needed for {wanted}."
    noun = "article" if precision.more_articles == 1 else "articles"
    return f"{start}. To reach {wanted}, check about {precision.more_articles:,} more {noun}."


def _table(variable: str, counts: Sequence[Count]) -> Table:
    rows = [_row(count.name or _NAMELESS[variable], count) for count in counts]
    return Table(f"By {variable}", [variable.title(), *_COLUMNS], rows)


def _row(label: str, count: Count) -> list[Cell]:
    figures = (None if x is None else round(x) for x in (count.estimate, count.low, count.high))
    return [label, count.predicted, *figures, count.articles_in_sample, count.warning or ""]


def _all_rows(figures: CountFigures) -> Iterator[Sequence[object]]:
    yield "by", *(field.name for field in fields(Count))
    for variable, counts in {"total": [figures.total], **figures.by}.items():
        yield from ((variable, *astuple(count)) for count in counts)
