"""Routes for reading and deciding. Each answers at once, but for the one that asks a model."""

from typing import Annotated

import fastapi
from fastapi import APIRouter, BackgroundTasks, Query

from evenhand.claims.project.article import ArticleState
from evenhand.claims.project.autocomplete import Field, complete
from evenhand.claims.project.database import Project
from evenhand.claims.project.decisions import is_finished
from evenhand.claims.project.history import Step
from evenhand.claims.project.index import follow, writing
from evenhand.claims.review.editing import Desk, KeyPress, Name
from evenhand.claims.review.likely_concepts import LikelyConcepts
from evenhand.claims.review.queues import Queue, articles_before, list_queue
from evenhand.claims.review.statements import Batch, Filter, decide_many, list_statements
from evenhand.claims.review.wording import for_page
from evenhand.claims.schema import Record

Number = Annotated[int, fastapi.Path(ge=1, lt=2**63)]
_KEEP_ORDER = ("all", "finished")


def coding_routes(project: Project, likely: LikelyConcepts) -> APIRouter:
    routes = APIRouter()

    def note_seen(number: int, coder: str) -> None:
        with writing(project) as db:
            Desk(ArticleState(db, number), coder).note_seen()

    @routes.get("/queues/{queue}")
    def queue(
        queue: Queue,
        coder: Name,
        visited: Annotated[list[int], Query(default_factory=list)],
        search: str = "",
        limit: Annotated[int, Query(ge=1, le=10**6)] = 40,
        reaching: Annotated[int, Query(ge=0, lt=2**63)] = 0,  # an article that is to be listed
    ) -> Record:
        if reaching and queue in _KEEP_ORDER:
            limit = max(limit, articles_before(project, queue, coder, reaching) + 3)
        return list_queue(project, queue, coder, search, limit, visited)

    @routes.get("/articles/{number}")
    def article(number: Number, coder: Name, later: BackgroundTasks) -> Record:
        with project.transaction() as db:
            desk = Desk(ArticleState(db, number), coder)
            shown, is_new = desk.to_dict(), not desk.state.saw_suggestions(coder)
        if is_new and desk.suggestions and not is_finished(desk.decisions):
            later.add_task(note_seen, number, coder)
        return shown

    @routes.post("/articles/{number}/steps")
    def decide(number: Number, coder: Name, press: KeyPress) -> Record:
        with writing(project) as db:
            desk = Desk(ArticleState(db, number), coder)
            if not db.execute("SELECT 1 FROM steps WHERE id = ?", (press.name,)).fetchone():
                desk.take(Step("decide", coder, id=press.name), press.changes)
            return desk.afresh().to_dict()

    @routes.delete("/articles/{number}/steps/{step}")
    def undo(number: Number, coder: Name, step: str, name: Name) -> Record:
        with project.transaction(write=True) as db:
            desk = Desk(ArticleState(db, number), coder)
            desk.undo(step, name)
            follow(db, [desk.state.key])
            return desk.afresh().to_dict()

    @routes.post("/articles/{number}/reveal")
    def reveal(number: Number, coder: Name) -> Record:
        note_seen(number, coder)
        with project.transaction() as db:
            return Desk(ArticleState(db, number), coder).to_dict()

    @routes.get("/articles/{number}/concepts")
    def concepts(number: Number, coder: Name) -> Record:
        found = likely.for_desk(number, coder)
        return found | {"trouble": found["trouble"] and for_page(found["trouble"])}

    @routes.get("/names/{field}")
    def names(
        field: Field, coder: Name, typed: str = "", article: Annotated[int, Query(lt=2**63)] = 0
    ) -> list[Record]:
        with project.transaction() as db:
            query = "SELECT 1 FROM work WHERE article = ? AND coder != ?"
            is_second_opinion = db.execute(query, (article, coder)).fetchone()
            return complete(db, field, typed, coder if is_second_opinion else None)

    @routes.get("/statements")
    def statements(wanted: Annotated[Filter, Query()]) -> Record:
        with writing(project) as db:
            return list_statements(db, wanted)

    @routes.post("/statements")
    def decide_statements(coder: Name, batch: Batch) -> Record:
        with writing(project) as db:
            return {"step": batch.name, "title": decide_many(db, batch, coder)}

    return routes
