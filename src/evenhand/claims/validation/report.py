"""A validation's figures, the verdict that they give, and how both are shown and saved."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from evenhand import __version__
from evenhand.audit import Estimate
from evenhand.claims.counts.paragraph import describe_model, listed, percent
from evenhand.claims.validation.networks import Agreement
from evenhand.claims.validation.statements import ConceptFigures, Share
from evenhand.numerals import counted
from evenhand.report import Amount, Cell, Report, Table
from evenhand.runs import check_output_folder, replacing_folder

# Rules of thumb, which docs/claims/validation.md explains.
_GOOD_CORRELATION, _GOOD_EDGES = 0.6, 0.5
_FEWEST_ARTICLES, _FEWEST_STATEMENTS = 10, 20
_WORST = 8

_STEPS = {
    "recall": "People's statements whose passage the model marked",
    "precision": "The model's statements in a passage that people coded",
    "actor": "Right actor, where both marked the passage",
    "organization": "Right organisation, where both marked the passage",
    "concept": "Right concept, where both marked the passage",
    "stance": "Right stance, where the concept is right",
    "stance_for": "... of statements for it",
    "stance_against": "... of statements against it",
}
_LOSSES = {
    "detection": "not detected",
    "actor": "wrong actor",
    "organization": "wrong organisation",
    "concept": "wrong concept",
    "stance": "wrong stance",
    "none": "all right",
}
_REMEDIES = {
    "detection": "Training the model on your checked articles may help it find them.",
    "actor": "A table of actors mends names that are only spelt in another way.",
    "organization": "A table of actors can give each person their organisation.",
    "concept": "Descriptions and examples in the codebook help, first for the worst concepts.",
    "stance": "Word each concept as something that one can be for or against.",
}


@dataclass(frozen=True)
class Validation:
    """The field names are JSON keys, but for `agreement`, whose own are."""

    agreement: Agreement
    articles: int
    coded: int  # statements
    predicted: int
    organizations: int  # in people's coding
    outside: int  # the model's statements by other organisations
    without_organization: int
    nodes: str  # "organizations", or "actors" if people recorded none
    steps: dict[str, Share]
    losses: dict[str, Share]
    concepts: list[ConceptFigures]
    model: dict[str, Any]
    min_score: float | None
    warnings: list[str]

    @property
    def noun(self) -> str:
        return self.nodes.replace("z", "s")


@dataclass(frozen=True, repr=False)
class ValidationReport(Report):
    def save(self, folder: str | PathLike[str], *, force: bool = False) -> Path:
        """Write report.html, report.json and methods.txt."""
        check_output_folder(Path(folder), force)
        with replacing_folder(Path(folder)) as staged:
            super().save(staged)
            (staged / "methods.txt").write_text(f"{self._figures['methods']}\n", encoding="utf-8")
        return Path(folder) / "report.html"


def validation_report(found: Validation) -> Report:
    (verdict, advice), paragraph = _verdict(found), _methods(found)
    estimates: dict[str, Estimate | None] = vars(found.agreement)
    figures = {
        **{name: each and each.value for name, each in estimates.items()},
        "intervals": {n: e and {"low": e.low, "high": e.high} for n, e in estimates.items()},
        "verdict": verdict,
        "advice": advice,
        **{name: value for name, value in vars(found).items() if name != "agreement"},
        "methods": paragraph,
    }
    summary = [
        advice,
        f"In {counted(found.articles, 'checked article')}, people coded "
        f"{counted(found.coded, 'statement')} and the model {found.predicted:,}.",
        *_greatest_loss(found),
        *found.warnings,
    ]
    sections = [
        *_tables(found),
        Table("Methods, to paste into a paper", ["Paragraph"], [[paragraph]]),
    ]
    return ValidationReport("How far can the model be trusted?", summary, sections, figures)


def _verdict(found: Validation) -> tuple[str, str]:
    # The unchecked network holds every organisation that the model names.
    r, edges = found.agreement.correlation, found.agreement.edges_all_organizations
    if found.articles < _FEWEST_ARTICLES or found.coded < _FEWEST_STATEMENTS:
        return "too_small", (
            "The checked sample is too small to tell whether the unchecked network is fit to use. "
            f"Check at least {_FEWEST_ARTICLES} articles, with {_FEWEST_STATEMENTS} statements in "
            "them."
        )
    if not r or not edges:
        return "too_small", (
            f"People's coding has too few ties between {found.noun} to tell whether the unchecked "
            "network is fit to use. Check more articles, and give claims an actor and a concept."
        )
    if r.low >= _GOOD_CORRELATION and edges.low >= _GOOD_EDGES:
        return "fit", (
            "The unchecked network is fit to use for the broad lines of the debate: it agrees well "
            "with people's. Read the statements behind any single tie before you rely on it."
        )
    weigh = "make the network with the checked articles, which weights the model's statements"
    if r.high >= _GOOD_CORRELATION and edges.high >= _GOOD_EDGES:
        return "uncertain", (
            "The unchecked network has not been shown fit to use: these articles leave it open. "
            f"Check more, and meanwhile {weigh}."
        )
    how = (
        "it resembles people's only in part"
        if r.low > 0
        else "its ties may agree with people's no better than chance"
    )
    return "unfit", (
        f"The unchecked network is not fit to use: {how}. Review the model's statements, or "
        f"{weigh}."
    )


def _greatest_loss(found: Validation) -> list[str]:
    step = max(_REMEDIES, key=lambda name: found.losses[name].count)
    if not (lost := found.losses[step].count):
        return []
    return [f"The greatest loss is '{_LOSSES[step]}', with {lost:,} of people's. {_REMEDIES[step]}"]


def _tables(found: Validation) -> list[Table]:
    agreement, noun = found.agreement, found.noun
    networks = {
        f"Edge F1, among people's {found.organizations:,} {noun}": agreement.edges,
        f"Edge F1, among all {noun}": agreement.edges_all_organizations,
        "Correlation of the ties (r)": agreement.correlation,
    }
    concepts: list[list[Cell]] = [
        [c.concept, c.coded, c.predicted, c.agreed, c.f1, c.mistaken_for or ""]
        for c in found.concepts
    ]
    errors = sum(c.agreed < max(c.coded, c.predicted) for c in found.concepts)
    headings = ["Concept", "People", "Model", "Both", "F1 in %", "Often taken for"]
    return [
        Table(
            "The two networks",
            ["", "With 95% interval"],
            [[name, e and Amount(e.value, e.low, e.high)] for name, e in networks.items()],
            f"An edge is one of the {noun} with a concept and a stance. Of the model's "
            f"{found.predicted:,} statements, {found.outside:,} are by {noun} that people did not "
            f"code, and {found.without_organization:,} by none. 1 is full agreement.",
        ),
        Table(
            "Each step",
            ["", "Right", "Of", "%"],
            [[_STEPS[name], s.count, s.of, s.share] for name, s in found.steps.items() if s.of],
        ),
        Table(
            "Where people's statements are lost",
            ["First fault", "Statements", "%"],
            [[_LOSSES[name], s.count, s.share] for name, s in found.losses.items() if s.of],
        ),
        Table(
            "The worst concepts",
            headings,
            concepts[: min(_WORST, errors)],
            "Those with the most errors. An edge counts once in each article.",
        ),
        Table("All concepts", headings, concepts, detail=True),
    ]


def _methods(found: Validation) -> str:
    agreement, steps, noun = found.agreement, found.steps, found.noun
    scored = "" if found.min_score is None else f" of a score from {found.min_score:g}"
    sentences = [
        *describe_model(found.model),
        f"With Evenhand {__version__}, we compared the model's {found.predicted:,} statements"
        f"{scored} with our own {found.coded:,} in {counted(found.articles, 'whole article')}.",
    ]
    if (recall := steps["recall"].share) and (precision := steps["precision"].share):
        sentences.append(
            f"The model marked the passage of {percent(recall)} of our statements, and "
            f"{percent(precision)} of its own lay in a passage that we coded."
        )
    named = {"actor": "actor", "organization": "organisation", "concept": "concept"}
    if right := [f"{word} in {percent(s)}" for n, word in named.items() if (s := steps[n].share)]:
        sentences.append(f"Where both marked a passage, it agreed on the {listed(right)}.")
    if stance := steps["stance"].share:
        sentences.append(f"Given the concept, it agreed on the stance in {percent(stance)}.")
    if agreement.edges and agreement.edges_all_organizations:
        sentences.append(
            f"The two sets of edges ({noun[:-1]}, concept and stance) agreed at an F1 of "
            f"{_figure(agreement.edges)} among the {found.organizations:,} {noun} that we coded, "
            f"and of {_figure(agreement.edges_all_organizations)} with the others that the model "
            "named."
        )
    if agreement.correlation:
        sentences.append(
            f"Over all pairs of our {noun}, the two one-mode networks (congruence minus conflict, "
            "normalised by average activity, with a statement counted once in an article) "
            f"correlated at r = {_figure(agreement.correlation)}."
        )
    sentences.append(
        "Intervals treat the article as the unit: by the jackknife for the networks, and by the "
        "bootstrap for the rest."
    )
    if _verdict(found)[0] == "too_small":
        sentences.append("The sample is too small for these figures to be trusted.")
    return " ".join(sentences + [w for w in found.warnings if "in view" in w or "at random" in w])


def _figure(estimate: Estimate) -> str:
    return f"{estimate.value:z.2f} (95% CI {estimate.low:z.2f} to {estimate.high:z.2f})"
