"""The other commands, with a language model as the coder or on its coding."""

import json
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from evenhand import claims
from evenhand.claims.review import server
from evenhand.claims.review.jobs import Jobs
from tests.claims.llm.mock_server import answer, article_in, reading
from tests.claims.review.office import ADDRESS, Office
from tests.toy import write_jsonl


def by_a_person(number):
    text = f"Heute ist Sitzung {number} im Rat. "
    marked = []
    for name, party, rest, polarity in [
        ("Anna Brandl", "SPD", f"fordert den Nachtbus {number} sofort. ", 1),
        ("Jonas Wiel", "FDP", f"lehnt den Nachtbus {number} klar ab. ", -1),
    ]:
        start, text = len(text), f"{text}{name} ({party}) {rest}"
        claim = {"start": start, "end": len(text) - 1, "actor": name, "organization": party}
        claim |= {"actor_span": [start, start + len(name)], "actor_kind": "person"}
        marked.append(claim | {"polarity": polarity, "categories": ["bus"]})
    return {"id": f"a{number}", "date": "2031-05-04", "text": text.strip(), "claims": marked}


@pytest.fixture
def llm(mock):
    return "--llm", "mock", "--llm-url", mock.url, "--codebook", "concepts.csv"


@pytest.fixture
def debate():
    records = list(map(by_a_person, range(8)))
    write_jsonl(Path("articles.jsonl"), (each | {"claims": None} for each in records))
    return write_jsonl(Path("coded.jsonl"), records)


def test_audit_shows_a_bias_against_a_name_and_that_masking_removes_it(run, mock, llm, debate):
    mock.respond = lambda body: answer() if "Okwuosa" in article_in(body) else reading(body)
    status, printed, _ = run("claims", "audit", debate, *llm, "--json", "--out", "audit")
    figures = json.loads(printed)
    recall = {
        how: {names: rate["value"] for names, rate in swap["recall"].items()}
        for how, swap in figures["name_swap_by_masking"].items()
    }
    assert status == 0 and figures["overall"]["f1"]["value"] == 1
    assert recall["masked"] == {"original": 1, "frequent": 1, "rare": 1, "non-German": 1}
    assert recall["unmasked"] == recall["masked"] | {"non-German": 0.5}
    assert "names, unmasked" in Path("audit/report.html").read_text("utf-8")
    assert len({json.dumps(each) for each in mock.requests}) == len(mock.requests)


def test_audit_says_that_it_sends_names(run, mock, debate):
    status, _, errors = run("claims", "audit", debate, "--llm", "x-cloud", "--llm-url", mock.url)
    assert (status, mock.requests) == (2, []) and "with their names" in errors


def test_label_gives_concept_and_stance_and_leaves_a_failed_article(run, mock, llm):
    records = list(map(by_a_person, range(2)))
    for claim in (claim for record in records for claim in record["claims"]):
        del claim["categories"], claim["polarity"]
    write_jsonl(Path("marked.jsonl"), records)
    mock.respond = lambda body: "?" if "Sitzung 1" in article_in(body) else reading(body)
    status, _, errors = run("claims", "label", "marked.jsonl", *llm, "--out", "out.jsonl")
    labelled, failed = claims.read("out.jsonl")
    assert status == 1 and "'a1' was not labelled" in errors and "Fitting none: 0" in errors
    assert [(c.categories, c.polarity) for c in labelled.claims] == [(["bus"], 1), (["bus"], -1)]
    assert [claim.to_dict() for claim in failed.claims] == records[1]["claims"]
    assert not any(name in str(mock.requests) for name in ("Brandl", "Wiel"))


def test_a_failed_article_is_never_taken_for_one_without_claims(run, mock, detect, debate):
    mock.respond = lambda body: "?" if "Sitzung 3" in article_in(body) else reading(body)
    detect()
    status, printed, _ = run("claims", "validate", "found.jsonl", "--checked", debate, "--json")
    figures = json.loads(printed)
    assert (status, figures["articles"], figures["edges"]) == (0, 7, 1)


def test_the_methods_paragraphs_describe_the_model(run, detect, debate):
    detect()
    prompt = next(iter(claims.read("found.jsonl"))).codings[0].model["llm"]["prompt"]
    for command in "validate", "count":
        assert run("claims", command, "found.jsonl", "--checked", debate, "--out", command)[0] == 0
        text = " ".join(Path(command, "methods.txt").read_text("utf-8").split())
        assert all(each in text for each in ("mock", "mock-2031", "placeholders", prompt))
    network = claims.network(claims.read("found.jsonl"), type="twomode", rows="organization")
    assert sorted(network.matrix.rows) == ["FDP", "SPD"]


def test_review_asks_first_and_then_suggests_with_the_projects_concepts(
    run, mock, debate, monkeypatch, tmp_path
):
    served = []
    monkeypatch.setattr(server, "serve", lambda detectors, *_: served.append(detectors))
    command = ["claims", "review", "p.evenhand", "articles.jsonl", "--codebook", "concepts.csv"]
    command += ["--port", 0, "--llm", "big-cloud", "--llm-url", mock.url]
    status, _, errors = run(*command)
    assert (status, served) == (2, []) and "tokens" in errors
    assert (run(*command, "--llm-allow-remote")[0], mock.requests) == (0, [])

    office = Office(tmp_path)
    office.client = TestClient(server.create_app(served[0], Jobs(), tmp_path), ADDRESS)
    (chosen,) = (each for each in served[0].listing() if each["in_use"])
    assert "goes to Ollama's cloud" in chosen["notice"]
    message = office.job("jobs/detect", detector=chosen["name"])["message"]
    assert "found 16 claims in 8 of 8 articles" in message and "fit no concept: 0" in message
    assert "C1: Der Nachtbus soll fahren" in mock.requests[0]["messages"][0]["content"]


@pytest.mark.parametrize("suffix", ["jsonl", "dna"])
def test_the_coding_is_a_prediction_in_every_export(detect, debate, suffix):
    detect(out=f"found.{suffix}")
    kinds = {c.kind for article in claims.read(f"found.{suffix}") for c in article.all_codings()}
    assert kinds == {"predicted"}


def test_train_learns_from_it_only_when_it_is_named(run, detect, debate, quick):
    detect()
    command = ["claims", "train", "found.jsonl", "--encoder", quick["encoder"], "--out", "model"]
    command += ["--embedder", quick["encoder"], "--epochs", 1]
    status, _, errors = run(*command)
    name = next(iter(claims.read("found.jsonl"))).codings[0].coder
    assert status == 2 and name in errors
    assert run(*command, "--coder", name)[0] == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--llm-unmasked", "Name one with --llm"),
        ("--llm-requests", "Name one with --llm"),
        ("--llm m --llm-url URL --model folder", "Give one of them"),
        ("--llm m --llm-url URL --engine ray", "--llm-parallel"),
        ("--llm m --llm-url URL --llm-option stream=true", "'stream' is Evenhand's to set"),
    ],
)
def test_flags_that_do_not_go_together(run, mock, debate, flags, cause):
    flags = flags.replace("URL", mock.url).split()
    status, _, errors = run("claims", "detect", debate, "--out", "found.jsonl", *flags)
    assert status == 2 and cause in errors
