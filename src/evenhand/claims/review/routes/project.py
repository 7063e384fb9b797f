"""Routes for the project as a whole: its state, its sample, its history and its conflicts."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query

from evenhand.claims.project.concepts import codebook_digest
from evenhand.claims.project.entities import directory
from evenhand.claims.project.records import records
from evenhand.claims.project.sample import strata
from evenhand.claims.review.agreement import measure_agreement
from evenhand.claims.review.conflicts import Choice, list_conflicts, settle
from evenhand.claims.review.detectors import Detectors
from evenhand.claims.review.editing import Name
from evenhand.claims.review.queues import queue_sizes
from evenhand.claims.review.random_sample import draw_sample
from evenhand.claims.review.routes.entities import take
from evenhand.claims.review.steps import list_steps, undo_step
from evenhand.claims.schema import Article, Record

_TOTALS = """
SELECT count(*) AS articles, count(model) AS detected, count(*) - count(stratum) AS unsampled,
    total(finishers > 0) AS finished, total(finishers > 0 AND draw IS NULL) AS trainable,
    count(draw) AS drawn, total(finishers > 1) AS shared,
    (SELECT total(claims) FROM articles JOIN readings USING (model)
        WHERE article = number) AS found,
    (SELECT count(*) FROM articles JOIN readings USING (model) WHERE article = number
        AND model = :model AND codebook IS NOT :digest AND codebook IS NOT '?') AS other_codebook,
    (SELECT count(*) FROM (SELECT DISTINCT article, coder, subject FROM statements
        WHERE status = 'accepted')) AS accepted,
    (SELECT count(*) FROM statements WHERE status = 'proposed') AS proposed,
    (SELECT count(*) FROM conflicts) AS conflicts
FROM articles
"""
# Whether a reviewed claim has no concept, or is older than one of the codebook's.
_UNREACHED = """
SELECT EXISTS (SELECT 1 FROM statements WHERE status = 'accepted' AND concept IS NULL)
    OR (SELECT min(time) FROM changes WHERE kind = 'decision')
    < (SELECT max(time) FROM changes WHERE kind = 'concept' AND subject = 'listed')
"""


def project_routes(detectors: Detectors) -> APIRouter:
    routes, project = APIRouter(), detectors.project

    @routes.get("/project")
    def overview(coder: str = "") -> Record:
        offer = detectors.offer(detectors.in_use())
        with project.transaction() as db:
            concepts, sizes = directory(db).concepts, list(map(dict, strata(db)))
            digest = codebook_digest(concepts)
            wanted = {"digest": offer.reading(concepts), "model": offer.info.name}
            totals = dict(db.execute(_TOTALS, wanted).fetchone())
        coders = project.rows("SELECT coder, sum(finished) AS finished FROM work GROUP BY coder")
        return {
            "name": project.path.stem,
            "path": str(project.path.resolve()),
            "identity": project.setting("identity"),
            "totals": totals | {"learnt_from_sample": detectors.learnt_from_sample()},
            "queues": queue_sizes(project, coder),
            "strata": sizes,
            "coders": list(map(dict, coders)),
            "codebook": {concepts.name(k): concepts.get(k, "description") for k in concepts.listed},
            "needs_proposals": project.setting("proposed_for") != digest
            and project.value(_UNREACHED),
            "detectors": detectors.listing(),
        }

    @routes.get("/agreement")
    def agreement() -> list[Record]:
        shared = map(Article.model_validate, records(project, project.numbers("finishers > 1")))
        return [asdict(each) for each in measure_agreement(shared)]

    @routes.post("/sample")
    def draw(size: Annotated[int, Query(ge=1)], coder: str = "") -> Record:
        return {"drawn": draw_sample(project, size, author=coder)}

    @routes.get("/steps")
    def steps(limit: Annotated[int, Query(ge=1, le=10**5)] = 100) -> list[Record]:
        return list_steps(project, limit)

    @routes.delete("/steps/{step}")
    def undo(step: str, coder: Name) -> Record:
        return {"message": undo_step(project, step, coder)}

    @routes.get("/conflicts")
    def conflicts() -> list[Record]:
        with project.transaction() as db:
            return list_conflicts(db)

    @routes.post("/conflicts")
    def settle_conflict(coder: Name, choice: Choice) -> Record:
        return take(project, lambda db: settle(db, choice, coder))

    return routes
