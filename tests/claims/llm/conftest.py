import pytest

from evenhand import claims
from tests.claims.llm.mock_server import CONCEPTS, mock_server
from tests.toy import write_jsonl


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EVENHAND_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    (tmp_path / "concepts.csv").write_text(CONCEPTS, encoding="utf-8")


@pytest.fixture
def mock():
    with mock_server() as server:
        yield server


@pytest.fixture
def articles(tmp_path):
    """Writes so many articles to articles.jsonl. Each has one statement for and one against."""

    def write(count):
        text = "Anna Brandl (SPD) fordert einen Nachtbus. Jonas Wiel (FDP) lehnt ihn ab."
        texts = (f"Heute ist Sitzung {n} im Rat. {text}" for n in range(count))
        records = ({"id": f"a{n}", "text": text} for n, text in enumerate(texts))
        return write_jsonl(tmp_path / "articles.jsonl", records)

    return write


@pytest.fixture
def detect(run, mock):
    """Runs `detect` on articles.jsonl, and gives the exit status and standard error."""

    def detect(*flags, url=mock.url, model="mock", out="found.jsonl"):
        command = f"claims detect articles.jsonl --codebook concepts.csv --llm {model} --force"
        status, _, errors = run(
            *command.split(), "--out", out, *["--llm-url", url] * bool(url), *flags
        )
        return status, errors

    return detect


@pytest.fixture
def coded(mock, tmp_path):
    """Codes one text by the Python API, and gives the article."""

    def coded(text, *, fields=(), codebook="concepts.csv", **settings):
        path = write_jsonl(tmp_path / "one.jsonl", [{"id": "a", "text": text, **dict(fields)}])
        model = claims.load_llm("mock", url=mock.url, codebook=codebook, **settings)
        (article,) = model.detect(claims.read(path))
        return article

    return coded
