"""The steps that concern more than one article, as the page lists and undoes them."""

from evenhand.claims.project import history
from evenhand.claims.project.copies import withdraw_copy
from evenhand.claims.project.database import Project
from evenhand.claims.project.index import catch_up, rank_rare_actors
from evenhand.claims.review.editing import ConflictError
from evenhand.claims.schema import Record
from evenhand.errors import EvenhandError


def list_steps(project: Project, limit: int) -> list[Record]:
    query = "SELECT id, action, author, time, title, live FROM steps WHERE title != '' AND present"
    return [dict(row) for row in project.rows(f"{query} ORDER BY time DESC LIMIT ?", limit)]


def undo_step(project: Project, name: str, author: str) -> str:
    """Undo an added file, a merged copy, a detector's run or an edit, and say what came of it."""
    query = (
        "SELECT count(*), count(draw), total(number IN (SELECT article FROM work)) FROM articles"
    )
    before = project.rows(query)[0]
    with project.transaction(write=True) as db:
        step = db.execute("SELECT * FROM steps WHERE id = ? AND title != ''", (name,)).fetchone()
        if not step or not step["live"]:
            raise ConflictError("That was undone already.")
        if step["action"] == "draw":
            raise EvenhandError("A draw can't be undone: a sample drawn anew would not be random.")
        news = [f"Undone: {step['title']}."]
        if step["action"] != "copy":
            history.undo(db, name, author)
        elif not withdraw_copy(db, name):
            news.append("Nothing changed, since another merged copy holds the same work.")
    catch_up(project)
    if step["action"] != "edit":
        rank_rare_actors(project)
    gone, drawn, coded = (int(a - b) for a, b in zip(before, project.rows(query)[0], strict=True))
    if gone > 0:
        news.append(f"Articles taken out: {gone:,}.")
        news += [f"Of the random sample: {drawn:,}."] * (drawn > 0)
        news += ["Their codings come back if the articles are added again."] * (coded > 0)
    return " ".join(news)
