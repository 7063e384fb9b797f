"""Routes for reading and deciding. Each answers at once."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Path, Query

from evenhand.claims.formats import Record
from evenhand.claims.formats.codings import is_detector
from evenhand.claims.review import names
from evenhand.claims.review.decisions import Work
from evenhand.claims.review.desk import Desk
from evenhand.claims.review.project import Project
from evenhand.claims.review.queues import Queue, list_queue, queue_size
from evenhand.claims.review.steps import Name, Step, take_step, undo_step
from evenhand.errors import EvenhandError

Number = Annotated[int, Path(ge=1, lt=2**63)]


def review_routes(project: Project) -> APIRouter:
    routes = APIRouter(prefix="/api")

    def change(number: int, coder: str, action: Callable[[Work], None]) -> Record:
        with project.transaction(write=True) as db:
            work = Work(db, number, coder)
            query = "SELECT 1 FROM suggestions WHERE article = ? AND model = ?"
            if is_detector(coder) or db.execute(query, (number, coder)).fetchone():
                raise EvenhandError(f"'{coder}' is a detector's name. Choose another for yourself.")
            action(work)
            return Desk(work).to_dict()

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
            return Desk(Work(db, number, coder)).to_dict()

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
    def complete(field: names.Field, typed: str = "") -> list[Record]:
        return names.complete(project, field, typed)

    return routes
