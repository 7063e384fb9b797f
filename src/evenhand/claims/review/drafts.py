"""First drafts from a project's claims: a codebook, and the names that may be one actor's."""

import tempfile
from collections import defaultdict
from pathlib import Path

from evenhand import tables
from evenhand.claims.actors.draft_aliases import draft_actors
from evenhand.claims.codebook import read_codebook
from evenhand.claims.project.database import Project
from evenhand.claims.project.history import Step
from evenhand.claims.review.codebook import use_codebook
from evenhand.claims.review.detectors import RuntimeOptions
from evenhand.claims.review.jobs import Outcome
from evenhand.claims.review.snapshots import as_they_stand, snapshot
from evenhand.errors import EvenhandError
from evenhand.numerals import counted


def draft_concepts(project: Project, machine: RuntimeOptions, author: str) -> Outcome:
    from evenhand.claims.categories.clustering import draft_codebook

    corpus = snapshot(project, narrow=as_they_stand(suggestions=True))
    if not any(article.claims for article in corpus):
        raise EvenhandError("A draft is made from claims. Run the detector first.")
    rows = draft_codebook(corpus, None, machine.embedder, machine.device, seed=0)
    # With no codes, a concept goes by its name wherever the project is read.
    kept = [at for at, heading in enumerate(rows[0]) if heading != "code"]
    with tempfile.TemporaryDirectory() as folder:
        tables.write(
            [[row[at] for at in kept] for row in rows], path := Path(folder) / "draft.xlsx"
        )
        said = use_codebook(
            project, read_codebook(path), Step("file", author, "Drafted a codebook")
        )
    return Outcome(f"{said} They are only groups of similar claims: rename and merge them.")


def similar_actors(project: Project) -> Outcome:
    corpus = snapshot(project, narrow=as_they_stand(suggestions=True, every_coder=True))
    if not any(claim.actor for article in corpus for claim in article.claims or []):
        raise EvenhandError("No claim has an actor yet.")
    groups = defaultdict(list)
    for alias, actor, *_ in draft_actors(corpus)[1:]:
        if alias != actor:
            groups[actor].append(alias)
    message = (
        f"{counted(len(groups), 'actor')} may have several names."
        if groups
        else "No two names look alike."
    )
    return Outcome(message, details={"groups": [{"into": k, "keys": v} for k, v in groups.items()]})
