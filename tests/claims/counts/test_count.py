import json
import subprocess
import sys

import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.detector import BUNDLED, read_info
from tests.toy import read_jsonl, write_jsonl

SENTENCES = ["Brandl will Busse.", "Aksoy will Parks.", "Weidner sah Busse.", "Es regnet heute."]
TEXT = " ".join(SENTENCES)
SETTINGS = {"method": "mask-name", "encoder": "a-bert", "tagger": "bundled", "threshold": 0.25}
MODEL = {"coder": "model", "kind": "predicted", "model": SETTINGS | {"version": "0.0.9"}}


def claim(sentence):
    start, actor = TEXT.index(SENTENCES[sentence]), SENTENCES[sentence].split()[0]
    return {
        "start": start,
        "end": start + len(SENTENCES[sentence]),
        "actor": actor,
        "actor_span": [start, start + len(actor)],
        "categories": ["traffic", "city"] if sentence == 0 else ["city"],
        "quotation": SENTENCES[sentence],
    }


def article(number, sentences, **keys):
    about = {"id": f"a{number}", "date": f"2026-{1 + number // 4:02}-15", "title": SENTENCES[0]}
    return about | {"text": TEXT, "claims": [claim(each) for each in sentences]} | keys


# The model finds 23 claims in 10 articles. Its errors in the four checked are -1, 0, -2 and +1.
FOUND = [[0, 2], [0, 1], [0, 1], [0, 1], [0, 1, 2], [0], [0, 1], [0, 1, 3], [0, 1, 3], [0, 1, 3]]
CODED = {0: [0], 1: [0, 1], 4: [0], 5: [0, 1]}
PREDICTED = [article(number, found, codings=[MODEL]) for number, found in enumerate(FOUND)]
CHECKED = [article(number, coded) for number, coded in CODED.items()]


@pytest.fixture
def count(tmp_path):
    def count(predicted=PREDICTED, checked=CHECKED, **options):
        first = claims.read(write_jsonl(tmp_path / "predicted.jsonl", predicted))
        second = claims.read(write_jsonl(tmp_path / "checked.jsonl", checked))
        return claims.count(first, checked=second, **options)

    return count


def cells(figures, variable):
    return {each["name"]: (each["predicted"], each["estimate"]) for each in figures["by"][variable]}


def test_counts_worked_on_paper(count):
    figures = count().to_dict()
    # s² = 5/3, so the variance is 10² × 0.6 × s²/4 = 25; t(3) = 3.1824. People found 6.
    total = [figures["total"][key] for key in ("predicted", "estimate", "low", "high")]
    assert total == pytest.approx([23, 18, 6, 18 + 5 * 3.1824], abs=0.001)
    assert cells(figures, "actor") == {
        "Brandl": (10, 10),
        "Aksoy": (8, 8),
        "Weidner": (2, 0),
        "Es": (3, None),
    }
    assert cells(figures, "category") == {"city": (23, 18), "traffic": (10, 10)}
    assert cells(figures, "month") == {
        "2026-01": (8, 5.5),
        "2026-02": (9, 6.5),
        "2026-03": (6, None),
    }
    assert figures["accuracy"]["precision"]["value"] == 5 / 8
    assert figures["accuracy"]["recall"]["value"] == 5 / 6


def test_a_detectors_claims_are_weighted_by_their_scores(count):
    def scored(coder):
        return [
            a | {"claims": [c | {"score": 0.5} for c in a["claims"]], "codings": [MODEL | coder]}
            for a in PREDICTED
        ]

    # Half of 23, and people found 6 where half of 8 were expected.
    total = count(scored({"coder": "evenhand-x"})).to_dict()["total"]
    assert (total["predicted"], total["estimate"]) == (23, 11.5 + (6 - 4) * 10 / 4)
    assert count(scored({})).to_dict()["total"]["estimate"] == 18


def test_thin_and_absent_cells_say_so(count):
    rows = {line.split()[0]: line for line in str(count(by="actor")).splitlines() if line}
    assert "not corrected: absent from the sample" in rows["Es"]
    assert "too little data" in rows["Brandl"]
    assert "2026-01" not in rows


def test_a_variable_that_people_left_uncoded_is_not_corrected_to_zero(count):
    bare = [a | {"claims": [c | {"categories": None} for c in a["claims"]]} for a in CHECKED]
    assert cells(count(checked=bare).to_dict(), "category")["traffic"] == (10, None)


def test_checking_everything_gives_the_coded_count(count):
    figures = count(checked=[article(number, [0]) for number in range(10)]).to_dict()
    assert [figures["total"][key] for key in ("estimate", "low", "high")] == [10, 10, 10]
    assert (figures["warnings"], figures["precision"]["more_articles"]) == ([], 0)


