"""An audit's figures, whose field names are its JSON keys, and how they are shown."""

from dataclasses import dataclass

from evenhand.audit import Estimate
from evenhand.claims.evaluation.name_swap import SwapResult
from evenhand.claims.gold import Band
from evenhand.claims.metrics import GroupRecall
from evenhand.report import Plot, Report, Table
from evenhand.report.content import Cell, cell_text

_MEASURES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "f2": "F2",
    "token_f1": "F1 by token",
}
_STATEMENT_MEASURES = {
    "actor_local": "Actor, named in the sentence",
    "actor_elsewhere": "Actor, named elsewhere",
    "actor_any": "Actor, all claims",
    "actor_name": "Actor, by the name alone",
    "actor_precision": "Predicted actors that are coded",
    "polarity": "Polarity, mean recall",
    "categories": "Major categories, micro F1",
}


@dataclass(frozen=True)
class Measured:
    claims: int
    rate: Estimate | None


@dataclass(frozen=True)
class Missed:
    article: str
    start: int
    end: int
    text: str
    actor: str | None
    band: Band | None
    score: float | None


@dataclass(frozen=True)
class AuditFigures:
    model: str
    method: str | None
    threshold: float | None
    articles: int
    sentences: int
    claims: int
    caveats: list[str]
    overall: dict[str, Estimate | None]
    overall_at_half: dict[str, Estimate | None]
    bands: dict[Band, GroupRecall]
    frequency_gap: Estimate | None
    actor_kinds: dict[str, GroupRecall]
    name_swap: SwapResult
    name_swap_by_masking: dict[str, SwapResult]  # "masked" and "unmasked", of a language model
    organization_swap: SwapResult
    statements: dict[str, dict[str, Measured]]  # by measure, then "all" or a band
    missed: list[Missed]


def audit_report(figures: AuditFigures) -> Report:
    summary = [
        f"Detector {figures.model} on {figures.articles:,} articles, with {figures.sentences:,} "
        f"sentences and {figures.claims:,} coded claims. Rates are in percent, with 95% intervals "
        "from resampling whole articles.",
        _gap_verdict(figures.frequency_gap),
        *figures.caveats,
    ]
    bands = {band.label: group for band, group in figures.bands.items()}
    accuracy = {"Value": figures.overall}
    if figures.threshold is not None:
        own = f"At its threshold, {figures.threshold:.2f}"
        accuracy = {own: figures.overall, "At 0.5": figures.overall_at_half}
    of_people = {f", {how}": swap for how, swap in figures.name_swap_by_masking.items()}
    of_people = of_people or {"": figures.name_swap}
    flips = [
        [flip.text, f"{'found' if flip.detected else 'missed'}{how}", ", ".join(flip.changed_by)]
        for how, swap in [*of_people.items(), ("", figures.organization_swap)]
        for flip in swap.flips
    ]
    sections: list[Table | Plot] = [
        Table(
            "Accuracy",
            ["Measure", *accuracy],
            [
                [label, *(each[key] for each in accuracy.values())]
                for key, label in _MEASURES.items()
            ],
            "Precision: flagged sentences that overlap a coded claim. Recall: coded claims that a "
            "flagged sentence overlaps. F2 counts recall twice as much as precision.",
        ),
        _recall_table(
            "Recall by how often the actor spoke in the training data",
            "Band (claims in training)",
            bands,
            "Only claims that name their actor themselves.",
        ),
        _recall_table("Recall by kind of actor", "Kind", figures.actor_kinds),
        statement_table(figures.statements),
        *(
            _swap_table(f"The same claim under other people's names{how}", swap)
            for how, swap in of_people.items()
        ),
        _swap_table("The same claim under other organisations' names", figures.organization_swap),
        Table("Decisions that a name changed", ["Sentence", "As written", "Changed by"], flips),
        Table(
            f"Missed claims ({len(figures.missed):,}), rarest actors first",
            ["Claim", "Actor", "Band", "Article", "Score"],
            [[m.text, m.actor or "", m.band or "", m.article, m.score] for m in figures.missed],
        ),
    ]
    if any(group.recall for group in bands.values()):
        groups = {label: {"recall": group.recall} for label, group in bands.items()}
        sections.insert(1, Plot("Are rarely quoted actors found as often?", "Recall", groups))
    return Report("Whom does this detector overlook?", summary, sections, vars(figures))


def _gap_verdict(gap: Estimate | None) -> str:
    if gap is None:
        return (
            "Frequent and rare actors can't be compared: that takes claims of both, each with an "
            "actor and an actor_span."
        )
    verdict = "no clear difference"
    if gap.low > 0 or gap.high < 0:
        verdict = f"{'rare' if gap.low > 0 else 'frequent'} actors are overlooked more often"
    value, interval = cell_text(gap)
    return f"Recall for frequent actors minus that for rare ones: {value} {interval}, so {verdict}."


def _recall_table(
    title: str, heading: str, groups: dict[str, GroupRecall], note: str = ""
) -> Table:
    rows = [(label, group.claims, group.recall) for label, group in groups.items()]
    return Table(title, [heading, "Claims", "Recall"], rows, note)


def statement_table(statements: dict[str, dict[str, Measured]]) -> Table:
    rows: list[list[Cell]] = []
    for name, groups in statements.items():
        rates = [groups[key].rate if key in groups else None for key in ("all", *Band)]
        rows.append([_STATEMENT_MEASURES[name], groups["all"].claims, *rates])
    return Table(
        "What is right in the claims that are found, by the actor's band",
        ["Measure", "Claims", "All", *(band.label for band in Band)],
        rows,
        "An actor is right if it has the coded name, apart from case and inflection, or is found "
        "at the coded words.",
    )


def _swap_table(title: str, swap: SwapResult) -> Table:
    return Table(
        title,
        ["Name", "Tried", "Recall"],
        [
            [label, ", ".join(swap.names.get(label, ())), recall]
            for label, recall in swap.recall.items()
        ],
        f"Some name changes the decision in {'% '.join(cell_text(swap.changed))} of "
        f"{swap.sentences:,} sentences. All but the frequent names are fictional.",
    )
