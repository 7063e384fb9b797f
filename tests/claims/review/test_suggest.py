"""Running and retraining coders, and the concepts that they find."""

from dataclasses import dataclass, field

import pytest

from evenhand import claims
from evenhand.claims.actors.resolver import Actor
from evenhand.claims.coder import CoderInfo, Prediction, Statement
from evenhand.claims.detector import Detector, read_info
from evenhand.claims.project.article import Likely
from evenhand.claims.review.detectors import Offer
from evenhand.claims.review.likely_concepts import LikelyConcepts
from evenhand.claims.schema import text_digest
from tests.claims.review.office import change, detected
from tests.toy import CODEBOOK, toy_article, toy_debate

pytestmark = pytest.mark.usefixtures("tiny_stance")


@dataclass
class Rules:
    """It takes the sentences with one of its words for claims."""

    words: tuple[str, ...]
    failing: set[str] = field(default_factory=set)
    info = CoderInfo("evenhand-rules", {}, {})

    def predict(self, articles, select=None):
        for article in articles:
            numbers = range(len(article.sentences))
            found = [
                Statement(n) for n in numbers if any(w in article.sentence(n) for w in self.words)
            ]
            yield Prediction(found, error="no answer" if article.id in self.failing else None)


def offer(office, coder):
    office.detectors.others["Rules"] = Offer(coder.info, lambda: Detector(coder))
    return coder


def test_a_run_says_what_it_found_and_what_it_could_not_code(office):
    office.add(*(detected(name) for name in "abc"))
    coder = offer(office, Rules(("Parks", "mehr"), {"b"}))
    job = office.job("jobs/detect", detector="Rules")
    assert job["message"].startswith("Rules found 4 claims in 2 of 2 articles. It could not code 1")
    assert "Article 'b' was not coded: no answer" in job["warnings"]
    coder.failing.clear()
    again = office.job("jobs/detect", detector="Rules")["message"]
    assert again == "Rules found 6 claims in 3 of 3 articles. It had read 2 before."
    assert [each["claim"]["start"] for each in office.open(1)["claims"]] == [19, 57]
    office.undo("Ran")
    office.undo("Ran")
    assert [each["claim"]["start"] for each in office.open(1)["claims"]] == [0, 38]


def test_a_speaker_gets_the_organization_that_another_article_gives(office):
    class Speaker(Rules):
        def predict(self, articles, select=None):
            speaker = Actor("Anna Brandl", "person", None, (0, 11))
            return (Prediction([Statement(0, speaker)]) for _ in articles)

    office.add(
        {"id": "a", "text": "Anna Brandl (SPD) will Busse."},
        {"id": "b", "text": "Anna Brandl will Parks."},
    )
    offer(office, Speaker(()))
    office.job("jobs/detect", detector="Rules")
    assert office.open(2)["claims"][0]["claim"]["organization"] == "SPD"


def test_a_project_is_trained_on_without_its_sample_and_audited_with_it(office, quick, tmp_path):
    office.add(*map(detected, range(1, 11)))
    office.call("POST", "sample", size=3)
    reviewed = office.queue("uncertain")[:4]
    for number in reviewed + office.queue("sample"):
        office.code(number, [0])
    project = claims.read(office.project.path)
    detector = claims.train(project, out=tmp_path / "model", **quick)
    digests = {text_digest(office.open(number)["text"]) for number in reviewed}
    assert read_info(tmp_path / "model").training_articles == digests
    assert claims.audit(detector, project).to_dict()["articles"] == 7


def in_use(office):
    return [each["name"] for each in office.call("GET", "project")["detectors"] if each["in_use"]]


@pytest.mark.parametrize(
    ("words", "chosen"), [(("fordert", "verlangt"), "Rules"), (("nie",), "Detector 1")]
)
def test_a_retrained_detector_is_used_only_if_it_does_better(office, toy_model, words, chosen):
    office.add(*map(toy_article, range(200, 216)))
    coder = Rules(words)
    office.detectors.others["Rules"] = Offer(coder.info, lambda: Detector(coder), toy_model)
    office.job("jobs/detect", detector="Rules")
    office.call("POST", "sample", size=4)
    message = office.job("jobs/retrain", detector="Rules")["message"]
    assert message.startswith("A new detector has learnt from 10 articles. On 6 others")
    assert f"that of Rules is {float(chosen == 'Rules'):.2f}" in message
    assert in_use(office) == [chosen]
    folders = list((office.folder / "p-detectors").iterdir())
    assert [folder.name for folder in folders] == ["1"] * (chosen != "Rules")
    sample = {text_digest(office.open(n)["text"]) for n in office.project.numbers("draw > 0")}
    assert not any(read_info(folder).training_articles & sample for folder in folders)


