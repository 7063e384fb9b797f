"""List, add, rename, merge and split a project's concepts, or take them from a codebook."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, StringConstraints

from evenhand.claims.codebook import LONGEST_LABEL, Codebook, read_codebook
from evenhand.claims.gold import some
from evenhand.claims.project.concepts import revise
from evenhand.claims.project.database import Database, Project
from evenhand.claims.project.entities import Concepts, directory
from evenhand.claims.project.history import Step, digest
from evenhand.claims.project.index import catch_up, writing
from evenhand.claims.schema import Record
from evenhand.errors import EvenhandError
from evenhand.numerals import counted

Text = Annotated[str, StringConstraints(strip_whitespace=True)]


class Concept(BaseModel):
    name: Annotated[Text, StringConstraints(min_length=1, max_length=LONGEST_LABEL)]
    code: Text = ""
    parent: Text = ""  # its name
    description: Text = ""
    examples: Text = ""  # one on each line
    listed: bool = True


def _uses(db: Database, concepts: Concepts) -> Counter[tuple[str, bool]]:
    """Return by concept the claims that are accepted (True), and those that are suggested."""
    uses = Counter[tuple[str, bool]]()
    for key, coder, n in db.execute("SELECT key, coder, uses FROM names WHERE field = 'concept'"):
        uses[concepts.root(key), bool(coder)] += n
    return uses


def list_concepts(db: Database) -> list[Record]:
    """Return the codebook's concepts in its order, and then the others that claims have."""
    concepts = directory(db).concepts
    uses = _uses(db, concepts)
    others = sorted({root for root, _ in uses} - set(concepts.listed), key=concepts.name)
    return [
        {
            "key": root,
            "name": concepts.name(root),
            "code": concepts.get(root, "code"),
            "parent": (parent := concepts.parent(root)) and concepts.name(parent),
            "description": concepts.get(root, "description"),
            "examples": "\n".join(concepts.get(root, "examples") or []),
            "listed": concepts.is_listed(root),
            "merged": [
                {"key": key, "name": concepts.fields[key].get("name", key)}
                for key in concepts.members(root)[1:]
            ],
            "accepted": uses[root, True],
            "suggested": uses[root, False],
        }
        for root in [*concepts.listed, *others]
    ]


def change_concept(db: Database, key: str | None, given: Concept, author: str) -> Step:
    """Change a concept, or with no key add one."""
    concepts = directory(db).concepts
    shown = {*concepts.listed, *(root for root, _ in _uses(db, concepts))}
    root = concepts.root(key) if key else None
    for other in shown - {root}:
        if {concepts.name(other), concepts.code(other)} & {given.name, given.code}:
            raise EvenhandError(
                f"'{concepts.name(other)}' has that name or code already. Choose another, or merge "
                "the two."
            )
    if root is None:
        is_free = given.name not in concepts.fields or concepts.name(given.name) == given.name
        root = (
            given.name
            if is_free and concepts.root(given.name) == given.name
            else digest(given.name, len(concepts.fields))
        )
        title = f"Added the concept {given.name}"
    elif concepts.name(root) == given.name:
        title = f"Changed the concept {given.name}"
    else:
        title = f"Renamed the concept {concepts.name(root)} to {given.name}"
    parent = concepts.root(concepts.key_for(given.parent)) if given.parent else None
    has_children = any(concepts.parent(other) == root for other in shown)
    if parent and (parent == root or concepts.parent(parent) or has_children):
        raise EvenhandError("A codebook has at most two levels. Choose another major concept.")
    place = concepts.get(root, "listed")
    last = max((concepts.get(other, "listed") for other in concepts.listed), default=-1)
    is_same_name = concepts.name(root) == given.name and concepts.get(root, "name")
    concepts.write(
        db,
        step := Step("edit", author, title),
        root,
        name=concepts.get(root, "name") if is_same_name else given.name,
        code=given.code or None,
        parent=parent,
        description=given.description or None,
        examples=[line.strip() for line in given.examples.splitlines() if line.strip()] or None,
        listed=(last + 1 if place is None else place) if given.listed else None,
    )
    return step


def merge_concepts(db: Database, keys: Sequence[str], into: str, author: str) -> Step:
    concepts = directory(db).concepts
    heir = concepts.root(into)
    others = [root for root in dict.fromkeys(map(concepts.root, keys)) if root != heir]
    names = some(list(map(concepts.name, others)), 3)
    step = Step("edit", author, f"Merged {names} into {concepts.name(heir)}")
    for root in others:
        concepts.write(db, step, root, into=heir)
    places = [concepts.get(root, "listed") for root in [heir, *others] if concepts.is_listed(root)]
    concepts.write(db, step, heir, into=None, listed=next(iter(places), None))
    return step


def split_concept(db: Database, key: str, author: str) -> Step:
    """Make a merged concept one of its own again, with the claims that it had."""
    concepts = directory(db).concepts
    name = concepts.fields.get(key, {}).get("name", key)
    step = Step("edit", author, f"Split {name} from {concepts.name(key)}")
    concepts.write(db, step, key, into=None)
    return step


def add_codebook(project: Project, path: Path, author: str) -> str:
    return use_codebook(
        project, read_codebook(path), Step("file", author, f"Chose the codebook {path.name}")
    )


def use_codebook(project: Project, book: Codebook, step: Step) -> str:
    """Make a codebook the project's, and say what that changed."""
    with writing(project) as db:
        concepts = directory(db).concepts
        uses = _uses(db, concepts)
        revision = revise(concepts, book, {root for root, _ in uses})
        for key, fields in revision.fields.items():
            concepts.write(db, step, key, **fields)
    catch_up(project)
    with project.transaction() as db:
        listed = list_concepts(db)
    news = [f"The codebook has {counted(sum(each['listed'] for each in listed), 'concept')}."]
    for what, names in (
        ("New", revision.added if concepts.listed else []),
        ("Renamed", revision.renamed),
        ("With a new code", revision.recoded),
        ("Merged, since they have one label", revision.merged),
        ("Dropped", list(map(concepts.name, revision.dropped))),
    ):
        news += [f"{what}: {some(names, 5)}."] if names else []
    if strays := [each["name"] for each in listed if each["accepted"] and not each["listed"]]:
        news.append(
            f"Reviewed claims keep concepts that it lacks: {some(strays, 5)}. Merge those into its "
            "own under Concepts, or confirm the concepts that are proposed for them."
        )
    return " ".join(news)
