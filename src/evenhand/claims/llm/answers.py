"""Check a model's answer against the article and the codebook, and put the names back."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from evenhand.claims.actors.resolver import Actor
from evenhand.claims.actors.spelling import tidy
from evenhand.claims.codebook import Codebook
from evenhand.claims.coder import Statement, Verdict
from evenhand.claims.languages import RULES, guess_language
from evenhand.claims.llm.chat import MORE_CONTEXT, Unusable, printable
from evenhand.claims.llm.excerpts import Excerpt, ShownArticle
from evenhand.claims.llm.instructions import (
    CHECK_WORD,
    Attributed,
    ClaimEntry,
    Instructions,
    PassageEntry,
    StatementEntry,
)
from evenhand.claims.llm.placeholders import PLACEHOLDER
from evenhand.claims.quotations import Finder, letters
from evenhand.claims.schema import Polarity
from evenhand.claims.sentences import Span
from evenhand.errors import describe_invalid

T = TypeVar("T")
Place = tuple[int, Span]  # a line of the shown article, and a span within it

_SIGNS: dict[str, Polarity] = {"for": 1, "agree": 1, "against": -1, "disagree": -1}
_LONGEST_NAME = 120  # characters
_NOTHING = ("", "none", "null", "na", "unknown")  # what models write for no organisation


class _Invalid(Exception):
    """One entry names something that doesn't exist."""


@dataclass(frozen=True)
class Checked(Generic[T]):
    """What an answer holds, and why any of its entries were left out."""

    found: list[T]
    faults: list[str]


def _checked(text: str, instructions: Instructions, read: Callable[[Any], T | None]) -> Checked[T]:
    entries, found, faults = _entries(text), [], []
    for entry in entries:
        try:
            if (each := read(instructions.entry.model_validate(entry))) is not None:
                found.append(each)
        except ValidationError as error:
            faults.append(printable(describe_invalid(error)))
        except _Invalid as error:
            faults.append(printable(str(error)))
    # What is left of such an answer would pass for all that the article holds.
    if faults and len(faults) >= len(found):
        raise Unusable(f"{len(faults)} of {len(entries)} entries are wrong, as {faults[0]}")
    return Checked(found, faults)


def _entries(text: str) -> list[object]:
    # A server that doesn't enforce the schema lets thoughts and Markdown through.
    text = text.rpartition("</think>")[2]
    try:
        answer = json.loads(text[text.find("{") : text.rfind("}") + 1])
    except (ValueError, RecursionError):
        raise Unusable(
            "the answer is not JSON" if text.strip() else "the answer is empty"
        ) from None
    if not isinstance(entries := answer.get("statements"), list):
        raise Unusable("the answer has no list of statements")
    if CHECK_WORD not in str(answer.get("check_word")).lower():
        raise Unusable(
            "the answer lacks the check word, so the model lost the start of its instructions or "
            "is too small to follow them",
            MORE_CONTEXT,
        )
    return entries


def _categories(concept: str, instructions: Instructions, codebook: Codebook) -> list[str]:
    if (code := instructions.codes.get(concept.strip())) is None:
        raise _Invalid(f"there is no concept {concept!r:.40}")
    return codebook.with_parents([code])


def verdicts(
    text: str, passages: Sequence[int], instructions: Instructions, codebook: Codebook
) -> Checked[tuple[int, Verdict]]:
    """Return the verdicts in an answer, each with the one of `passages` that it is about."""

    def read(entry: PassageEntry) -> tuple[int, Verdict]:
        if not 1 <= entry.passage <= len(passages):
            raise _Invalid(f"there is no passage {entry.passage}")
        categories = _categories(entry.concept, instructions, codebook)
        return passages[entry.passage - 1], Verdict(categories, _SIGNS[entry.stance])

    return _checked(text, instructions, read)


