"""The docs are current: what they link to exists, and what they show runs."""

import re
import shlex
from pathlib import Path

import pytest

from docs import reference
from tests.docs.stand_ins import StandIns

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# Each takes a minute, and has tests of its own.
TOO_SLOW = re.compile(r"evenhand demo|--engine ray")


def text_of(page):
    return page.read_text("utf-8").replace("\\\n", " ")


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_the_references_are_current():
    for path, text in reference.pages().items():
        assert path.read_text("utf-8") == text, "run `make reference`"


@each_of(PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@each_of(PAGES)
def test_flags_and_modules_exist(page):
    flags = {name: {o for p in each.params for o in p.opts} for name, each in reference.commands()}
    text = text_of(page)
    for command, rest in re.findall(r"(evenhand (?:claims|diffusion) [a-z-]+) ([^`\n]*)", text):
        assert set(re.findall(r"--[a-z-]+", rest)) <= flags[command] | {"--help"}
    for module in re.findall(r"`([\w/]+\.py)`", text):
        assert any(
            any((ROOT / top).rglob(module.removeprefix(f"{top}/"))) for top in ("src", "tests")
        )


@each_of([page for page in PAGES if EXAMPLE.search(text_of(page))])
def test_examples_run(page, run, tmp_path, monkeypatch):
    stand_ins = StandIns(tmp_path, monkeypatch)
    for language, code in EXAMPLE.findall(text_of(page)):
        if language == "python":
            stand_ins.supply(re.findall(r'(?<!save\()(?<!out=)"([^"\n]+)"', code))
            exec(code, stand_ins.names)
            continue
        for line in re.findall(r"^ *(?:\w+=\w+ )?evenhand .*", code, re.MULTILINE):
            if not TOO_SLOW.search(line):
                arguments = stand_ins.arguments(shlex.split(line, comments=True))
                status, _, errors = run(*arguments)
                # The guard may well doubt a model of random weights.
                assert status in ((0, 3, 4) if arguments[0] == "diffusion" else (0,)), errors
