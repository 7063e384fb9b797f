"""The page in Chromium, against the real command."""

import re
import shutil
import signal
import subprocess
import sys

import pytest

from evenhand import claims
from evenhand.claims.project.decisions import key_of
from tests.claims.review.office import TEXT, Office, change, detected
from tests.toy import CODEBOOK, toy_debate, write_jsonl

MARKUP = '😀 <img src=x onerror="document.title=1"> <b>fett</b> &amp; '

KEYS = {"Escape": {"windowsVirtualKeyCode": 27}, "Enter": {"text": "\r"}}


class Page:
    def __init__(self, browser, folder):
        self.browser, self.project, self.port = browser, folder / "debate.evenhand", 0

    def serve(self, *arguments):
        command = [
            "claims",
            "review",
            self.project,
            *arguments,
            "--no-browser",
            "--port",
            self.port,
        ]
        command = [sys.executable, "-m", "evenhand", *map(str, command)]
        inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # under nohup it is ignored
        self.server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        signal.signal(signal.SIGHUP, inherited)
        self.address = self.server.stdout.readline().split()[-1]
        self.port = self.address.rstrip("/").rpartition(":")[2]

    def kill(self):
        self.server.kill()
        self.server.wait()
        self.server.stdout.close()

    def enter(self, view):
        self.browser.open(f"{self.address}#{view}")
        self.wait_for("#who[open]")
        self.browser.type("Ada")
        self.browser.press("Enter")

    def wait_for(self, selector, text=""):
        found = f"[...document.querySelectorAll({selector!r})]"
        self.browser.wait_for(f"{found}.some(e => e.textContent.includes({text!r}))")

    def press(self, *keys):
        """Without a pause between them."""
        for key in keys:
            self.browser.press(key)
        self.wait_for("#review[aria-busy=false]")

    def upload(self, field, *files):
        found = self.browser.send(
            "Runtime.evaluate", expression=f"document.getElementById({field!r})"
        )
        files = list(map(str, files))
        self.browser.send(
            "DOM.setFileInputFiles", files=files, objectId=found["result"]["objectId"]
        )

    def fill(self, selector, value):
        self.browser.evaluate(f"""{{
            const field = document.querySelector({selector!r});
            field.value = {value!r};
            field.dispatchEvent(new Event("input", {{ bubbles: true }}));
        }}""")

    def go(self, view):
        self.browser.click(f"#to-{view}")
        self.wait_for(f"#{view}:not([hidden])")

    def fetched(self, selector):
        """What the link or frame leads to."""
        self.wait_for(selector)
        self.browser.evaluate(f"""window.shown = null; {{
            const {{ src, href }} = document.querySelector({selector!r});
            fetch(src ?? href).then((response) => response.text()).then((text) => (shown = text));
        }}""")
        self.browser.wait_for("shown")
        return self.browser.evaluate("shown")

    def marked(self, status):
        return "".join(self.browser.texts(f"#text .{status}"))

    def stored(self):
        return [
            (article.text[claim.start : claim.end], claim.actor, claim.polarity, claim.categories)
            for article in claims.read(self.project)
            for claim in article.claims or []
            if claim.coder == "Ada"
        ]


