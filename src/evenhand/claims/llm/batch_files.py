"""OpenAI's batch format: a file of requests to upload, and the files of answers that come back."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from evenhand.claims.llm.chat import NotAnswered, Reply, Request, refusal
from evenhand.errors import EvenhandError
from evenhand.runs import check_output_file, replacing_file

log = logging.getLogger(__name__)

MOST_REQUESTS, MOST_BYTES = 50_000, 190_000_000  # in a file that OpenAI takes

Answers = dict[str, Reply | NotAnswered]  # by the request's id


def write_requests(requests: Iterable[Request], path: Path, force: bool) -> None:
    """Write each request once. What is too much for one file goes on in NAME-2.jsonl."""
    paths: list[Path] = []
    ids, tokens, count, size = set[str](), 0, 0, 0
    with ExitStack() as staged, ExitStack() as opened:
        for request in (each for each in requests if each.id not in ids):
            record = {"custom_id": request.id, "method": "POST", "url": "/v1/chat/completions"}
            line = (json.dumps(record | {"body": request.body}, ensure_ascii=False) + "\n").encode()
            if not paths or count == MOST_REQUESTS or size + len(line) > MOST_BYTES:
                paths.append(path.with_stem(f"{path.stem}-{len(paths) + 1}") if paths else path)
                check_output_file(paths[-1], force)
                file = opened.enter_context(
                    staged.enter_context(replacing_file(paths[-1])).open("wb")
                )
                count = size = 0
            file.write(line)
            ids.add(request.id)
            tokens, count, size = tokens + request.tokens, count + 1, size + len(line)
    if not paths:
        log.info("Nothing is left to ask, so %s was not written.", path)
        return
    log.info(
        f"Wrote {', '.join(map(str, paths))}. Requests: {len(ids):,}. Tokens: about {tokens:,}."
    )
    log.info("It holds the articles' text, and an archive's licence may forbid uploading that.")


def read_answers(paths: Sequence[Path]) -> Answers:
    """Read files of answers and of errors, in any order. An answer outranks an error."""
    answers: Answers = {}
    for path in paths:
        for name, answer in _lines(path):
            if not isinstance(answers.get(name), Reply):
                answers[name] = answer
    return answers


def _lines(path: Path) -> Iterator[tuple[str, Reply | NotAnswered]]:
    damaged, whole = [], 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            try:
                record = json.loads(line)
                name, response = str(record["custom_id"]), record.get("response") or {}
                status, body = response.get("status_code"), response.get("body")
            except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
                damaged += [number] * bool(line.strip())
                continue
            if "body" in record and "response" not in record:
                raise EvenhandError(f"{path} holds requests. Give the answers that came back.")
            whole += 1
            try:
                if record.get("error") or status not in (None, 200):
                    raise refusal(record.get("error") or body, status)
                yield name, Reply.of(body)
            except NotAnswered as failure:
                yield name, failure
    if damaged and not whole:
        raise EvenhandError(
            f"{path} is not a batch's answers: no line is JSON with a 'custom_id'. Give the file "
            "as the provider returned it, in UTF-8."
        )
    if damaged:
        log.warning(f"{path}: line {damaged[0]:,} is damaged. Lines left out: {len(damaged):,}.")
