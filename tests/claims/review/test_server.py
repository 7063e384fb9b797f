import threading

import pytest

from evenhand import EvenhandError
from evenhand.claims.review.jobs import Jobs
from evenhand.claims.review.server import listen
from evenhand.claims.review.wording import for_page
from evenhand.progress import progress
from tests.claims.review.office import ADDRESS, detected


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.invalid:8642"},
        {"Host": "127.0.0.1.elsewhere.invalid:8642"},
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


def test_a_tunnel_may_use_another_port(office):
    headers = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert office.client.get("/api/project", headers=headers).status_code == 200


def test_a_result_from_before_a_restart_says_where_to_make_it_again(office):
    assert "Make this one again" in office.client.get("/results/0a/network.html").text


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("a.csv is garbled. Save it again. Or add --encoding.", "a.csv is garbled. Save it again."),
        ("It has no claims. Run `evenhand claims detect` first.", "It has no claims."),
        ("Too few. --coder picks another.\nNext file.", "Too few.\nNext file."),
        ("--min-weight is too high.", "the setting 'min weight' is too high."),
        ("/tmp/x y/uploads/0a-1/Dir/a--b.txt is empty.", "Dir/a--b.txt is empty."),
    ],
)
def test_messages_lose_their_advice_for_the_command_line(message, shown):
    assert for_page(message) == shown
