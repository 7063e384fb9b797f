"""The options that say how files are read, and the questions that ask for them."""

from pathlib import Path

import pytest

from evenhand import EvenhandError, claims, cli
from evenhand.errors import NeedsAnswers
from tests.files import records

CZECH = "Dvořák a Černý žádají přívoz."


def table(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    return tmp_path / "a.csv"


@pytest.mark.parametrize(
    "text", ["Plan 2021–24", "Stéphanie sagt „groß“.", "x" * 70_000 + "ä"], ids=len
)
def test_windows_1252_needs_no_flag(tmp_path, caplog, text):
    assert records(table(tmp_path, f"text\n{text}", "cp1252"))[0]["text"] == text
    assert not caplog.text


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1250", CZECH), ("mac_roman", "Die Fähre zögert.")]
)
def test_another_code_page_is_asked_for_and_spares_unicode_files(tmp_path, caplog, encoding, text):
    path = table(tmp_path, f"text\n{text}", encoding)
    (question,) = claims.read(path).questions
    assert (question.option, encoding in question.choices) == ("encoding", True)
    assert "--encoding" in caplog.text
    (tmp_path / "b.txt").write_text(text, "utf-8")
    (tmp_path / "c.txt").write_text(text, "utf-16")
    corpus = claims.read(tmp_path, encoding=encoding)
    assert ([article.text for article in corpus], corpus.questions) == ([text] * 3, ())


@pytest.mark.parametrize("name", ["klingon", "base64", "a\0"])
def test_an_unknown_encoding_is_refused(tmp_path, name):
    with pytest.raises(EvenhandError, match="no encoding"):
        claims.read(table(tmp_path, "text\nJa."), encoding=name)


@pytest.mark.parametrize(
    ("content", "option", "key", "choice", "answer"),
    [
        ("Nr,Sätze\n1,Ja.", "columns", "text", "Sätze", {"text": "Sätze"}),
        ("date,text\n03/04/2015,Ja.", "date_order", "", "dmy", "dmy"),
        ("actor,quote,stance\nA,Ja.,klar", "labels", "klar", "for", {"for": ["klar"]}),
    ],
)
def test_a_refusal_asks_what_would_settle_it(tmp_path, content, option, key, choice, answer):
    path = table(tmp_path, content)
    with pytest.raises(NeedsAnswers) as refusal:
        claims.read(path)
    (asked,) = refusal.value.questions
    assert (asked.file, asked.option, asked.key) == (path.as_posix(), option, key)
    assert choice in asked.choices and "--" not in asked.problem
    assert len(claims.read(path, **{option: answer})) == 1


def test_another_command_takes_the_flags(tmp_path, run):
    path = table(tmp_path, "Kdo,category,stance,date\nDvořák,A,ano,03/04/2015", "cp1250")
    flags = "--encoding cp1250 --column actor=Kdo --label for=ano --date-order mdy".split()
    out = tmp_path / "out.csv"
    assert run("claims", "network", path, *flags, "--type", "eventlist", "--out", out)[0] == 0
    assert all(word in out.read_text("utf-8") for word in ("Dvořák", "2015-03-04"))


def test_no_command_reads_past_the_flags():
    modules = (Path(cli.__file__).parent / "claims").glob("*.py")
    assert [path.name for path in modules if "claims.read(" in path.read_text("utf-8")] == []