class StatementReader:
    """Reads the answers about one article."""

    def __init__(
        self, shown: ShownArticle, instructions: Instructions, codebook: Codebook | None
    ) -> None:
        self._shown, self._instructions, self._codebook = shown, instructions, codebook

    def read(self, excerpt: Excerpt, text: str) -> Checked[Statement]:
        def statement(entry: ClaimEntry | StatementEntry) -> Statement | None:
            if isinstance(entry, StatementEntry) and not entry.clear:
                return None
            if (sentence := entry.sentence - 1) not in excerpt.shown:
                raise _Invalid(f"there is no sentence {entry.sentence}")
            actor = self._actor(entry, sentence)
            if isinstance(entry, ClaimEntry):
                found = Statement(sentence, actor, _SIGNS[entry.side])
            else:
                assert self._codebook
                categories = _categories(entry.concept, self._instructions, self._codebook)
                found = Statement(sentence, actor, _SIGNS[entry.stance], tuple(categories))
            return found if sentence in excerpt.own else None

        return _checked(text, self._instructions, statement)

    def _actor(self, entry: Attributed, sentence: int) -> Actor:
        places = self._places(entry.mention)
        if not places and entry.kind == "organization":
            places = self._places(entry.organization)
        if not places:
            raise _Invalid(f"the actor {entry.mention!r:.60} is not in the article")
        # In the sentence itself, or else the nearest before it, or else the first after it.
        line, (start, end) = min(places, key=lambda at: (at[0] > sentence, abs(at[0] - sentence)))
        name, kind = tidy(self._shown.lines[line][start:end]), entry.kind
        organization, people = self._organization(entry.organization), self._shown.people
        if kind == "person":
            named = [n for n in people.in_line(line) if n.span[0] < end and start < n.span[1]]
            if named:
                name, (start, end) = self._full_name(named[0].person), named[0].span
            # Else the model's memory would give well-known people an organisation, and no others.
            if not self._places(entry.affiliation) and not self._places(entry.organization):
                organization = None
        elif kind == "organization":
            name = organization = organization or name
        else:
            organization = None
        spans = self._shown.article.sentences
        span = (spans[line][0] + start, spans[line][0] + end) if line < len(spans) else None
        return Actor(name, kind, organization, span)

    def _organization(self, written: str) -> str | None:
        name = self._shown.people.restored(written) if self._shown.is_masked else written
        if name is None or len(name) > _LONGEST_NAME:
            raise _Invalid(f"{written!r:.60} is no organisation's name")
        return None if letters(name) in _NOTHING else tidy(printable(name))

    def _full_name(self, person: int) -> str:
        text = self._shown.article.text
        name = self._shown.people.full_name(person)
        return RULES[guess_language(text)].person_name(name, text, self._by_surname)

    @cached_property
    def _by_surname(self) -> Mapping[str, list[Span]]:
        spans, found = self._shown.article.sentences, dict[str, list[Span]]()
        for name in (each for each in self._shown.people.names if each.line < len(spans)):
            offset, (start, end) = spans[name.line][0], name.span
            surname = tidy(self._shown.lines[name.line][start:end]).split(" ")[-1]
            found.setdefault(surname, []).append((offset + start, offset + end))
        return found

    def _places(self, words: str) -> list[Place]:
        """Return where the article has these words. A name stands wherever its bearer is named."""
        people = self._shown.people
        if self._shown.is_masked and (placeholder := PLACEHOLDER.search(words)):
            return [(n.line, n.span) for n in people.of_person.get(int(placeholder[1]), [])]
        if not letters(words) or len(words) > _LONGEST_NAME:
            return []
        places = list(self._occurrences(words.strip()))
        persons = {
            name.person
            for line, span in places
            for name in people.in_line(line)
            if name.span == span
        }
        if len(persons) == 1:
            places += [(name.line, name.span) for name in people.of_person[persons.pop()]]
        return places

    def _occurrences(self, words: str) -> Iterator[Place]:
        # "SP" is not in "SPD", but "Grüne" is in "Grünen".
        ending = r"\w{0,2}" if len(letters(words)) > 3 else ""
        for line, finder in enumerate(self._finders):
            for start, end in finder.find(words):
                rest = re.compile(rf"{ending}(?!\w)").match(finder.text, end)
                if rest and not finder.text[max(0, start - 1) : start].isalnum():
                    yield line, (start, end + len(rest[0]))

    @cached_property
    def _finders(self) -> list[Finder]:
        return list(map(Finder, self._shown.lines))
