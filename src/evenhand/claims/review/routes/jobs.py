"""Routes that start, watch and stop slow work."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query

from evenhand.claims.review.detectors import Detectors
from evenhand.claims.review.drafts import draft_concepts, similar_actors
from evenhand.claims.review.editing import Name
from evenhand.claims.review.jobs import Jobs, Lane
from evenhand.claims.review.likely_concepts import LikelyConcepts
from evenhand.claims.review.results import Export, FigureChoice, NetworkChoice, Results
from evenhand.claims.review.retrain import retrain
from evenhand.claims.review.suggest import suggest
from evenhand.claims.schema import Record


def job_routes(
    detectors: Detectors, likely: LikelyConcepts, results: Results, jobs: Jobs
) -> APIRouter:
    routes = APIRouter(prefix="/jobs")

    @routes.get("")
    def statuses() -> dict[Lane, Record]:
        return jobs.statuses()

    @routes.delete("/{lane}")
    def stop(lane: Lane) -> None:
        jobs.stop(lane)

    @routes.post("/detect")
    def detect(detector: str, coder: Name) -> Record:
        return jobs.start(
            "detector", "Finding claims", partial(suggest, detectors, detector, coder)
        )

    @routes.post("/retrain")
    def train(detector: str) -> Record:
        return jobs.start("detector", "Training a detector", partial(retrain, detectors, detector))

    @routes.post("/draft")
    def draft(coder: Name) -> Record:
        work = partial(draft_concepts, detectors.project, detectors.machine, coder)
        return jobs.start("concepts", "Drafting a codebook", work)

    @routes.post("/propose")
    def propose() -> Record:
        return jobs.start("proposals", "Proposing concepts", likely.propose)

    @routes.post("/codebook")
    def codebook() -> Record:
        return jobs.start("concepts", "Saving the codebook", results.codebook)

    @routes.post("/similar")
    def similar() -> Record:
        return jobs.start("actors", "Comparing names", partial(similar_actors, detectors.project))

    @routes.post("/counts")
    def counts(precision: Annotated[float, Query(gt=0, lt=1)] = 0.1) -> Record:
        return jobs.start("results", "Counting claims", partial(results.counts, precision))

    @routes.post("/network")
    def network(choice: Annotated[NetworkChoice, Query()]) -> Record:
        return jobs.start("results", "Drawing the network", partial(results.network, choice))

    @routes.post("/figure")
    def figure(choice: Annotated[FigureChoice, Query()]) -> Record:
        return jobs.start("results", "Drawing the figure", partial(results.figure, choice))

    @routes.post("/validation")
    def validation() -> Record:
        return jobs.start("validation", "Comparing with the sample", results.validation)

    @routes.post("/export")
    def export(choice: Annotated[Export, Query()]) -> Record:
        return jobs.start("results", "Exporting", partial(results.export, choice))

    return routes
