"""Routes for files from the page. They come one by one into a batch, which is then added."""

import shutil
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import fastapi
from fastapi import APIRouter
from pydantic import BaseModel

from evenhand.claims.formats.hints import Hints
from evenhand.claims.project.database import Project
from evenhand.claims.review.add_files import add_files, read_files
from evenhand.claims.review.codebook import add_codebook
from evenhand.claims.review.editing import Name
from evenhand.claims.review.jobs import Jobs, Outcome
from evenhand.claims.review.wording import for_page
from evenhand.claims.schema import Record
from evenhand.errors import EvenhandError, NeedsAnswers

Batch = Annotated[str, fastapi.Path(pattern=r"^[0-9a-f-]{1,40}$")]


class Answers(BaseModel):
    """The options of `claims.read`, and whether to go on in spite of questions."""

    encoding: str | None = None
    columns: dict[str, str] = {}
    labels: dict[str, list[str]] = {}
    date_order: str | None = None
    anyway: bool = False


def upload_routes(project: Project, folder: Path, jobs: Jobs) -> APIRouter:
    routes = APIRouter(prefix="/uploads")

    @routes.put("/{batch}")
    async def upload(batch: Batch, name: str, request: fastapi.Request) -> None:
        home = (folder / batch).resolve()
        path = (home / name.replace("\0", "")).resolve()
        if home not in path.parents:
            raise EvenhandError(f"'{name}' can't be a file's name. Rename the file.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)

    @routes.post("/{batch}/articles")
    def articles(batch: Batch, coder: Name, answers: Answers | None = None) -> Record:
        work = partial(add, received(batch), answers or Answers(), coder)
        return jobs.start("files", "Adding files", work)

    @routes.post("/{batch}/codebook")
    def codebook(batch: Batch, coder: Name) -> Record:
        return jobs.start(
            "concepts", "Adding the codebook", partial(choose, received(batch), coder)
        )

    def received(batch: str) -> Path:
        if not (folder / batch).is_dir():
            raise EvenhandError("Evenhand no longer has these files. Choose them again.")
        return folder / batch

    def choose(home: Path, coder: str) -> Outcome:
        try:
            return Outcome(add_codebook(project, min(home.iterdir()), coder))
        finally:
            shutil.rmtree(home, ignore_errors=True)

    def add(home: Path, answers: Answers, coder: str) -> Outcome:
        """While a question is open nothing is added, and the files wait."""
        try:
            delivery = read_files([home], Hints.checked(**answers.model_dump(exclude={"anyway"})))
            questions = delivery.corpus.questions if delivery.corpus else ()
        except NeedsAnswers as error:
            if not error.questions:
                shutil.rmtree(home, ignore_errors=True)
                raise
            delivery, questions = None, error.questions
        if not delivery or (questions and not answers.anyway):
            asked = [
                asdict(q) | {"problem": for_page(q.problem), "file": for_page(q.file)}
                for q in dict.fromkeys(questions)
            ]
            details: Record = {
                "batch": home.name,
                "questions": asked,
                "answers": answers.model_dump(),
            }
            details["optional"] = bool(delivery)
            return Outcome(
                "Nothing is added yet. Please say how to read these files.", None, details
            )
        try:
            return Outcome(add_files(project, delivery, coder))
        finally:
            shutil.rmtree(home, ignore_errors=True)

    return routes
