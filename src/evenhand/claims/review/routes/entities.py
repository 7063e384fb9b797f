"""Routes that list and change a project's actors and concepts."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from evenhand.claims.project.database import Database, Project
from evenhand.claims.project.history import Step
from evenhand.claims.project.index import catch_up, writing
from evenhand.claims.review import actors, codebook
from evenhand.claims.review.editing import Name
from evenhand.claims.schema import Record


class Merger(BaseModel):
    keys: list[str]
    into: Name


def take(project: Project, work: Callable[[Database], Step]) -> Record:
    """Take a step, and return what the page needs to undo it. Nothing if it changed nothing."""
    with writing(project) as db:
        step = work(db)
        is_stored = db.execute("SELECT 1 FROM steps WHERE id = ?", (step.id,)).fetchone()
    catch_up(project)
    return {"step": step.id, "title": step.title} if is_stored else {}


def entity_routes(project: Project) -> APIRouter:
    routes = APIRouter()

    @routes.get("/actors")
    def list_actors(search: str = "", limit: Annotated[int, Query(ge=1, le=10**5)] = 100) -> Record:
        with project.transaction() as db:
            return actors.list_actors(db, search, limit)

    @routes.put("/actors")
    def change_actor(coder: Name, key: str, actor: actors.Actor) -> Record:
        return take(project, lambda db: actors.change_actor(db, key, actor, coder))

    @routes.post("/actors/merge")
    def merge_actors(coder: Name, merger: Merger) -> Record:
        return take(project, lambda db: actors.merge_actors(db, merger.keys, merger.into, coder))

    @routes.post("/actors/split")
    def split_actor(coder: Name, key: str) -> Record:
        return take(project, lambda db: actors.split_off(db, key, coder))

    @routes.get("/concepts")
    def list_concepts() -> list[Record]:
        with project.transaction() as db:
            return codebook.list_concepts(db)

    @routes.put("/concepts")
    def change_concept(coder: Name, concept: codebook.Concept, key: str | None = None) -> Record:
        return take(project, lambda db: codebook.change_concept(db, key, concept, coder))

    @routes.post("/concepts/merge")
    def merge_concepts(coder: Name, merger: Merger) -> Record:
        return take(
            project, lambda db: codebook.merge_concepts(db, merger.keys, merger.into, coder)
        )

    @routes.post("/concepts/split")
    def split_concept(coder: Name, key: str) -> Record:
        return take(project, lambda db: codebook.split_concept(db, key, coder))

    return routes
