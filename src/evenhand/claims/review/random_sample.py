"""Draw the random sample of whole articles from which counts are corrected."""

import random
import secrets

from evenhand.audit.corrected import allocate
from evenhand.claims.project.database import Database, Project, now
from evenhand.errors import EvenhandError

STRATA = (
    "SELECT number, population, (SELECT coalesce(sum(size), 0) FROM draws "
    "WHERE stratum = number) AS drawn FROM strata ORDER BY number"
)


def draw_sample(project: Project, size: int, seed: int | None = None) -> int:
    """Add so many articles to the sample, and say how many it took.

    Articles added since the last draw become a new stratum, which gets at least two. Those that
    were already reviewed can be drawn like any other: leaving them out would bias the sample.
    """
    seed = secrets.randbits(48) if seed is None else seed
    generator = random.Random(seed)
    with project.transaction(write=True) as db:
        _close_stratum(db)
        strata = db.execute(STRATA).fetchall()
        populations, before = [s["population"] for s in strata], [s["drawn"] for s in strata]
        if populations == before:
            cause = "Every article is in the sample" if strata else "The project has no articles"
            raise EvenhandError(f"{cause}, so there is nothing to draw. Add articles first.")
        fewest = sum(max(0, min(2, n) - m) for n, m in zip(populations, before, strict=True))
        after = allocate(populations, before, max(size, fewest))
        for (stratum, _, drawn), wanted in zip(strata, after, strict=True):
            if wanted == drawn:
                continue
            rest = db.execute(
                "SELECT number FROM articles WHERE stratum = ? AND draw IS NULL ORDER BY number",
                (stratum,),
            )
            chosen = generator.sample([number for (number,) in rest], wanted - drawn)
            db.executemany(
                "UPDATE articles SET draw = ? WHERE number = ?", enumerate(chosen, drawn + 1)
            )
            db.execute("INSERT INTO draws VALUES (?, ?, ?, ?)", (stratum, len(chosen), seed, now()))
    return sum(after) - sum(before)


def _close_stratum(db: Database) -> None:
    (population,) = db.execute("SELECT count(*) FROM articles WHERE stratum IS NULL").fetchone()
    if population:
        number = db.execute("INSERT INTO strata (population) VALUES (?)", (population,)).lastrowid
        db.execute("UPDATE articles SET stratum = ? WHERE stratum IS NULL", (number,))
