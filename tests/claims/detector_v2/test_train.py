"""Training, detecting, labelling and auditing whole statements, in the toy world."""

import json

import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.gold import coded_articles
from tests.toy import CODEBOOK, TINY_ENCODER, read_jsonl, toy_debate, write_jsonl

TINY = {"embedder": TINY_ENCODER, "layers": 1}
FIELDS = ("start", "end", "actor", "actor_kind", "actor_span", "polarity", "categories")


def statements(article, predicted):
    own = [claim for claim in article["claims"] if ("score" in claim) == predicted]
    return [[claim.get(key) for key in FIELDS] for claim in own]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, quick, tiny_stance):
    folder = tmp_path_factory.mktemp("statements")
    (folder / "codebook.csv").write_text(CODEBOOK)
    write_jsonl(folder / "unseen.jsonl", map(toy_debate, range(100, 110)))
    corpus = claims.read(write_jsonl(folder / "coded.jsonl", map(toy_debate, range(40))))
    claims.train(corpus, out=folder / "model", codebook=folder / "codebook.csv", **quick, **TINY)
    return folder


@pytest.fixture(scope="module")
def detector(folder):
    return claims.load(folder / "model", device="cpu")


def test_detect_finds_whole_statements_one_for_each_actor(detector, folder):
    found = [article.to_dict() for article in detector.detect(claims.read(folder / "unseen.jsonl"))]
    for article in found:
        assert statements(article, predicted=True) == statements(article, predicted=False)
    ids = [claim["id"] for article in found for claim in article["claims"] if "score" in claim]
    assert len(set(ids)) == len(ids) > 30


def test_the_audit_counts_what_is_wrong_in_each_part(detector, tmp_path):
    # The detector will say: Anna Brandl, for, 20; then Anna Brandl, against, 10.
    text = "Anna Brandl fordert mehr Busse. Anna Brandl sah nun die Parks. Er verlangt mehr Parks."
    first = {"start": 0, "end": 31, "actor": "A. Brandl", "actor_span": [0, 11], "polarity": 1}
    second = {"start": 63, "end": 86, "actor": "Murat Aksoy", "actor_span": [52, 55]}
    coded = [
        first | {"categories": ["22"]},
        second | {"polarity": -1, "categories": ["10", "20"]},
        second | {"polarity": 1},
    ]
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": "a", "text": text, "claims": coded}])
    figures = claims.audit(detector, claims.read(path)).to_dict()["statements"]
    assert {name: each["all"]["rate"]["value"] for name, each in figures.items()} == pytest.approx(
        {
            "actor_local": 1,
            "actor_elsewhere": 0,
            "actor_any": 1 / 3,
            "actor_name": 0,
            "actor_precision": 1 / 2,
            "polarity": (1 / 2 + 1) / 2,
            "categories": 2 * 2 / (3 + 2),
        }
    )
    assert {band: each["claims"] for band, each in figures["actor_any"].items()} == {
        "all": 3,
        "unseen": 1,
        "high": 2,
    }


def test_label_applies_learned_categories_and_a_guess_never_passes_for_truth(run, folder, tmp_path):
    record = toy_debate(100)
    truth = [claim.pop("categories") for claim in record["claims"]]
    record["claims"][0]["categories"] = ["mine"]
    path, out = write_jsonl(tmp_path / "a.jsonl", [record]), tmp_path / "b.jsonl"
    assert run("claims", "label", path, "--model", folder / "model", "--out", out)[0] == 0
    assert [claim["categories"] for claim in read_jsonl(out)[0]["claims"]] == [["mine"], *truth[1:]]
    (coded,) = coded_articles(claims.read(out))
    assert [claim.categories for claim in coded.claims] == [["mine"]] + [None] * (len(truth) - 1)


def test_a_model_with_nothing_to_learn_a_part_from_leaves_it_to_the_wording(toy_model, unseen_file):
    corpus = claims.load(toy_model, device="cpu").detect(claims.read(unseen_file))
    found = [claim for article in corpus for claim in article.claims if claim.score]
    assert {(claim.polarity, claim.categories) for claim in found} == {(1, None)}
    assert all(claim.actor for claim in found)


def test_training_from_a_dna_file(folder, quick, tmp_path):
    claims.read(folder / "coded.jsonl").save(tmp_path / "coded.dna")
    detector = claims.train(claims.read(tmp_path / "coded.dna"), **quick, **TINY)
    figures = claims.audit(detector, claims.read(folder / "unseen.jsonl")).to_dict()["statements"]
    for part in ("actor_any", "polarity", "categories"):
        assert figures[part]["all"]["rate"]["value"] > 0.9


def test_a_codebook_that_the_claims_do_not_use_is_refused(folder, toy_file, tmp_path):
    with pytest.raises(EvenhandError, match="no claim has categories"):
        claims.train(claims.read(toy_file), codebook=folder / "codebook.csv")
    (tmp_path / "other.csv").write_text("code,description\n7,Steuern\n")
    with pytest.raises(EvenhandError, match=r"none of its categories \(10, 11"):
        claims.train(claims.read(folder / "coded.jsonl"), codebook=tmp_path / "other.csv")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("label CODED", "nothing to apply"),
        ("label CODED --codebook x.csv --model x", "is not a detector"),
        ("label CODED --codebook missing.csv", "missing.csv"),
        ("label CODED --model TOY_MODEL", "has learned no categories"),
        ("label PLAIN --actors x.csv", "has no claims"),
        ("codebook PLAIN", "has no claims"),
        ("codebook CODED --categories 9999", "Lower --categories"),
        ("actors PLAIN", "no claim has an actor"),
    ],
)
def test_a_mistake_says_what_is_missing(run, folder, toy_model, tmp_path, arguments, cause):
    (tmp_path / "plain.jsonl").write_text(json.dumps({"id": "a", "text": "Es regnet."}))
    paths = {"CODED": folder / "coded.jsonl", "PLAIN": tmp_path / "plain.jsonl"}
    paths["TOY_MODEL"] = toy_model
    named = (paths.get(each, each) for each in arguments.split())
    status, _, err = run("claims", *named, "--out", tmp_path / "out.csv")
    assert (status, (tmp_path / "out.csv").exists()) == (2, False)
    assert cause in err
