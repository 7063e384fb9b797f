import json
from pathlib import Path

import pytest

from evenhand import claims
from evenhand.claims.llm import batch_files
from tests.claims.llm.mock_server import completion, reading
from tests.toy import write_jsonl


@pytest.fixture
def requests(detect):
    def requests(*flags):
        assert detect("--llm-requests", *flags, url=None, out="requests.jsonl")[0] == 0
        return list(map(json.loads, Path("requests.jsonl").read_text("utf-8").splitlines()))

    return requests


def answered(request, content=None):
    body = completion(content or reading(request["body"]))
    return {"custom_id": request["custom_id"], "response": {"status_code": 200, "body": body}}


def test_a_batch_gives_what_the_server_gives(mock, articles, detect, requests):
    articles(4)
    written = requests()
    assert not mock.requests
    assert {(each["method"], each["url"]) for each in written} == {("POST", "/v1/chat/completions")}
    write_jsonl(Path("answers.jsonl"), map(answered, reversed(written)))
    assert detect("--llm-answers", "answers.jsonl", url=None, out="batch.jsonl")[0] == 0
    detect("--llm-parallel", 1)
    assert mock.requests == [each["body"] for each in written]
    by_batch, live = ([a.claims for a in claims.read(f)] for f in ("batch.jsonl", "found.jsonl"))
    assert by_batch == live and list(map(len, live)) == [2] * 4


def test_failures_are_reported_and_a_second_batch_asks_only_for_them(articles, detect, requests):
    articles(5)
    good, unusable, expired, refused, lost = requests()
    first = write_jsonl(
        Path("first.jsonl"),
        [
            {"custom_id": expired["custom_id"], "response": None, "error": {"message": "Expired"}},
            answered(unusable, "Sorry."),
            answered(refused) | {"response": {"status_code": 500, "body": {"error": "Busy"}}},
            answered(good),
        ],
    )
    first.write_text(first.read_text() + '\n{"custom_id": "cut off')
    status, errors = detect("--llm-answers", first, url=None)
    assert status == 1
    assert [a.claims is None for a in claims.read("found.jsonl")] == [False, *[True] * 4]
    assert all(cause in errors for cause in ("not JSON", "Expired", "Busy", "no answer", "damaged"))

    retry, *repeated = requests("--llm-answers", first)
    assert repeated == [expired, refused, lost] and retry["custom_id"] != unusable["custom_id"]
    second = write_jsonl(Path("second.jsonl"), map(answered, [retry, *repeated]))
    assert detect("--llm-answers", second, "--llm-answers", first, url=None)[0] == 0


def test_a_server_can_finish_a_batch(mock, articles, detect, requests):
    articles(3)
    write_jsonl(Path("answers.jsonl"), map(answered, requests()[:2]))
    assert (detect("--llm-answers", "answers.jsonl")[0], len(mock.requests)) == (0, 1)


def test_the_wrong_file_is_named(articles, detect, requests):
    articles(7)
    write_jsonl(Path("answers.jsonl"), map(answered, requests()))
    for flags, cause in [
        (["requests.jsonl"], "holds requests"),
        (["concepts.csv"], "not a batch's answers"),
        (["answers.jsonl", "--llm-unmasked"], "same articles, codebook, model and settings"),
    ]:
        status, errors = detect("--llm-answers", *flags, url=None)
        assert status == 2 and cause in errors and not Path("found.jsonl").exists()


def test_too_many_requests_go_on_in_another_file(articles, requests, monkeypatch):
    monkeypatch.setattr(batch_files, "MOST_REQUESTS", 3)
    articles(5)
    assert len(requests()) == 3
    assert len(Path("requests-2.jsonl").read_text("utf-8").splitlines()) == 2
