"""Each way in which a server fails, what is said of it, and what is paid for."""

import socket
import sys
import threading
from pathlib import Path

import pytest

from evenhand import claims
from tests.claims.llm.mock_server import Raw, answer, article_in, completion, entry, reading

KEY = "sk-fiction-0123456789"


def failing_on(number, reply):
    return lambda body: reply if f"Sitzung {number} " in article_in(body) else reading(body)


def found():
    return [None if a.claims is None else len(a.claims) for a in claims.read("found.jsonl")]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("I can't help.", "not JSON"),
        ("", "empty"),
        ('{"claims": []}', "no list of statements"),
        ('{"statements": [], "check_word": "?"}', "lost the start of its instructions"),
        (answer(entry(9, "[Person 1]")), "there is no sentence 9"),
        (Raw(200, completion(answer(), "length")), "broke off"),
        (Raw(200, completion(answer(), "content_filter")), "refused"),
        (Raw(200, completion(answer(), read=1023)), "seems to have cut the request"),
    ],
)
def test_an_unusable_answer_is_asked_for_once_more(mock, articles, detect, reply, cause):
    articles(3)
    mock.respond = failing_on(1, reply)
    status, errors = detect()
    assert (status, found(), len(mock.requests)) == (1, [2, None, 2], 4)
    assert "'a1' was not coded" in errors and cause in errors

    mock.respond = reading
    assert (detect()[0], found(), len(mock.requests)) == (0, [2, 2, 2], 5)


def test_a_good_second_answer_counts_and_is_not_paid_for_again(mock, articles, detect):
    articles(1)
    mock.respond = lambda body: reading(body) if "could not be used" in str(body) else "Hm."
    assert (detect()[0], detect()[0], found(), len(mock.requests)) == (0, 0, [2], 2)


def test_a_prompt_cut_to_half_the_context_is_noticed(mock, coded):
    mock.respond = lambda _: Raw(200, completion(answer(), read=2050))
    assert coded("Der Rat tagt heute sehr lange. " * 400, masked=False).claims is None


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Raw(500, "<h1>Oops</h1>"), "(status 500): <h1>Oops</h1>"),
        (Raw(200, "<html>"), "not a chat completion"),
        (Raw(200, {"error": "Context size has been exceeded"}), "--llm-context"),
        (Raw(400, {"error": {"message": "maximum context length is 4096"}}), "--llm-context"),
        (Raw(400, {"error": {"message": "Unsupported value: 'temperature'"}}), "temperature=null"),
        (Raw(429, {"error": {"message": "Slow down"}}), "--llm-parallel"),
        (None, "broke off the connection"),
    ],
)
def test_one_failed_request_costs_one_article(mock, articles, detect, reply, cause):
    articles(3)
    mock.respond = failing_on(1, reply)
    status, errors = detect()
    assert (status, found()) == (1, [2, None, 2]) and cause in errors


def test_the_client_waits_out_a_rate_limit(mock, articles, detect):
    articles(1)
    limited = Raw(429, {"error": "Slow down"}, [("retry-after-ms", "1")])
    mock.respond = lambda body: limited if len(mock.requests) == 1 else reading(body)
    assert (detect()[0], found()) == (0, [2])


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Raw(401, {"error": {"message": f"Incorrect API key: {KEY[:14]}"}}), "refuses the key"),
        (Raw(404, {"error": {"message": "model 'mock' not found"}}), "It has mock, other."),
        (Raw(404, "404 page not found"), "usually ends in /v1"),
        (Raw(429, {"error": {"code": "insufficient_quota", "message": KEY}}), "no quota left"),
        (Raw(402, {"error": "Pay"}), "no quota left"),
        (Raw(500, f"Bearer {KEY} broke me"), "5 articles in a row could not be coded"),
        (f"Your key is {KEY}", "5 articles in a row could not be coded"),
    ],
)
def test_a_run_that_cannot_succeed_stops_early(mock, articles, detect, monkeypatch, reply, cause):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    articles(60)
    mock.respond = lambda _: reply
    status, errors = detect("--llm-parallel", 1)
    assert status == 2 and cause in errors and len(mock.requests) <= 20
    assert set(mock.keys) == {f"Bearer {KEY}"} and not list(Path().glob("found*"))
    files = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert KEY[:12] not in errors and KEY[:12].encode() not in files


def test_no_server(articles, detect):
    articles(20)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        status, errors = detect(url=(url := f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"))
    assert status == 2 and f"No server answers at {url}" in errors


def test_a_stopped_run_pays_for_nothing_twice(mock, articles, detect):
    articles(12)
    mock.respond = lambda body: Raw(402, "Pay") if len(mock.requests) > 7 else reading(body)
    assert detect("--llm-parallel", 1)[0] == 2
    mock.respond, mock.requests[:] = reading, []
    status, errors = detect()
    assert (status, found(), len(mock.requests)) == (0, [2] * 12, 5)
    assert "5 from the server, 7 from the cache. Tokens used: 3,500 read and 250 written." in errors


def test_requests_run_side_by_side_and_the_articles_keep_their_order(mock, articles, detect):
    articles(6)
    together = threading.Barrier(3, timeout=60)
    mock.respond = lambda body: (together.wait(), reading(body))[1]
    assert detect("--llm-parallel", 3)[0] == 0
    assert [article.id for article in claims.read("found.jsonl")] == [f"a{n}" for n in range(6)]


def test_a_damaged_cache_and_a_missing_extra_are_named(articles, detect, monkeypatch, tmp_path):
    articles(1)
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "llm-replies.sqlite").write_text("not a database " * 20)
    assert "llm-replies.sqlite is damaged" in detect()[1]
    monkeypatch.setitem(sys.modules, "openai", None)
    assert "needs the extra 'llm'" in detect()[1]
