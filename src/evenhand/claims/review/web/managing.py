"""Routes for the project as a whole: its state, its sample, its detectors and its results."""

from dataclasses import asdict
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query

from evenhand.claims.corpora.articles import Article
from evenhand.claims.formats import Record
from evenhand.claims.review.agreement import measure_agreement
from evenhand.claims.review.detectors import Detectors
from evenhand.claims.review.jobs import Jobs, Lane
from evenhand.claims.review.names import category_labels
from evenhand.claims.review.project import Project
from evenhand.claims.review.queues import queue_sizes
from evenhand.claims.review.reader import records
from evenhand.claims.review.results import Format, Picture, Results
from evenhand.claims.review.sampling import STRATA, draw_sample

_TOTALS = """
SELECT count(*) AS articles, count(model) AS detected, count(*) - count(stratum) AS unsampled,
    total(finishers > 0) AS finished, total(finishers > 0 AND draw IS NULL) AS trainable,
    count(draw) AS drawn, total(finishers > 1) AS shared
FROM articles
"""


def project_routes(
    project: Project, detectors: Detectors, results: Results, jobs: Jobs
) -> APIRouter:
    routes = APIRouter(prefix="/api")

    @routes.get("/project")
    def overview(coder: str = "") -> Record:
        coders = project.rows("SELECT coder, sum(finished) AS finished FROM work GROUP BY coder")
        return {
            "name": project.path.stem,
            "path": str(project.path.resolve()),
            "identity": project.setting("identity"),
            "totals": dict(project.rows(_TOTALS)[0]),
            "queues": queue_sizes(project, coder),
            "strata": [dict(row) for row in project.rows(STRATA)],
            "coders": [dict(row) for row in coders],
            "codebook": project.setting("codebook_name"),
            "labels": category_labels(project),
            "detectors": detectors.listing(),
        }

    @routes.get("/agreement")
    def agreement() -> list[Record]:
        shared = map(Article.model_validate, records(project, project.numbers("finishers > 1")))
        return [asdict(each) for each in measure_agreement(shared)]

    @routes.post("/sample")
    def draw(size: Annotated[int, Query(ge=1)]) -> Record:
        return {"drawn": draw_sample(project, size)}

    @routes.get("/jobs")
    def statuses() -> dict[Lane, Record]:
        return jobs.statuses()

    @routes.delete("/jobs/{lane}")
    def stop(lane: Lane) -> None:
        jobs.stop(lane)

    @routes.post("/jobs/detect")
    def detect(detector: str) -> Record:
        return jobs.start("detector", "Finding claims", partial(detectors.detect, detector))

    @routes.post("/jobs/retrain")
    def retrain(detector: str) -> Record:
        return jobs.start("detector", "Training a detector", partial(detectors.retrain, detector))

    @routes.post("/jobs/codebook")
    def codebook() -> Record:
        work = partial(results.codebook, detectors.machine)
        return jobs.start("files", "Drafting a codebook", work)

    @routes.post("/jobs/counts")
    def counts(precision: float = 0.1) -> Record:
        return jobs.start("results", "Counting claims", partial(results.counts, precision))

    @routes.post("/jobs/network")
    def network(picture: Picture, suggestions: bool) -> Record:
        work = partial(results.network, picture, suggestions)
        return jobs.start("results", "Drawing the network", work)

    @routes.post("/jobs/export")
    def export(suffix: Format, suggestions: bool) -> Record:
        return jobs.start("results", "Exporting", partial(results.export, suffix, suggestions))

    return routes
