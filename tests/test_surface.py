"""What is public is kept for good, so it grows only on purpose."""

import re
from pathlib import Path

import pytest

import evenhand
from docs import reference
from evenhand import claims, diffusion

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_public_names():
    assert evenhand.__all__ == ["EvenhandError"]
    functions = "audit compare count label load network read train".split()
    assert claims.__all__ == ["Corpus", "Detector", *functions]
    assert diffusion.__all__ == ["audit", "load", "prune"]
    for half in claims, diffusion:
        assert all(callable(getattr(half, name)) for name in half.__all__)


def test_the_command_reference_is_current():
    assert (ROOT / "docs" / "commands.md").read_text("utf-8") == reference.page() + "\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_names_only_flags_and_files_that_exist(page):
    text = page.read_text("utf-8").replace("\\\n", " ")
    flags = {name: {o for p in each.params for o in p.opts} for name, each in reference.commands()}
    for command, rest in re.findall(r"(evenhand (?:claims|diffusion) [a-z-]+) ([^`\n]*)", text):
        assert set(re.findall(r"--[a-z-]+", rest)) <= flags[command] | {"--help"}
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()


def test_the_bundled_weights_stay_small():
    weights = (ROOT / "src" / "evenhand" / "bundled").rglob("*.safetensors")
    assert 0 < sum(path.stat().st_size for path in weights) <= 25_000_000