def test_people_and_the_model_may_share_a_file(count):
    def both(checked):
        found = PREDICTED[int(checked["id"][1:])]["claims"]
        marked = checked["claims"] + [each | {"coder": "model"} for each in found]
        return checked | {"claims": marked, "codings": [{"coder": "Ada"}, MODEL]}

    mixed = {each["id"]: each for each in [*PREDICTED, *map(both, CHECKED)]}.values()
    assert count(mixed, map(both, CHECKED)).to_dict()["total"] == count().to_dict()["total"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"checked": PREDICTED[:4]}, "only a model's predictions"),
        ({"checked": CHECKED[:1]}, "One checked article"),
        ({"checked": [*CHECKED, article(17, [])]}, "lacks these checked articles: a17"),
        ({"checked": [*CHECKED, article(2, [], text="Anders.")]}, "'a2' has another text"),
        (
            {"checked": [*CHECKED, article(2, [], codings=[{"coder": "Ada", "complete": False}])]},
            "coded only in part.*a2",
        ),
        ({"predicted": [*PREDICTED, {"id": "new", "text": TEXT}]}, "only 10 of the 11 articles"),
        (
            {"predicted": [article(0, [], codings=[MODEL | {"trained_on": True}]), *PREDICTED[1:]]},
            r"trained on 1 of the checked articles \(a0\)",
        ),
        ({"by": "party"}, "actor, organization, category or month"),
    ],
)
def test_what_would_give_a_wrong_count_is_refused(count, files, cause):
    with pytest.raises(EvenhandError, match=cause):
        count(**files)


def test_a_real_detector_is_refused_on_its_training_articles(toy_model, toy_file, unseen_file):
    detector, seen, unseen = claims.load(toy_model), claims.read(toy_file), claims.read(unseen_file)
    with pytest.raises(EvenhandError, match="was trained on 42 of the checked"):
        claims.count(detector.detect(seen), checked=seen)
    figures = claims.count(detector.detect(unseen), checked=unseen, model=toy_model).to_dict()
    assert figures["total"]["estimate"] == pytest.approx(24)
    assert "trained and tuned on 42 articles" in figures["methods"]


def test_the_saved_report_repeats_the_count_without_the_text(count, tmp_path):
    folder = count().save(tmp_path / "out").parent
    records = read_jsonl(folder / "replication.jsonl")
    total = sum(len(record["predicted"]) for record in records) + sum(
        (len(record["coded"]) - len(record["predicted"])) / record["probability"]
        for record in records
        if record["coded"] is not None
    )
    assert total == 18
    assert records[1]["coded"][1] == {k: v for k, v in claim(1).items() if k != "quotation"}
    assert not any("Busse" in file.read_text("utf-8") for file in folder.iterdir())
    methods = (folder / "methods.txt").read_text("utf-8")
    for fact in (
        "a-bert",
        "person names masked",
        "0.25",
        "0.0.9",
        "10 articles",
        "more than three",
    ):
        assert fact in methods


def test_the_command_prints_json_without_loading_torch(count, tmp_path):
    expected = count(precision=0.5).to_dict()
    script = (
        "import atexit, sys; from evenhand.cli import main; "
        "atexit.register(lambda: print('torch' in sys.modules)); main(sys.argv[1:])"
    )
    files = [tmp_path / "predicted.jsonl", "--checked", tmp_path / "checked.jsonl"]
    command = [sys.executable, "-c", script, "claims", "count", *files, "--json"]
    result = subprocess.run([*command, "--precision", "50%"], capture_output=True, text=True)
    figures, loaded = result.stdout.splitlines()
    assert (result.returncode, json.loads(figures), loaded) == (0, expected, "False")
    assert "too little data" in result.stderr


def test_counts_by_organization_take_in_those_that_speak_for_themselves(count):
    keys = {"Brandl": {"organization": "SPD"}, "Aksoy": {"actor_kind": "organization"}}

    def affiliated(articles):
        return [
            a | {"claims": [c | keys.get(c["actor"], {}) for c in a["claims"]]} for a in articles
        ]

    figures = count(affiliated(PREDICTED), affiliated(CHECKED), by="organization").to_dict()
    assert cells(figures, "organization") == {"SPD": (10, 10), "Aksoy": (8, 8), None: (5, 0)}


def test_the_paragraph_carries_the_warning_on_the_interval(count):
    assert "too little data for this interval" in count().to_dict()["methods"]
    everything = count(checked=[article(number, [0]) for number in range(10)]).to_dict()["methods"]
    assert "too little data" not in everything
    assert "no sampling error" in everything


@pytest.mark.parametrize(
    ("model", "said", "unsaid"),
    [
        (dict(read_info(BUNDLED).settings), "comes with Evenhand, and learned to find", "[Say"),
        ({"llm": {"model": "a-llama"}}, "large language model a-llama", "fine-tuned"),
        (
            SETTINGS
            | {"stance": {"encoder": "/home/me/minilm", "threshold": 0.5, "bundled": True}},
            "model-labelled and model-written text",
            "/home/me",
        ),
    ],
)
def test_the_paragraph_says_what_the_model_learned_from(count, model, said, unsaid):
    predicted = [each | {"codings": [MODEL | {"model": model}]} for each in PREDICTED]
    methods = count(predicted).to_dict()["methods"]
    assert (said in methods, unsaid in methods) == (True, False)
