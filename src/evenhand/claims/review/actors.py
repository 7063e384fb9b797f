"""List, rename, merge and split a project's actors, and say where they belong when."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import combinations
from pathlib import Path

from pydantic import BaseModel, Field

from evenhand.claims.actors.aliases import ALWAYS, key_of, read_entries
from evenhand.claims.gold import some
from evenhand.claims.project.database import LISTED, Database, Project, dump
from evenhand.claims.project.entities import Actors, directory, read_directory
from evenhand.claims.project.history import Step
from evenhand.claims.project.index import catch_up, keywords, matching, rank_rare_actors, writing
from evenhand.claims.review.editing import Name
from evenhand.claims.schema import Kind, Record
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)


class Affiliation(BaseModel):
    organization: Name
    since: date | None = Field(None, alias="from")
    until: date | None = None


class Actor(BaseModel):
    name: Name
    kind: Kind | None = None
    affiliations: list[Affiliation] = []


def list_actors(db: Database, search: str, limit: int) -> Record:
    """Return the actors that have a fitting name, the most often named first."""
    actors, (condition, words) = directory(db).actors, matching(search)
    uses = Counter[str]()
    for key, n in db.execute(
        f"SELECT key, uses FROM names WHERE field IN ('actor', 'organization') AND {condition}",
        words,
    ):
        uses[actors.root(key)] += n
    for root in actors.roots():
        if root not in uses and all(word in keywords(root) for word in words):
            uses[root] = 0
    chosen = sorted(uses, key=lambda root: (-uses[root], root))[:limit]
    return {"actors": [_described(db, actors, root) for root in chosen], "size": len(uses)}


def _described(db: Database, actors: Actors, root: str) -> Record:
    members = actors.members(root)
    rows = db.execute(
        f"SELECT * FROM names WHERE field IN ('actor', 'organization') AND key IN {LISTED} "
        "ORDER BY uses DESC",
        (dump(members),),
    ).fetchall()
    own = [row for row in rows if row["field"] == "actor"]
    stated = [actors.name(row["organization"]) for row in own if row["organization"]]
    return {
        "name": root,
        "aliases": members[1:],
        "kind": actors.get(root, "kind"),
        "stated_kind": next((row["actor_kind"] for row in own if row["actor_kind"]), None)
        or (None if own or not rows else "organization"),
        "stated": [name for name in dict.fromkeys(stated) if name != root],
        "affiliations": [
            each | {"organization": actors.name(each["organization"])}
            for each in actors.get(root, "affiliations") or []
        ],
        "accepted": sum(row["uses"] for row in own if row["coder"]),
        "suggested": sum(row["uses"] for row in own if not row["coder"]),
        "of_members": 0 if own else sum(row["uses"] for row in rows),
    }


def merge_actors(db: Database, names: Sequence[str], into: str, author: str) -> Step:
    """Make one actor of several. `into` may be one of their names, or a new one."""
    actors = directory(db).actors
    others = [name for name in names if name != into]
    step = Step("edit", author, f"Merged {some(others, 3)} into {into}")
    _merge(db, step, actors, names, into)
    return step


def _merge(db: Database, step: Step, actors: Actors, names: Sequence[str], into: str) -> None:
    # The name that stays takes over what is known, so that it has it also after a split.
    known = {
        field: next(filter(None, (actors.get(name, field) for name in [into, *names])), None)
        for field in ("kind", "affiliations")
    }
    for root in dict.fromkeys(map(actors.root, [into, *names])):
        if root != into:
            actors.write(db, step, root, into=into)
    actors.write(db, step, into, into=None, **known)


def change_actor(db: Database, name: str, actor: Actor, author: str) -> Step:
    actors = directory(db).actors
    spells = [each.model_dump(mode="json", by_alias=True) for each in actor.affiliations]
    _check_spells(spells)
    is_renamed = actor.name != actors.root(name)
    step = Step(
        "edit", author, f"Renamed {name} to {actor.name}" if is_renamed else f"Changed {name}"
    )
    if is_renamed:
        _merge(db, step, actors, [name], actor.name)
    merged = read_directory(db).actors
    for field, value in (("kind", actor.kind), ("affiliations", spells or None)):
        if value != actors.get(name, field):
            for member in merged.members(actor.name) if value is None else [actor.name]:
                merged.write(db, step, member, **{field: value})
    return step


def split_off(db: Database, alias: str, author: str) -> Step:
    """Make a merged name an actor of its own again, with the claims that use that name."""
    actors = directory(db).actors
    root = actors.root(alias)
    if root == alias:
        raise EvenhandError(f"{alias} is an actor of its own already.")
    step = Step("edit", author, f"Split {alias} from {root}")
    for member in actors.members(root):
        if actors.fields.get(member, {}).get("into") == alias:
            actors.write(db, step, member, into=None if member == root else root)
    actors.write(db, step, alias, into=None)
    return step


def _check_spells(spells: Sequence[Record]) -> None:
    def days(spell: Record) -> tuple[str, str]:
        return spell["from"] or ALWAYS[0], spell["until"] or ALWAYS[1]

    for spell in spells:
        if days(spell)[0] > days(spell)[1]:
            raise EvenhandError(f"{spell['organization']}: 'from' is after 'until'. Swap them.")
    for one, other in combinations(spells, 2):
        overlap = days(one)[0] <= days(other)[1] and days(other)[0] <= days(one)[1]
        if overlap and (days(one) == ALWAYS) == (days(other) == ALWAYS):
            raise EvenhandError(
                f"{one['organization']} and {other['organization']} hold on the same days. Give "
                "them dates that don't overlap."
            )


def add_actors(project: Project, path: Path, author: str) -> str:
    """Apply a table of aliases and affiliations, and say what that changed."""
    entries, step = read_entries(path), Step("file", author, f"Applied the actors of {path.name}")
    dated = [e for e in entries if e.days != ALWAYS and key_of(e.alias) != key_of(e.actor)]
    if dated:
        log.warning(
            "A name stands for one actor in the whole project, so these aliases with dates are not "
            "merged: %s. Under Claims, filter by name and dates, and give them to their actor.",
            some([each.alias for each in dated]),
        )
    groups: defaultdict[str, list[str]] = defaultdict(list)
    spells: defaultdict[str, list[Record]] = defaultdict(list)
    with writing(project) as db:
        spellings = defaultdict(list)
        for (key,) in db.execute("SELECT DISTINCT key FROM names WHERE field != 'concept'"):
            spellings[key_of(key)].append(key)
        for entry in entries:
            if entry not in dated:
                groups[entry.actor] += [entry.alias, *spellings[key_of(entry.alias)]]
            ends = [None if day in ALWAYS else day for day in entry.days]
            spell = {"organization": entry.organization, "from": ends[0], "until": ends[1]}
            if entry.organization and spell not in spells[entry.actor]:
                spells[entry.actor].append(spell)
        actors, merged = directory(db).actors, 0
        for actor, names in groups.items():
            for alias in dict.fromkeys(names):
                if alias != actor and actors.root(alias) != actors.root(actor):
                    merged += actors.write(db, step, alias, into=actor)
        actors = read_directory(db).actors
        kinds = {actors.root(e.actor): e.kind for e in entries if e.kind}
        changed = {root for root, kind in kinds.items() if actors.write(db, step, root, kind=kind)}
        for actor, own in spells.items():
            if own and actors.write(db, step, actors.root(actor), affiliations=own):
                changed.add(actors.root(actor))
    catch_up(project)
    rank_rare_actors(project)
    return (
        f"{path.name} is a table of actors. Names merged: {merged:,}. Actors whose kind or "
        f"organization was set: {len(changed):,}."
    )
