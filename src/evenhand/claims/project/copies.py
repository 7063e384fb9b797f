"""Merge a colleague's copy of a project into this one, and take that back."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from evenhand.claims.project.database import LISTED, Database, Project, batches, dump
from evenhand.claims.project.decisions import WHOLE_ARTICLE
from evenhand.claims.project.history import Step, mark_stale, update_steps
from evenhand.claims.project.index import catch_up
from evenhand.numerals import counted
from evenhand.progress import progress

_AT_ONCE = 500


def merge_copy(project: Project, copy: Project, step: Step) -> list[str]:
    """Add the copy's history, and return sentences on what that changed. None if nothing.

    Its steps stay out of force until all have arrived, and then come into force at once.
    """
    before = _totals(project)
    # Which copies a file has taken in is its own affair. Its other steps may have descendants.
    theirs = copy.rows(
        "SELECT id, action, author, time, title, undoes, present FROM steps WHERE action != 'copy'"
    )
    for batch in batches(theirs, 10 * _AT_ONCE):
        with project.transaction(write=True) as db:
            rows = [row[:-1] for row in batch]
            db.executemany("INSERT OR IGNORE INTO steps VALUES (?, ?, ?, ?, ?, ?, 0, 0, 0)", rows)
    has_grown = _copy_changes(project, copy)
    with project.transaction(write=True) as db:
        offered = dump([row["id"] for row in theirs if row["present"]])
        query = f"SELECT id, present FROM steps WHERE NOT native AND id IN {LISTED}"
        brought = dict(map(tuple, db.execute(query, (offered,))))
        is_new = not all(brought.values())
        if is_new:
            step.store(db)
            db.executemany("INSERT INTO arrivals VALUES (?, ?)", [(s, step.id) for s in brought])
        flipped = update_steps(db, [name for name, present in brought.items() if not present])
        news = list(_news(db, flipped))
    catch_up(project)
    if not is_new and not has_grown:
        return []
    return [*_differences(before, _totals(project)), *news] or ["It changed nothing that shows."]


def withdraw_copy(db: Database, copy: str) -> bool:
    """Take out the steps that came with this copy and no other. Tell whether there were any."""
    steps = [step for (step,) in db.execute("SELECT step FROM arrivals WHERE copy = ?", (copy,))]
    db.execute("DELETE FROM arrivals WHERE copy = ?", (copy,))
    db.execute("UPDATE steps SET live = 0 WHERE id = ?", (copy,))
    return bool(update_steps(db, steps))


def _copy_changes(project: Project, copy: Project) -> bool:
    """Tell whether a live step has grown, as a detector's run does if it is copied halfway."""
    names = [name for (name,) in copy.rows("SELECT id FROM changes ORDER BY rowid")]
    unknown = "SELECT value FROM json_each(?) listed WHERE NOT EXISTS "
    unknown += "(SELECT 1 FROM changes WHERE changes.id = listed.value)"
    has_grown = False
    with progress("Comparing histories", len(names)) as advance:
        for batch in batches(names, _AT_ONCE):
            if missing := [name for (name,) in project.rows(unknown, dump(batch))]:
                rows = copy.rows(f"SELECT * FROM changes WHERE id IN {LISTED}", dump(missing))
                with project.transaction(write=True) as db:
                    db.executemany(f"INSERT OR IGNORE INTO changes VALUES (?{', ?' * 8})", rows)
                    live = db.execute(
                        "SELECT kind, target FROM changes JOIN steps ON steps.id = step "
                        f"WHERE live AND changes.id IN {LISTED}",
                        (dump(missing),),
                    ).fetchall()
                    mark_stale(db, live)
                    has_grown |= bool(live)
            advance(len(batch))
    return has_grown


def _totals(project: Project) -> Mapping[str, int]:
    query = "SELECT count(*) AS articles, count(draw) AS drawn FROM articles"
    return dict(project.rows(query)[0])


def _differences(before: Mapping[str, int], after: Mapping[str, int]) -> Iterator[str]:
    if more := after["articles"] - before["articles"]:
        yield f"Articles {'added' if more > 0 else 'taken out'}: {abs(more):,}."
    if after["drawn"] != before["drawn"]:
        yield f"The random sample now has {counted(after['drawn'], 'article')}."


def _news(db: Database, flipped: Mapping[str, bool]) -> Iterator[str]:
    targets: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    arrived = dump([step for step, is_live in flipped.items() if is_live])
    rows = db.execute(
        "SELECT id, kind, target, coder, subject, parents, "
        "CASE kind WHEN 'decision' THEN json_extract(value, '$.verdict') END AS verdict "
        f"FROM changes WHERE step IN {LISTED}",
        (arrived,),
    ).fetchall()
    new = {row["id"] for row in rows}
    for row in rows:
        targets[row["kind"], row["coder"]].add(row["target"])
        if row["verdict"]:
            is_claim = row["subject"] != WHOLE_ARTICLE
            is_replacing = is_claim and not new.issuperset(row["parents"].split())
            tallies[row["coder"]].update(
                claims=is_claim, finished=row["verdict"] == "finished", replacing=is_replacing
            )
    for coder, tally in sorted(tallies.items()):
        articles = counted(len(targets["decision", coder]), "article")
        yield (
            f"{coder}: {counted(tally['claims'], 'decision')} on {articles}, "
            f"{tally['finished']:,} finished."
            + (f" Earlier decisions replaced: {tally['replacing']:,}." * bool(tally["replacing"]))
        )
    for kind, what in (
        ("suggestions", "Articles with new suggestions"),
        ("actor", "Names of actors changed"),
        ("concept", "Concepts changed"),
    ):
        if found := targets[kind, ""]:
            yield f"{what}: {len(found):,}."
    if undone := sum(not is_live for is_live in flipped.values()):
        yield f"Steps that were undone there, and now here too: {undone:,}."
