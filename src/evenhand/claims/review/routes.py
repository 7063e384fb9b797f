"""The routes that the review page calls. They are for that page alone."""

import shutil
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import fastapi
from fastapi import APIRouter, Query

from evenhand.claims.importing.read import read
from evenhand.claims.project.autocomplete import Field, category_labels, complete
from evenhand.claims.project.database import Project, store_codebook
from evenhand.claims.project.decisions import Work
from evenhand.claims.project.records import records
from evenhand.claims.review.add_articles import add_articles
from evenhand.claims.review.agreement import measure_agreement
from evenhand.claims.review.editing import ArticleView, Name, Step, take_step, undo_step
from evenhand.claims.review.jobs import Jobs, Lane, Outcome
from evenhand.claims.review.queues import Queue, list_queue, queue_size, queue_sizes
from evenhand.claims.review.random_sample import STRATA, draw_sample
from evenhand.claims.review.results import Format, Picture, Results
from evenhand.claims.review.suggest import Detectors
from evenhand.claims.schema import Article, Record, is_detector
from evenhand.errors import EvenhandError

# Routes for reading and deciding. Each answers at once.

Number = Annotated[int, fastapi.Path(ge=1, lt=2**63)]


def review_routes(project: Project) -> APIRouter:
    routes = APIRouter(prefix="/api")

    def change(number: int, coder: str, action: Callable[[Work], None]) -> Record:
        with project.transaction(write=True) as db:
            work = Work(db, number, coder)
            query = "SELECT 1 FROM suggestions WHERE article = ? AND model = ?"
            if is_detector(coder) or db.execute(query, (number, coder)).fetchone():
                raise EvenhandError(f"'{coder}' is a detector's name. Choose another for yourself.")
            action(work)
            return ArticleView(work).to_dict()

    @routes.get("/queues/{queue}")
    def queue(
        queue: Queue,
        coder: Name,
        search: str = "",
        limit: Annotated[int, Query(ge=1, le=10**6)] = 40,
    ) -> Record:
        articles = list_queue(project, queue, coder, search, limit)
        return {"articles": articles, "size": queue_size(project, queue, coder)}

    @routes.get("/articles/{number}")
    def article(number: Number, coder: Name) -> Record:
        with project.transaction() as db:
            return ArticleView(Work(db, number, coder)).to_dict()

    @routes.post("/articles/{number}/steps")
    def decide(number: Number, coder: Name, step: Step) -> Record:
        return change(number, coder, lambda work: take_step(work, step))

    @routes.delete("/articles/{number}/steps/{step}")
    def undo(number: Number, coder: Name, step: str) -> Record:
        return change(number, coder, lambda work: undo_step(work, step))

    @routes.post("/articles/{number}/reveal")
    def reveal(number: Number, coder: Name) -> Record:
        return change(number, coder, lambda work: work.note("saw_suggestions", True))

    @routes.get("/names/{field}")
    def names(field: Field, typed: str = "") -> list[Record]:
        return complete(project, field, typed)

    return routes


# Routes for the project as a whole: its state, its sample, its detectors and its results.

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


# Routes for files from the page. They come one by one into a batch, which is then added.

Batch = Annotated[str, fastapi.Path(pattern=r"^[0-9a-f-]{1,40}$")]


def upload_routes(project: Project, folder: Path, jobs: Jobs) -> APIRouter:
    routes = APIRouter(prefix="/api/uploads")

    @routes.put("/{batch}")
    async def upload(batch: Batch, name: str, request: fastapi.Request) -> None:
        home = (folder / batch).resolve()
        path = (home / name.replace("\0", "")).resolve()
        if home not in path.parents:
            raise EvenhandError(f"'{name}' can't be a file's name. Rename the file.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)

    @routes.post("/{batch}/articles")
    def articles(batch: Batch) -> Record:
        return jobs.start("files", "Adding files", partial(add, folder / batch, False))

    @routes.post("/{batch}/codebook")
    def codebook(batch: Batch) -> Record:
        return jobs.start("files", "Adding the codebook", partial(add, folder / batch, True))

    def add(home: Path, is_codebook: bool) -> Outcome:
        try:
            if is_codebook:
                return Outcome(store_codebook(project, min(home.iterdir())))
            return Outcome(add_articles(project, read(home)))
        finally:
            shutil.rmtree(home, ignore_errors=True)

    return routes
