"""The paper's Tables 1 to 5, with the intervals and paired tests that it lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.audit import Resampled, gap, holm, paired_difference, rate
from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.gold import SEEN_BANDS, Band, CodedArticle, all_claims, count_actors
from evenhand.claims.methods import Method
from evenhand.claims.metrics import Evaluation, band_of_local
from evenhand.report import Cell, Plot, Report, Table

_OVERALL = {"precision": "Precision", "recall": "Recall", "f2": "F2"}
_TESTED = _OVERALL | {"rare": "Recall, rare actors", "gap": "High minus rare"}


@dataclass(frozen=True)
class HeldOutScores:
    scores: NDArray[np.float64]
    threshold: float  # of the model that held this article out


@dataclass(frozen=True)
class Experiment:
    articles: Sequence[CodedArticle]
    predictions: Mapping[Method, dict[str, HeldOutScores]]  # by article id

    def evaluate(self, method: Method, threshold: float | None, seed: int) -> Evaluation:
        ordered = (self.predictions[method][article.id] for article in self.articles)
        flagged = [each.scores >= (threshold or each.threshold) for each in ordered]
        return Evaluation(self.articles, flagged, seed)


def comparison_report(
    recipe: TrainingConfig, folds: int, inside: Experiment, outside: Experiment | None
) -> Report:
    counts = count_actors(all_claims(inside.articles))
    experiments = {"in_domain": inside} | ({"cross_domain": outside} if outside else {})
    figures: dict[str, Any] = {
        "recipe": recipe.model_dump(exclude={"method"}),
        "folds": folds,
        "actors": _actor_figures(inside, counts, recipe.seed),
    }
    sections: list[Table | Plot] = [_actor_table(figures["actors"])]
    for key, experiment in experiments.items():
        figures[key] = {
            "tuned": _method_figures(experiment, counts, None, recipe.seed),
            "at_half": _method_figures(experiment, counts, 0.5, recipe.seed),
        }
        sections += _experiment_sections(figures[key], is_inside=experiment is inside)
    top = "layer" if recipe.layers == 1 else f"{recipe.layers} layers"
    mode = "full fine-tuning" if recipe.full else f"LoRA on the top {top}"
    summary = [
        f"{len(inside.articles):,} articles with {len(all_claims(inside.articles)):,} claims, in "
        f"{folds} folds by article. {recipe.encoder} with {mode}, {recipe.epochs} epochs, seed "
        f"{recipe.seed}; person tagger: {recipe.tagger}.",
        "Rates are in percent, with 95% intervals from resampling whole articles. They leave out "
        "the variation between training runs. A tuned threshold has the best F2 on articles set "
        "aside from that model's training data. Tables are numbered as in Dayanik and Padó (2020).",
    ]
    return Report("Which method is fairest to rare actors?", summary, sections, figures)


def _actor_figures(inside: Experiment, counts: Mapping[str, int], seed: int) -> dict[str, Any]:
    standard, claims = inside.evaluate(Method.STANDARD, None, seed), all_claims(inside.articles)
    figures = {}
    for name, bands in {"all": SEEN_BANDS, **{band.value: (band,) for band in SEEN_BANDS}}.items():
        actors = [claim.actor for claim in claims if band_of_local(claim, counts) in bands]
        recall = rate(standard.recall_in(counts, *bands))
        figures[name] = {"actors": len(set(actors)), "claims": len(actors), "recall": recall}
    return figures


def _actor_table(actors: dict[str, Any]) -> Table:
    rows = {"actors": "Unique actors", "claims": "Claims", "recall": "Recall of standard"}
    return Table(
        "Table 1. Claims that name their actor, by the actor's number of claims",
        ["", "All", *(band.label for band in SEEN_BANDS)],
        [[label, *(band[key] for band in actors.values())] for key, label in rows.items()],
    )


def _method_figures(
    experiment: Experiment, counts: Mapping[str, int], threshold: float | None, seed: int
) -> dict[Method, dict[str, Any]]:
    figures: dict[Method, dict[str, Any]] = {}
    tested: dict[Method, dict[str, Resampled]] = {}
    for method in experiment.predictions:
        evaluation = experiment.evaluate(method, threshold, seed)
        overall = evaluation.headline()
        bands = {band: evaluation.recall_in(counts, band) for band in Band}
        high, rare = bands[Band.HIGH], evaluation.recall_in(counts, Band.LOW, Band.UNSEEN)
        tested[method] = overall | {"rare": rare, "gap": high - rare}
        figures[method] = {key: rate(ratio) for key, ratio in overall.items()} | {
            "bands": {b: {"claims": int(r.items), "recall": rate(r)} for b, r in bands.items()},
            "frequency_gap": gap(high, rare),
            "against_standard": {},
        }
    baseline = tested.pop(Method.STANDARD)
    for key in _TESTED:
        differences = {m: paired_difference(own[key], baseline[key]) for m, own in tested.items()}
        known = {method: result for method, result in differences.items() if result}
        adjusted = holm([p_value for _, p_value in known.values()])
        for (method, (difference, p_value)), p_holm in zip(known.items(), adjusted, strict=True):
            test = {"difference": difference, "p": p_value, "p_holm": p_holm}
            figures[method]["against_standard"][key] = test
    return figures


def _experiment_sections(figures: dict[str, Any], is_inside: bool) -> list[Table | Plot]:
    number, where = (2, "In the corpus") if is_inside else (4, "In the other domain")
    bands = SEEN_BANDS if is_inside else tuple(Band)
    sections: list[Table | Plot] = []
    for key, label in {"tuned": "tuned threshold", "at_half": "threshold 0.5"}.items():
        methods = figures[key]
        by_band = methods[Method.STANDARD]["bands"]
        sizes = ", ".join(f"{by_band[band]['claims']:,} {band}" for band in bands)
        sections += [
            Table(
                f"Table {number}. {where}: all claims ({label})",
                ["Method", *_OVERALL.values(), "F1 by token"],
                [[m, *(own[k] for k in [*_OVERALL, "token_f1"])] for m, own in methods.items()],
            ),
            Table(
                f"Table {number + 1}. {where}: recall by actor frequency ({label})",
                ["Method", *(band.label for band in bands), _TESTED["gap"]],
                [
                    [
                        method,
                        *(own["bands"][band]["recall"] for band in bands),
                        own["frequency_gap"],
                    ]
                    for method, own in methods.items()
                ],
                f"Claims that name their actor: {sizes}. "
                "Bands count an actor's claims in the training corpus; rare means 1 or none.",
            ),
            _test_table(f"{where}: each method minus standard ({label})", methods),
        ]
    groups = {
        method: {band.label: own["bands"][band]["recall"] for band in bands}
        for method, own in figures["tuned"].items()
    }
    sections.insert(2, Plot(f"{where}: recall by actor frequency", "Recall", groups))
    return sections


def _test_table(title: str, methods: dict[Method, dict[str, Any]]) -> Table:
    rows: list[list[Cell]] = [
        [method, _TESTED[key], test["difference"], test["p"], test["p_holm"]]
        for method, own in methods.items()
        for key, test in own["against_standard"].items()
    ]
    note = "Paired on the same resamples. Holm's p allows for testing several methods on a measure."
    return Table(title, ["Method", "Measure", "Difference", "p", "Holm's p"], rows, note)
