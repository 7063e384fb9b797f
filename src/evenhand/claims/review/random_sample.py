"""Draw the random sample of whole articles from which counts are corrected."""

import random
import secrets

from evenhand.audit.corrected import allocate
from evenhand.claims.project.database import Project
from evenhand.claims.project.history import Step, record, register
from evenhand.claims.project.index import catch_up, writing
from evenhand.claims.project.sample import SAMPLE, strata
from evenhand.errors import EvenhandError
from evenhand.numerals import counted


def draw_sample(project: Project, size: int, seed: int | None = None, author: str = "") -> int:
    """Add so many articles to the sample, and return how many it took.

    Articles added since the last draw become a new stratum, which gets at least two. Those that
    were already reviewed can be drawn like any other: leaving them out would bias the sample.
    """
    seed = secrets.randbits(48) if seed is None else seed
    generator = random.Random(seed)
    with writing(project) as db:

        def undrawn(stratum: int | None) -> list[str]:
            query = (
                "SELECT key FROM articles WHERE stratum IS ? AND draw IS NULL ORDER BY added, key"
            )
            return [key for (key,) in db.execute(query, (stratum,))]

        if len((sample := register(db, SAMPLE)).versions) > 1:
            raise EvenhandError("Two copies each drew a sample. Settle that conflict first.")
        sizes = [tuple(row) for row in strata(db)]
        (new,) = db.execute("SELECT coalesce(max(stratum), 0) + 1 FROM design").fetchone()
        sizes += [(new, len(members), 0)] if (members := undrawn(None)) else []
        populations, before = [each[1] for each in sizes], [each[2] for each in sizes]
        if populations == before:
            cause = "Every article is in the sample" if sizes else "The project has no articles"
            raise EvenhandError(f"{cause}, so there is nothing to draw. Add articles first.")
        fewest = sum(max(0, min(2, n) - m) for n, m in zip(populations, before, strict=True))
        after = allocate(populations, before, max(size, fewest))
        taken, follows = sum(after) - sum(before), sample.current and sample.current.id
        step = Step("draw", author, f"Drew {counted(taken, 'article')} at random")
        for (stratum, _, drawn), wanted in zip(sizes, after, strict=True):
            if wanted > drawn:
                chosen = generator.sample(
                    members if stratum == new else undrawn(stratum), wanted - drawn
                )
                draw = {"stratum": stratum, "seed": seed, "follows": follows, "drawn": chosen}
                follows = record(
                    db, step, SAMPLE, draw | ({"members": members} if stratum == new else {})
                )
    catch_up(project)
    return taken
