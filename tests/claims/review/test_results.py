import re

import pytest

from evenhand import claims
from tests.claims.review.office import FINISH, change, detected


@pytest.mark.parametrize(
    ("suggestions", "actors"), [(False, ["Brandl"]), (True, ["Brandl", "Özoğuz"])]
)
@pytest.mark.parametrize("suffix", ["xlsx", "csv", "dna"])
def test_an_export_holds_the_claims_as_they_stand(office, suffix, suggestions, actors):
    office.add(detected("a", {0: 0.9, 1: 0.8, 2: 0.6}), detected("b"))
    first, _, last = office.open(1)["claims"]
    office.step(1, change(first), change(last, "rejected"))
    office.code(2, [])
    exported = claims.read(office.download(suffix, suggestions=suggestions))
    assert [claim.actor for article in exported for claim in article.claims or []] == actors


@pytest.mark.parametrize(("every_coder", "coders"), [(False, ["Ben"]), (True, ["Ben", "Ada"])])
def test_an_export_holds_one_coding_of_each_article_unless_asked(office, every_coder, coders):
    office.add(detected("a"))
    for coder in ("Ben", "Ada"):
        office.code(1, [0], coder=coder)
    (article,) = claims.read(office.download("csv", every_coder=every_coder))
    assert [claim.coder for claim in article.claims] == coders
    assert "1 article with several coders" in office.job("jobs/export", suffix="csv")["message"]


def test_an_unfinished_article_is_exported_with_each_passage_once(office):
    office.add(detected("a"))
    office.code(1, [0], finish=False)
    office.code(1, [0, 1], coder="Ben", finish=False)
    (article,) = claims.read(office.download("csv"))
    assert [claim.coder for claim in article.claims] == ["Ada", "Ben"]


def test_a_table_of_no_claims_is_refused(office):
    office.add(detected("a"))
    assert "or include the suggestions" in office.job("jobs/export", suffix="xlsx")["message"]


@pytest.fixture
def debate(office):
    """Each article is suggested just as it is then coded, with Weidner against the other two."""
    stances = {0: 1, 1: 1, 2: -1}
    records = [
        detected(n, dict.fromkeys(stances, 0.9)) | {"date": f"2026-01-{n:02}"} for n in range(1, 7)
    ]
    for record in records:
        for claim, polarity in zip(record["claims"], stances.values(), strict=True):
            claim |= {"polarity": polarity, "categories": ["101"]}
    office.add(*records)
    office.add_table("code,label\n101,Mehr Busse\n")
    office.call("POST", "sample", size=4)
    for number in office.queue("sample")[:3]:
        office.step(
            number, *map(change, office.call("POST", f"articles/{number}/reveal")["claims"]), FINISH
        )
    return office


def test_the_sample_is_validated_as_far_as_it_is_coded(debate):
    details = debate.job("jobs/validation")["details"]
    assert [details[key] for key in ("articles", "edges", "verdict")] == [3, 1, "too_small"]


def test_results_have_the_concepts_names_and_no_flags(debate):
    for path, query in (("counts", {}), ("validation", {}), ("network", {"suggestions": True})):
        job = debate.job(f"jobs/{path}", **query)
        page = debate.client.get(f"/results/{job['result']}").text
        shown = re.sub(r"(?s)<(style|script).*?</\1>|<[^>]*>", " ", page) + str(job)
        assert "Mehr Busse" in page
        assert not re.search(r"\s--[a-z]|evenhand claims", shown)


def test_counts_are_exact_once_all_is_finished(debate):
    for number in debate.project.numbers("finishers = 0"):
        debate.code(number, [0])
    assert debate.job("jobs/counts")["message"] == "There are exactly 12 claims."


@pytest.mark.parametrize("figure", ["network", "stances", "timeline"])
def test_figures_are_offered(debate, figure):
    job = debate.job("jobs/figure", figure=figure, suffix="svg")
    assert ("Mehr Busse" if figure != "timeline" else "2026") in debate.client.get(
        f"/results/{job['result']}"
    ).text
