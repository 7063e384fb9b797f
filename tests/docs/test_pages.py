"""The docs are current: what they link to exists, and what they show runs."""

import inspect
import re
import shlex
from pathlib import Path

import lxml.html
import pytest

from docs import reference
from evenhand import claims
from tests.docs.stand_ins import StandIns

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MODULES = [
    file
    for top in ("src", "tests", "training")
    for file in (ROOT / top).rglob("*.py")
    if "fixtures" not in file.parts
]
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


PUBLIC = dict(reference.functions()) | {
    name: member for kind in reference.RESULTS for name, member in reference.members(kind)
}


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_parameter_is_explained(name):
    member = PUBLIC[name]
    text, explained = reference.docstring(member)
    parameters = inspect.signature(member).parameters if inspect.isfunction(member) else {}
    assert [each.lstrip("*") for each in explained] == [p for p in parameters if p != "self"]
    assert all(each.endswith(".") for each in [text.split("\n")[0], *explained.values()])


@each_of(PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@each_of(PAGES)
def test_flags_exist_and_each_module_that_is_named_is_one_file(page):
    flags = {name: {o for p in each.params for o in p.opts} for name, each in reference.commands()}
    text = text_of(page)
    for command, rest in re.findall(r"(evenhand (?:claims|diffusion) [a-z-]+) ([^`\n]*)", text):
        assert set(re.findall(r"--[a-z-]+", rest)) <= flags[command] | {"--help"}
    for module in re.findall(r"`([\w/]+\.py)`", text):
        fitting = [each for each in MODULES if each.match(module)]
        assert len(fitting) == 1 or ROOT / "src" / "evenhand" / module in fitting, module


@each_of([page for page in PAGES if EXAMPLE.search(text_of(page))])
def test_examples_run(page, run, tmp_path, monkeypatch, tiny_stance):
    stand_ins = StandIns(tmp_path, monkeypatch)
    for language, code in EXAMPLE.findall(text_of(page)):
        if language == "python":
            stand_ins.supply(re.findall(r'(?<!save\()(?<!out=)"([^"\n]+)"', code))
            exec(code, stand_ins.names)
            for output in re.findall(r'(?:save\(|out=)"([^"\n]+)"', code):
                check_output(Path(output))
            continue
        for line in re.findall(r"^ *(?:\w+=\w+ )?evenhand .*", code, re.MULTILINE):
            if not TOO_SLOW.search(line):
                arguments = stand_ins.arguments(shlex.split(line, comments=True))
                status, _, errors = run(*arguments)
                # The guard may well doubt a model of random weights.
                assert status in ((0, 3, 4) if arguments[0] == "diffusion" else (0,)), errors
                if status == 0 and "--out" in arguments:
                    check_output(Path(arguments[arguments.index("--out") + 1]))


def check_output(path):
    """What an example writes has content, and a corpus or a page can be opened again."""
    files = [each for each in path.rglob("*") if each.is_file()] if path.is_dir() else [path]
    assert files
    assert all(each.stat().st_size for each in files)
    if path.suffix in (".jsonl", ".dna"):
        assert any(article.text for article in claims.read(path))
    for page in (each for each in files if each.suffix == ".html"):
        assert lxml.html.parse(page).findtext(".//title")