def test_retraining_needs_articles_to_learn_from_and_to_compare_on(office):
    office.add(*map(detected, range(3)))
    office.code(1, [0])
    job = office.job("jobs/retrain", detector="Bundled detector")
    assert (job["state"], "too little" in job["message"]) == ("failed", True)


def test_a_codebook_is_drafted_and_a_chosen_one_is_applied_by_the_next_run(office, toy_model):
    office.add(*(toy_debate(number) | {"claims": None} for number in range(200, 204)))
    assert "Run the detector first" in office.job("jobs/draft")["message"]
    for _ in range(2):
        office.detectors.adopt(toy_model)
    assert in_use(office) == ["Detector 1"]
    assert "of 4 articles" in office.job("jobs/detect", detector="Detector 1")["message"]
    assert office.job("jobs/draft")["message"].startswith("The codebook has")
    office.undo("Drafted")
    office.add_table(CODEBOOK.replace("sub", "code"))
    assert office.call("GET", "project")["totals"]["other_codebook"] == 4
    office.job("jobs/detect", detector="Detector 1")
    assert office.call("GET", "project")["totals"]["other_codebook"] == 0
    assert "read them all before" in office.job("jobs/detect", detector="Detector 1")["message"]
    shown = office.open(1)
    judged = [each for each in shown["claims"] if "categories" in each["claim"]]
    ranked = office.call("GET", "articles/1/concepts")["ranked"]
    assert judged
    for card in judged:
        claim, best = card["claim"], ranked[card["key"]][0]
        assert claim["categories"] == [best["concept"]]
        assert best["concept"] in shown["text"][claim["start"] : claim["end"]]


@pytest.fixture
def by_word(monkeypatch):
    """A claim is against the concepts whose names it holds, the longest first."""

    def load(self, concepts):
        keys = sorted(concepts.listed, key=lambda key: -len(concepts.name(key)))
        return lambda pairs: [
            [Likely(key, -1, 0.9) for key in keys if concepts.name(key) in a.text[c.start : c.end]]
            for a, c in pairs
        ]

    monkeypatch.setattr(LikelyConcepts, "_load", load)


def proposals(office):
    return [each for each in office.open(1)["claims"] if each["proposal"]]


def test_a_codebook_reaches_reviewed_claims_as_proposals(office, by_word):
    office.add(detected("a"))
    office.code(1, [0, 1, 2, 3], actor="Brandl", polarity=1)
    office.add_table("label\nBusse\nParks\n")
    assert "proposed for 3 reviewed claims" in office.job("jobs/propose")["message"]
    assert (set(office.coded("categories")), office.queue("concepts")) == ({(None,)}, [1])
    first, second, third = proposals(office)
    answers = [change(first) | {"proposal": "confirm"}, change(second) | {"proposal": "decline"}]
    office.step(1, *answers, change(third, categories=["Parks"]))
    chosen = [(["Busse"], -1), (None, 1), (["Parks"], 1), (None, 1)]
    assert (office.coded("categories", "polarity"), office.queue("concepts")) == (chosen, [])

    office.add_table("label\nBusse\nParks\nsah Busse\n")
    office.job("jobs/propose")
    (newer,) = proposals(office)
    assert office.coded("categories", "polarity") == chosen
    office.step(1, change(newer) | {"proposal": "confirm"})
    assert office.coded("categories", "polarity") == [*chosen[:3], (["sah Busse"], -1), chosen[3]]
    assert proposals(office) == []


def test_cards_offer_the_likeliest_concepts_but_not_in_the_sample(office, by_word):
    office.add(detected("a", {1: 0.9}))
    office.add_table("label\nBusse\nParks\n")
    ((likeliest,),) = office.call("GET", "articles/1/concepts")["ranked"].values()
    assert (likeliest["concept"], likeliest["polarity"]) == ("Parks", -1)
    office.call("POST", "sample", size=1)
    office.code(1, [1], coder="Ben")
    offered = office.call("GET", "articles/1/concepts", coder="Ben")
    assert list(offered["ranked"].values()) == [[]]
    assert offered["usual"] == [{"concept": "Busse"}, {"concept": "Parks"}]
