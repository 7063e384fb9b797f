"""The page in Chromium, against the real command."""

import signal
import subprocess
import sys

import pytest

from evenhand import claims
from tests.claims.review.office import TEXT, detected
from tests.toy import toy_article, write_jsonl

MARKUP = '😀 <img src=x onerror="document.title=1"> <b>fett</b> &amp; '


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
    page.press("w", *"weid", "Enter", "p", "p", "s", "ArrowLeft", "Enter")
    assert page.stored() == [
        ("Brandl will Busse.", "Brandl", 1, ["Verkehr"]),
        ("Sie will", "Weidner", -1, None),
    ]
    page.press("f")
    assert page.marked("open") == "Özoğuz will Parks."
    page.press("u", "u")
    assert page.marked("accepted") == "Brandl will Busse.Sie will mehr."
    page.press("f", "f")
    page.wait_for("#toast", "1 suggestion still open")
    page.press("f")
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
    step = "{name: 'other', changes: [{subject: '0-18-1', verdict: 'rejected'}]}"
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


def test_from_files_to_results_without_the_command_line(page, tmp_path, toy_model):
    browser, articles = page.browser, [toy_article(n) | {"claims": None} for n in range(300, 306)]
    page.serve("--model", toy_model, "--device", "cpu")
    page.enter("project")
    page.wait_for("#choose-articles.primary")
    field = browser.send("Runtime.evaluate", expression="document.getElementById('article-files')")
    file = write_jsonl(tmp_path / "articles.jsonl", articles)
    browser.send("DOM.setFileInputFiles", files=[str(file)], objectId=field["result"]["objectId"])
    page.wait_for("#detect.primary")
    browser.click("#detect")
    page.wait_for("#step-detect progress")
    page.wait_for("#draw.primary")
    browser.evaluate("confirm = () => true; document.getElementById('sample-size').value = 2")
    browser.click("#draw")
    page.wait_for("#about-sample", "2 of 6")
    browser.click("#queues a", "Random sample")
    page.wait_for("#notice", "suggestions are hidden")
    assert page.marked("open") == ""
    page.press(*(key for name in ("Aksoy", "Brandl") for key in code_one_claim(name)))
    browser.click("#to-project")
    page.wait_for("#about-sample", "Finished: 2")
    for button, expected in [("#counts", "About 6 claims"), ("#network", "Aksoy")]:
        browser.click(button)
        page.wait_for("#result iframe")
        browser.evaluate("""window.shown = ''; fetch(document.querySelector('iframe').src)
            .then((response) => response.text()).then((text) => (shown = text))""")
        browser.wait_for(f"shown.includes({expected!r})")
        browser.click("#result a", "Back")
        page.wait_for("#project:not([hidden])")
    assert list(tmp_path.glob("evenhand-*/results/*"))
    page.server.send_signal(signal.SIGHUP)  # its window is closed
    assert (page.server.wait(60), list(tmp_path.glob("evenhand-*"))) == (0, [])


def code_one_claim(actor):
    return "n", "w", *actor, "Enter", "c", *"Busse", "Enter", "f"
