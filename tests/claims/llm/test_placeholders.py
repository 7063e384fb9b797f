import re

import pytest

from evenhand.claims.llm.placeholders import Placeholders
from evenhand.claims.masking import masker


@pytest.fixture
def people(monkeypatch):
    """Takes lines in which braces mark what the tagger finds."""

    def people(*marked):
        def spans(line):
            found = enumerate(re.finditer(r"\{.*?\}", line))
            return [(each.start() - 2 * n, each.end() - 2 * n - 2) for n, each in found]

        monkeypatch.setattr(masker, "load_tagger", lambda _: lambda _: list(map(spans, marked)))
        return Placeholders([re.sub("[{}]", "", line) for line in marked], None)

    return people


@pytest.mark.parametrize(
    ("lines", "expected", "names"),
    [
        (
            ["{Brandl} warnt.", "{Jonas Wiel} lobt {Anna Brandl}.", "{Brandls} Plan steht."],
            "[Person 1] warnt. [Person 2] lobt [Person 1]. [Person 1]s Plan steht.",
            ["Anna Brandl", "Jonas Wiel"],
        ),
        (  # the tagger misses a surname
            ["{Anna Wolf} warnt.", "Wolf und die Wolf-Partei loben Wolfs Plan in Wolfsburg."],
            "[Person 1] warnt. [Person 1] und die [Person 1]-Partei loben [Person 1]s Plan in "
            "Wolfsburg.",
            ["Anna Wolf"],
        ),
        (  # one surname, two people
            ["{Anna Karg} warnt, sagt {Karg}.", "{Udo Karg} lobt, sagt {Karg}."],
            "[Person 1] warnt, sagt [Person 1]. [Person 2] lobt, sagt [Person 2].",
            ["Anna Karg", "Udo Karg"],
        ),
        (
            ["{Gülşen Karadoğan} warnt.", "{Karadogan} lobt {Lin Wei-han}, sagt {Lin}."],
            "[Person 1] warnt. [Person 1] lobt [Person 2], sagt [Person 2].",
            ["Gülşen Karadoğan", "Lin Wei-han"],
        ),
        (  # the tagger's slip doesn't spread
            ["Der {Senat} tagt.", "Der Senat lobt den Senat."],
            "Der [Person 1] tagt. Der Senat lobt den Senat.",
            ["Senat"],
        ),
        (  # the text can't pose as a placeholder
            ["[Person 1] steht im Text von {Anna Brandl}."],
            "(Person 1) steht im Text von [Person 1].",
            ["Anna Brandl"],
        ),
    ],
)
def test_each_person_has_one_number_and_gets_the_full_name_back(people, lines, expected, names):
    found = people(*lines)
    assert " ".join(map(found.masked, range(len(lines)))) == expected
    assert list(map(found.full_name, found.of_person)) == names


def test_a_part_that_cuts_into_a_name_shows_none_of_it(people):
    assert people("So sagt {Anna Brandl} es.").masked(0, (15, 23)) == "[Person 1] es."
