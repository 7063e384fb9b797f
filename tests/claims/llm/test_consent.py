"""Nothing leaves the computer unasked. A model named "…-cloud" makes the mock count as remote."""

import io
import re

import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.llm.excerpts import tokens
from evenhand.claims.llm.server import Address
from tests.claims.llm.mock_server import Raw, mock_server


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("url", "recipient"),
    [
        ("http://localhost:11434/v1", None),
        ("http://LOCALHOST/v1", None),
        ("http://127.0.0.2:8080", None),
        ("http://[::1]:8080/v1", None),
        ("https://llm.example/v1", "llm.example"),
        ("http://localhost.example/v1", "localhost.example"),
        ("http://127.0.0.1.example/v1", "127.0.0.1.example"),
        ("http://192.0.2.7:8000/v1", "192.0.2.7"),
    ],
)
def test_only_loopback_is_this_computer(url, recipient):
    assert Address(url, "mock").recipient == recipient


@pytest.mark.parametrize(
    "url",
    ["localhost:11434", "ftp://localhost", "http://", "http://localhost:x", "http://localhost\\a"],
)
def test_what_is_no_address_is_refused(url):
    with pytest.raises(EvenhandError, match="not a server's address"):
        Address(url, "mock")


@pytest.mark.parametrize("url", ["http://me:secret@localhost/v1", "http://localhost/v1?k=secret"])
def test_a_secret_in_the_address_is_refused_and_not_repeated(url):
    with pytest.raises(EvenhandError, match="no password") as error:
        Address(url, "mock")
    assert "secret" not in str(error.value)


def test_there_is_no_default_address(mock, articles, detect, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", mock.url)
    articles(1)
    status, errors = detect(url=None)
    assert (status, mock.requests) == (2, []) and "no default server" in errors


def test_a_script_must_agree_by_a_flag_and_is_told_how_much_it_sends(mock, articles, detect):
    articles(20)
    status, errors = detect(model="big-cloud")
    assert (status, mock.requests) == (2, [])
    assert all(each in errors for each in ("Ollama's cloud", "licence", "--llm-allow-remote"))
    assert detect("--llm-allow-remote", model="big-cloud")[0] == 0
    sent = sum(tokens(message["content"]) for each in mock.requests for message in each["messages"])
    said = int(re.search(r"about ([\d,]+) tokens", errors)[1].replace(",", ""))
    assert said == pytest.approx(sent, rel=0.05)


@pytest.mark.parametrize(("typed", "status", "sent"), [("y\n", 0, 1), ("n\n", 2, 0), ("\n", 2, 0)])
def test_a_person_is_asked(mock, articles, detect, monkeypatch, typed, status, sent):
    articles(1)
    monkeypatch.setattr("sys.stdin", Terminal(typed))
    assert (detect(model="big-cloud")[0], len(mock.requests)) == (status, sent)


def test_python_must_agree_too(mock):
    with pytest.raises(EvenhandError, match="allow_remote=True"):
        claims.load_llm("big-cloud", url=mock.url)
    assert claims.load_llm("big-cloud", url=mock.url, allow_remote=True)


def test_neither_a_redirect_nor_a_proxy_takes_the_text_elsewhere(
    mock, articles, detect, monkeypatch
):
    articles(1)
    with mock_server() as elsewhere:
        for variable in "HTTP_PROXY", "http_proxy":
            monkeypatch.setenv(variable, elsewhere.url.removesuffix("/v1"))
        for variable in "NO_PROXY", "no_proxy":
            monkeypatch.delenv(variable, raising=False)
        mock.respond = lambda _: Raw(307, "", [("Location", f"{elsewhere.url}/chat/completions")])
        status, errors = detect()
    assert (status, len(mock.requests), elsewhere.requests) == (2, 1, []) and "redirects" in errors


def test_a_key_that_no_header_can_hold_is_not_quoted(articles, detect, monkeypatch):
    articles(1)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-fiction\nsecond-line")
    status, errors = detect()
    assert status == 2 and "Copy the key again" in errors and "sk-fiction" not in errors
