"""A project as a corpus of one moment, since the review goes on while a result is being made."""

from collections.abc import Iterator
from dataclasses import replace

from evenhand.claims.corpus import Corpus, spool
from evenhand.claims.project.article import ArticleState
from evenhand.claims.project.database import Project
from evenhand.claims.project.entities import Directory, directory
from evenhand.claims.project.records import Narrowing, records
from evenhand.claims.project.sample import strata
from evenhand.claims.schema import SAMPLING_KEY, Article, Record
from evenhand.errors import EvenhandError
from evenhand.progress import progress


def named(project: Project) -> Directory:
    """Return the project's actors and concepts as results show them: by name, not by code."""
    with project.transaction() as db:
        return replace(directory(db), named=True)


def snapshot(
    project: Project,
    names: Directory | None = None,
    narrow: Narrowing = lambda state, record: record,
    condition: str = "1",
) -> Corpus:
    if not project.value("SELECT count(*) FROM articles"):
        raise EvenhandError("The project has no articles yet. Add some first.")
    numbers = project.numbers(condition)

    def articles() -> Iterator[Article]:
        with progress("Gathering articles", len(numbers)) as advance:
            for record in records(project, numbers, narrow, names):
                yield Article.model_validate(record)
                advance(1)

    copy = spool(articles())
    return Corpus(copy.__iter__, len(copy), [project.path])


def sample_snapshot(project: Project, names: Directory) -> Corpus:
    """Return the random sample as if it were the whole project, which is quick at any size."""
    with project.transaction() as db:
        drawn = {stratum: size for stratum, _, size in strata(db)}

    def narrow(state: ArticleState, record: Record) -> Record:
        sampling = record[SAMPLING_KEY]
        return record | {SAMPLING_KEY: sampling | {"population": drawn.get(sampling["stratum"])}}

    return snapshot(project, names, narrow, "draw IS NOT NULL")


def as_they_stand(suggestions: bool, every_coder: bool = False) -> Narrowing:
    """Return what keeps of an article the coding that counts, and perhaps the open suggestions."""

    def narrow(state: ArticleState, record: Record) -> Record:
        people = [each for each in record.pop("codings", []) if each["kind"] == "reference"]
        is_finished = any(each["complete"] for each in people)
        codings = people[:1] if is_finished and not every_coder else people
        found, claims = record.pop("claims", []), list[Record]()
        for coding in codings:
            # Until someone has finished, each coder adds the passages that none before has marked.
            marked = [] if every_coder else list(claims)
            claims += [
                claim
                for claim in found
                if claim["coder"] in (coding["coder"], *coding.get("members", []))
                and not any(claim["start"] < c["end"] and c["start"] < claim["end"] for c in marked)
            ]
        if suggestions and state.model and not is_finished:
            codings.append(state.readings[state.model].coding)
            open_claims = state.open_suggestions().values()
            claims += [state.names.resolved(claim, state.row["date"]) for claim in open_claims]
        return record | ({"claims": claims, "codings": codings} if codings else {})

    return narrow
