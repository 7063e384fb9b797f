import io
import threading
import zipfile

import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.detector_v1.config import read_config
from evenhand.claims.review.jobs import Jobs
from evenhand.claims.review.server import listen
from evenhand.claims.schema import text_digest
from evenhand.progress import progress
from tests.claims.review.office import ADDRESS, change, detected
from tests.toy import toy_article


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.invalid:8642"},
        {"Host": "127.0.0.1:9"},
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"X-Project": "another"},
    ],
)
def test_only_the_projects_own_page_reads_or_changes_it(office, headers):
    office.add(detected("a"), detected("b"))
    read = office.client.get("/api/articles/1?coder=Ada", headers=headers)
    drawn = office.client.post("/api/sample?size=2", headers=headers)
    assert {read.status_code, drawn.status_code} <= {403, 412}
    assert "Brandl" not in read.text
    assert office.queue("sample") == []
    assert office.client.post("/api/sample?size=2", headers={"Origin": ADDRESS}).status_code == 200


def test_the_server_listens_on_this_computer_only_and_names_a_taken_port():
    with listen(0) as listener:
        host, port = listener.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(EvenhandError, match=f"port {port}: it is in use"):
            listen(port)


def test_uploads_stay_in_their_folder_and_under_the_limit(office, monkeypatch):
    def upload(name, content=b"Ein Text."):
        return office.client.put("/api/uploads/1", params={"name": name}, content=content)

    assert upload("../outside.txt").status_code == 400
    monkeypatch.setenv("EVENHAND_MAX_UPLOAD_BYTES", "20")
    assert "EVENHAND_MAX_UPLOAD_BYTES" in upload("long.txt", b"x" * 21).json()["error"]
    upload("Ordner/gut.txt")
    upload("kaputt.docx", b"PK\x03\x04")
    job = office.job("uploads/1/articles")
    assert job["message"].startswith("Articles added: 1.")
    assert "kaputt.docx" in job["warnings"][0]
    assert not [path for path in (office.folder / "scratch").rglob("*") if path.is_file()]


def test_a_job_shows_its_progress_and_can_be_stopped():
    jobs, halfway, resume = Jobs(), threading.Event(), threading.Event()

    def work():
        with progress("Reading", 10) as advance:
            advance(4)
            halfway.set()
            resume.wait()
            advance(6)

    jobs.start("detector", "Finding claims", work)
    halfway.wait()
    assert [jobs.statuses()["detector"][key] for key in ("task", "done")] == ["Reading", 4]
    with pytest.raises(EvenhandError, match="still running"):
        jobs.start("detector", "Training", work)
    jobs.stop("detector")
    resume.set()
    jobs.stop_all(seconds=60)
    assert jobs.statuses()["detector"]["state"] == "stopped"


def test_detecting_retraining_and_counting(office, toy_model):
    office.add(*(toy_article(number) | {"claims": None} for number in range(200, 216)))
    for _ in range(2):
        office.detectors.adopt(toy_model)
    assert office.job("jobs/detect", detector="Detector 1")["message"].endswith("read: 16.")
    assert office.job("jobs/detect", detector="Detector 1")["message"].endswith("read again.")
    office.client.put("/api/uploads/1?name=codes.csv", content="code,label\n1,Schulen\n2,Busse\n")
    office.job("uploads/1/codebook")
    assert office.job("jobs/detect", detector="Detector 1")["message"].endswith("read again.")
    suggested = [each["claim"] for n in range(1, 17) for each in office.open(n)["claims"]]
    assert {code for claim in suggested for code in claim.get("categories", [])} == {"1", "2"}
    office.call("POST", "sample", size=4)
    for number in office.queue("sample"):
        office.code(number, [0])
    assert "nothing to learn from" in office.job("jobs/retrain", detector="Detector 1")["message"]
    reviewed = office.queue("uncertain")[:5]
    for number in reviewed:
        office.code(number, [0], categories=["1"])
    before = office.open(reviewed[0])["claims"]

    assert office.job("jobs/retrain", detector="Detector 1")["state"] == "done"
    info = read_config(office.folder / "p-detectors" / "2")
    assert info.categories.codes == ["1", "2"]
    assert info.training_articles == sorted(text_digest(office.open(n)["text"]) for n in reviewed)
    assert office.job("jobs/detect", detector="Detector 2")["state"] == "done"
    after = [each for each in office.open(reviewed[0])["claims"] if each["status"] != "open"]
    assert [each["claim"] for each in after] == [each["claim"] for each in before]
    folder = office.job("jobs/counts")["result"].split("/")[0]
    saved = zipfile.ZipFile(io.BytesIO(office.client.get(f"/results/{folder}/counts.zip").content))
    assert info.coder in saved.read("methods.txt").decode()


@pytest.mark.parametrize(
    ("suggestions", "actors"), [(False, ["Brandl"]), (True, ["Brandl", "Özoğuz"])]
)
@pytest.mark.parametrize("suffix", ["xlsx", "csv", "dna"])
def test_an_export_holds_the_claims_as_they_stand(office, tmp_path, suffix, suggestions, actors):
    office.add(detected("a", {0: 0.9, 1: 0.8, 2: 0.6}), detected("b"))
    first, _, last = office.open(1)["claims"]
    office.step(1, change(first), change(last, "rejected"))
    office.code(2, [])
    result = office.job("jobs/export", suffix=suffix, suggestions=suggestions)["result"]
    (tmp_path / f"out.{suffix}").write_bytes(office.client.get(f"/results/{result}").content)
    exported = claims.read(tmp_path / f"out.{suffix}")
    assert [claim.actor for article in exported for claim in article.claims or []] == actors


def test_a_codebook_is_drafted_from_the_suggestions_and_taken_back(office):
    office.add({"id": "plain", "text": "Es regnet."})
    assert "Run the detector first" in office.job("jobs/codebook")["message"]
    office.add(detected("a", {0: 0.9, 1: 0.9, 2: 0.9}))
    draft = office.client.get(f"/results/{office.job('jobs/codebook')['result']}").content
    office.client.put("/api/uploads/1", params={"name": "codebook.xlsx"}, content=draft)
    assert office.job("uploads/1/codebook")["message"] == "The codebook has 2 categories."