@pytest.fixture
def page(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    page = Page(browser, tmp_path)
    yield page
    errors = browser.seen("Runtime.exceptionThrown")
    addresses = [each["request"]["url"] for each in browser.seen("Network.requestWillBeSent")]
    browser.open("about:blank")
    page.kill()
    assert not errors
    assert all(each.startswith((page.address, "data:")) for each in addresses)


@pytest.fixture
def reviewing(page, tmp_path):
    page.serve(write_jsonl(tmp_path / "a.jsonl", [detected("a"), detected("b", {1: 0.9})]))
    page.enter("review/uncertain")
    page.wait_for(".card")
    return page


def test_an_article_is_reviewed_from_the_keyboard(reviewing):
    page = reviewing
    page.press("p", "c", *"Verkehr", "Enter", "a", "r", "ArrowRight", "n")
    page.press("w", *"weid", "ArrowDown", "Enter", "p", "p", "s", "ArrowLeft", "Enter")
    assert page.stored() == [
        ("Brandl will Busse.", "Brandl", 1, ["Verkehr"]),
        ("Sie will", "Weidner", -1, None),
    ]
    page.press("f")
    assert page.marked("open") == "Özoğuz will Parks."
    page.press("u", "u")
    assert page.marked("accepted") == "Brandl will Busse.Sie will mehr."
    page.press("f", "f")
    page.wait_for("#question:not([hidden])", "1 suggestion still open")
    page.press("Enter")
    page.wait_for("#empty:not([hidden])", "Nothing left")
    assert [article.codings[0].complete for article in claims.read(page.project)] == [True, True]


def test_no_decision_is_lost_when_the_server_is_killed(reviewing):
    page = reviewing
    page.press("a")
    page.kill()
    assert [actor for _, actor, *_ in page.stored()] == ["Brandl"]
    page.browser.press("a")
    page.wait_for("#offline[open]", "start it again")
    assert page.marked("accepted") == "Brandl will Busse."
    page.serve()
    page.wait_for("#text .accepted", "Weidner")
    page.wait_for("#offline:not([open])")
    assert [actor for _, actor, *_ in page.stored()] == ["Brandl", "Weidner"]


def test_a_tab_that_is_out_of_date_overwrites_nothing(reviewing):
    page = reviewing
    key = key_of(detected("a")["claims"][0])
    step = f"{{name: 'other', changes: [{{subject: '{key}', verdict: 'rejected'}}]}}"
    page.browser.evaluate(f"""fetch('/api/articles/1/steps?coder=Ada', {{
        method: 'POST', headers: {{'Content-Type': 'application/json'}},
        body: JSON.stringify({step})
    }}).then(() => (window.isSent = true))""")
    page.browser.wait_for("window.isSent")
    page.press("a")
    page.wait_for("#toast", "Another tab")
    assert (page.marked("rejected"), page.stored()) == ("Brandl will Busse.", [])


def test_markup_is_text_and_a_selection_counts_code_points(page, tmp_path):
    article = {"id": MARKUP, "title": MARKUP, "source": MARKUP, "text": f"{MARKUP}\n\n{TEXT}"}
    page.serve(write_jsonl(tmp_path / "a.jsonl", [article]))
    page.enter("review/all")
    page.wait_for("#text", "Parks")
    assert page.browser.texts("#text") == [article["text"]]
    page.browser.evaluate("find('Özoğuz will')")
    page.press("n", "w", *"<i>x", "Enter")
    assert page.stored() == [("Özoğuz will", "<i>x", None, None)]
    assert page.browser.texts("main img, #text b, .card b i") == []


def test_finishing_twice_or_much_later_asks_first(reviewing, tmp_path):
    page = reviewing
    page.press("f", "f", "ArrowRight", "f")
    page.wait_for("#question:not([hidden])", "2 suggestions still open")
    assert page.marked("rejected") == ""
    page.browser.evaluate(
        "fetch('/api/sample?size=2', {method: 'POST'}).then(() => (location.hash = 'review/all/1'))"
    )
    page.wait_for("#notice", "random sample")
    page.press("r", "r", "f", "f")
    page.wait_for("#question:not([hidden])", "No claim is marked")
    assert [article.codings[0].kind for article in claims.read(page.project)] == [
        "reference",
        "predicted",
    ]


def test_names_are_taken_as_they_are_typed(reviewing):
    page = reviewing
    page.press("w", *"rot-grüne Regierung", "Enter", "ArrowRight", "n", "o", *"SPD", "Enter")
    page.press("w", *"Regierung", "Enter")
    (_, own) = [c for a in claims.read(page.project) for c in a.claims if c.coder == "Ada"]
    assert (own.actor, own.organization) == ("Regierung", "SPD")
    for typed, key in (("Be", "Escape"), ("ada", "Enter")):
        page.browser.click("#coder")
        page.fill("#coder-name", typed)
        page.browser.send("Input.dispatchKeyEvent", type="keyDown", key=key, **KEYS[key])
        page.wait_for("#who:not([open])")
    page.browser.evaluate("localStorage.setItem('coder', 'Of another tab')")
    page.browser.open("about:blank")
    page.browser.open(f"{page.address}#review/all/1")
    page.wait_for(".card.accepted")
    assert page.browser.texts("#coder") == ["Ada"]


def test_the_list_keeps_its_place_after_a_reload_and_is_searched(page, tmp_path):
    page.serve(write_jsonl(tmp_path / "a.jsonl", (detected(f"n{n}") for n in range(1, 61))))
    page.enter("review/all/50")
    page.wait_for("#text", "Text n50")
    page.press(".")
    page.wait_for("#text", "Text n51")
    page.browser.click("#search")
    page.browser.type("n17")
    page.press("Enter")
    page.wait_for("#text", "Text n17")


def test_a_copy_is_merged_its_conflict_settled_and_a_file_undone(reviewing, tmp_path):
    page, browser = reviewing, reviewing.browser
    (tmp_path / "laptop").mkdir()
    copy = shutil.copyfile(page.project, tmp_path / "laptop" / "laptop.evenhand")
    laptop = Office(copy.parent, copy)
    laptop.step(1, change(laptop.open(1)["claims"][0], actor="Aksoy"))
    page.press("a")
    page.go("project")
    page.upload("article-files", copy)
    page.wait_for("#step-add .job", "1 conflict to settle")
    page.go("history")
    page.wait_for("#conflicts", "Aksoy")
    browser.click("#conflicts .entry button")
    page.wait_for("#conflicts:empty")
    assert [actor for _, actor, *_ in page.stored()] == ["Aksoy"]
    browser.evaluate("confirm = () => true")
    browser.click("#step-list .entry:last-child button")
    page.wait_for("#toast", "Articles taken out: 2.")


def test_a_whole_study_without_the_command_line(page, tmp_path, toy_model, tiny_stance_folder):
    browser, model = page.browser, shutil.copytree(toy_model, tmp_path / "model")
    shutil.copytree(tiny_stance_folder, model / "stance")
    page.serve("--model", model, "--device", "cpu")
    browser.send("Page.setDownloadBehavior", behavior="deny")
    page.enter("project")

    rows = [f"{toy_debate(n)['text']};0{n % 10 + 1}/03/2026" for n in range(300, 306)]
    (table := tmp_path / "articles.csv").write_text("\n".join(["Sermo;Datum", *rows]), "utf-8")
    page.wait_for("#choose-articles.primary")
    page.upload("article-files", table)
    for option, answer in (("columns", "Sermo"), ("date_order", "dmy")):
        page.wait_for(f"#questions select[name={option}]")
        page.fill(f"#questions select[name={option}]", answer)
        browser.click("#questions button")
    page.wait_for("#choose-codebook.primary")
    (codebook := tmp_path / "codebook.csv").write_text(CODEBOOK, "utf-8")
    page.upload("codebook-file", codebook)
    page.wait_for("#detect.primary")
    browser.click("#detect")
    page.wait_for("#step-detect .job[data-state=done]", "of 6 articles")

    page.wait_for("#draw.primary")
    browser.evaluate("confirm = () => true; document.getElementById('sample-size').value = 2")
    browser.click("#draw")
    page.wait_for("#about-sample", "2 of 6")
    browser.click("#code-sample")
    page.wait_for("#notice", "suggestions are hidden")
    assert page.marked("open") == ""
    for name in ("Aksoy", "M. Aksoy"):
        page.press("n", "w", *name, "Enter", "c", *"buss", "Enter", "p", "f")
    page.wait_for("#trust .verdict", "After 2 articles")

    browser.evaluate("location.hash = 'review/uncertain'")
    page.wait_for(".asking", "?")
    page.wait_for("button.choice small", "%")
    page.press("1")
    page.wait_for(".card.current.accepted")
    page.go("claims")
    page.wait_for("#claim-list .entry")
    before = len(page.stored())
    browser.click("#tick-all")
    browser.click("#claim-actions button", "Accept")
    page.wait_for("#claim-list", "No claim fits")
    assert len(page.stored()) > before

    page.go("actors")
    page.wait_for("#actor-list", "M. Aksoy")
    for name in ("Aksoy", "M. Aksoy"):
        browser.click(f'#actor-list [aria-label="Tick {name}"]')
    browser.click("#merge-actors")
    browser.click("#ask .primary")
    page.wait_for("#toast", "Merged M. Aksoy into Aksoy")
    page.go("concepts")
    page.wait_for("#concept-list", "Busse")
    browser.click('#concept-list [aria-label="Tick Busse"] ~ button')
    page.fill("#ask [name=name]", "Mehr Nahverkehr")
    browser.click("#ask .primary")
    page.wait_for("#concept-list", "Mehr Nahverkehr")

    page.go("project")
    page.wait_for("#about-sample", "Finished: 2")
    for button in ("#counts", "#network"):
        # Not by its place on the screen: the verdict above it may arrive now, and move it.
        browser.evaluate(f"document.querySelector({button!r}).click()")
        result = page.fetched("#result iframe")
        assert ("Mehr Nahverkehr" in result, "M. Aksoy" in result) == (True, False)
        browser.click("#result a", "Back")
        page.wait_for("#project:not([hidden])")
    page.fill("#figure-suffix", "svg")
    page.fill("#suffix", "csv")
    for button, suffix in (("#figure", "svg"), ("#export", "csv")):
        browser.click(button)
        assert "Mehr Nahverkehr" in page.fetched(f'#step-results .job a[href$=".{suffix}"]')
    assert not re.search(r"\s--[a-z]", browser.texts("body")[0])
    assert list(tmp_path.glob("evenhand-*/results/*"))
    page.server.send_signal(signal.SIGHUP)  # its window is closed
    assert (page.server.wait(60), list(tmp_path.glob("evenhand-*"))) == (0, [])
