"""A project as a corpus: a coding for each coder and for each model."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from evenhand.claims.project.article import ArticleState
from evenhand.claims.project.database import LISTED, Project, batches, dump
from evenhand.claims.project.decisions import accepted, is_finished, key_of
from evenhand.claims.project.dna_settings import dna_settings
from evenhand.claims.project.entities import Directory, directory
from evenhand.claims.project.sample import strata
from evenhand.claims.schema import SAMPLING_KEY, Record

_HELD_OUT = """
SELECT
    EXISTS (SELECT 1 FROM articles INDEXED BY drawn_digests WHERE digest = ? AND draw IS NOT NULL)
    OR EXISTS (SELECT 1 FROM articles WHERE story = ? AND draw IS NOT NULL)
"""

Narrowing = Callable[[ArticleState, Record], Record]


def records(
    project: Project,
    numbers: Sequence[int],
    narrow: Narrowing = lambda state, record: record,
    names: Directory | None = None,
) -> Iterator[Record]:
    """Yield those of the articles that are still there, all with the names of one moment."""
    with project.transaction() as db:
        sizes = {number: (population, drawn) for number, population, drawn in strata(db)}
        names = names or directory(db)
        carried = dna_settings(db, names)
    for batch in batches(numbers):
        with project.transaction() as db:
            query = f"SELECT number FROM articles WHERE number IN {LISTED}"
            present = {number for (number,) in db.execute(query, (dump(batch),))}
            states = [ArticleState(db, number, names) for number in batch if number in present]
            found = [narrow(state, _record(state, sizes)) for state in states]
        if found and carried:
            found[0], carried = {"dna": carried} | found[0], {}
        yield from found


def _record(state: ArticleState, sizes: Mapping[int, tuple[int, int]]) -> Record:
    row = state.row

    def resolved(claim: Record) -> Record:
        return state.names.resolved(claim, row["date"])

    codings: list[Record] = []
    claims: list[Record] = []
    for coder, own in state.codings.items():
        # Only a finished article shows that its other sentences are no claims.
        coding = {"coder": coder, "kind": "reference", "complete": is_finished(own)}
        codings.append((state.register("coding", coder).value or {}) | coding)
        claims += [
            {"id": state.claim_id(coder, each), "coder": coder} | resolved(each.claim)
            for each in accepted(own)
        ]
    rejections = [
        d for own in state.codings.values() for d in own.values() if d.verdict == "rejected"
    ]
    for reading in state.readings.values():
        standing = reading.unanswered(rejections, state.names) if rejections else None
        gone = [c for c in reading.claims if standing is not None and key_of(c) not in standing]
        claims += [resolved(claim) for claim in reading.claims if claim not in gone]
        codings.append(reading.coding | ({"rejected": list(map(resolved, gone))} if gone else {}))
    population, drawn = sizes.get(row["stratum"], (None, None))
    sampling = {
        "held_out": bool(state.db.execute(_HELD_OUT, (row["digest"], row["story"])).fetchone()[0]),
        "saw_suggestions": state.saw_suggestions(next(iter(state.codings), "")),
        "stratum": row["stratum"] if population else None,
        "population": population,
        "probability": drawn / population if drawn is not None and population else None,
        "draw": row["draw"] if population else None,
    }
    coded = {"claims": claims, "codings": codings} if codings else {}
    return {**state.record, "id": _unique_id(state), **coded, SAMPLING_KEY: sampling}


def _unique_id(state: ArticleState) -> str:
    """Two copies may each have added another text under one id. The later gets a longer one."""
    row = state.row
    query = "SELECT 1 FROM articles WHERE id = ? AND (added, key) < (?, ?)"
    is_taken = state.db.execute(query, (row["id"], row["added"], row["key"])).fetchone()
    return f"{row['id']}~{row['key']}" if is_taken else str(row["id"])
