"""The `Coder` that asks a language model."""

import logging
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby, tee
from os import PathLike
from pathlib import Path
from typing import Any

from evenhand.claims.codebook import Codebook
from evenhand.claims.coder import CoderInfo, Prediction, Select, SplitArticle, Statement, Verdict
from evenhand.claims.corpus import Corpus
from evenhand.claims.llm.answers import StatementReader, verdicts
from evenhand.claims.llm.asking import Asker, Missing, Outcome, Question
from evenhand.claims.llm.batch_files import Answers
from evenhand.claims.llm.chat import Request, digest, printable
from evenhand.claims.llm.excerpts import ShownArticle, tokens
from evenhand.claims.llm.instructions import Instructions
from evenhand.claims.llm.server import Address
from evenhand.claims.schema import Article, Claim
from evenhand.errors import EvenhandError
from evenhand.progress import progress
from evenhand.tables.decoding import open_text

log = logging.getLogger(__name__)

CONTEXT, PARALLEL = 16_000, 4
_SHARE_FOR_THE_ANSWER = 1 / 3  # of the context
_LEAST_ROOM = 400  # tokens for the article
_LONGEST_PASSAGE = 1000  # characters that are repeated in the list of passages
_NOT_OPTIONS = ("model", "messages", "stream", "n")


@dataclass
class LlmCoder:
    """A language model, and how it is asked. The key is no part of it."""

    model: str
    address: Address | None  # None, if all answers come from batch files
    codebook: Codebook | None = None
    rules: str = ""
    masked: bool = True
    tagger: str | None = None
    context: int = CONTEXT
    parallel: int = PARALLEL
    options: Mapping[str, Any] = field(default_factory=dict)
    answers: Answers = field(default_factory=dict, repr=False)  # from batch files
    failed: list[str] = field(default_factory=list)  # ids of the articles that it couldn't code

    def __post_init__(self) -> None:
        if not self.model.strip():
            raise EvenhandError("The model's name is empty. Give the one that its server uses.")
        if self.parallel < 1:
            raise EvenhandError("At least one request must run at a time.")
        if fixed := [key for key in self.options if key in _NOT_OPTIONS]:
            raise EvenhandError(f"The option '{fixed[0]}' is Evenhand's to set. Leave it out.")
        self._room(self.instructions)

    @cached_property
    def instructions(self) -> Instructions:
        return Instructions.for_articles(self.codebook, self.rules, self.masked)

    @cached_property
    def _for_passages(self) -> Instructions:
        assert self.codebook
        return Instructions.for_passages(self.codebook, self.rules)

    @property
    def as_judge(self) -> dict[str, Any]:
        """What to record in another model's coding, when `classify` has given it its concepts."""
        return {"llm": self.info.settings["llm"] | {"prompt": self._for_passages.digest}}

    @cached_property
    def info(self) -> CoderInfo:
        book, codes = self.codebook, self.instructions.codes.values()
        record = {
            "model": self.model,
            "masked": self.masked,
            "tagger": self.tagger,
            "context": self.context,
            "options": {"temperature": 0, **self.options},
            "prompt": self.instructions.digest,
            "concepts": len(codes),
            "own_rules": bool(self.rules.strip()),
        }
        identity = digest([record, list(codes), book and dict(book.parents)])
        # As with any detector, a run with another codebook replaces the earlier one's coding.
        way = digest([self.model, self.masked, self.tagger, dict(self.options), self.rules], 6)
        slug = re.sub(r"[^a-z0-9.]+", "-", self.model.lower().rpartition("/")[2])[:30].strip("-")
        host = (self.address.recipient or "localhost") if self.address else None
        return CoderInfo(
            name=f"evenhand-{slug or 'llm'}-{way}",
            settings={"llm": record | {"host": host}},
            manifest={"language model": identity},
            tagger=self.tagger,
            categories={code: book.parents.get(code, code) for code in codes} if book else {},
        )

    def predict(
        self, articles: Iterable[SplitArticle], select: Select | None = None
    ) -> Iterator[Prediction]:
        ours, theirs = tee(articles)
        asker = Asker(self.address, self.answers, self.parallel)
        with closing(asker.outcomes(map(self.questions, theirs))) as outcomes:
            for outcome, article in zip(outcomes, ours, strict=True):
                if outcome.failure:
                    self.failed.append(article.id)
                    yield Prediction(error=str(outcome.failure))
                    continue
                _warn_of_faults(article.id, outcome)
                statements = sorted(dict.fromkeys(outcome.found), key=lambda each: each.sentence)
                served = outcome.served and printable(outcome.served)[:200]
                record = self.info.settings["llm"] | {"served": served}
                yield Prediction(statements, settings={"llm": record})

    def classify(self, claims: Sequence[tuple[Article, Claim]]) -> list[list[Verdict] | None]:
        found: list[list[Verdict] | None] = [[] for _ in claims]
        numbers = groupby(range(len(claims)), lambda number: id(claims[number][0]))
        groups = [{number: claims[number][1] for number in own} for _, own in numbers]
        articles = [claims[next(iter(own))][0] for own in groups]
        questions = (list(self._about_passages(*e)) for e in zip(articles, groups, strict=True))
        asker = Asker(self.address, self.answers, self.parallel)
        with closing(asker.outcomes(questions)) as outcomes:
            for outcome, article, own in zip(outcomes, articles, groups, strict=True):
                if outcome.failure:
                    log.warning("Article '%s' was not labelled: %s", article.id, outcome.failure)
                    self.failed.append(article.id)
                _warn_of_faults(article.id, outcome)
                distinct = [e for n, e in enumerate(outcome.found) if e not in outcome.found[:n]]
                for number in own:
                    given = [verdict for of, verdict in distinct if of == number]
                    found[number] = None if outcome.failure else given
        return found

    def questions(self, article: SplitArticle) -> list[Question[Statement]]:
        """Return what is asked about an article: one question, unless it is too long for that."""
        shown = ShownArticle(article, self.masked, self.tagger)
        reader = StatementReader(shown, self.instructions, self.codebook)
        return [
            Question(self._request(self.instructions, each.text), partial(reader.read, each))
            for each in shown.excerpts(self._room(self.instructions))
        ]

    def open_requests(self, corpus: Corpus) -> Iterator[Request]:
        """Yield the requests that the batch files don't settle, second tries among them."""
        asker = Asker(None, self.answers)
        with progress("Writing requests for articles", len(corpus)) as advance:
            for article in corpus:
                for question in self.questions(SplitArticle.of(article)):
                    if isinstance(failure := asker.outcome(question).failure, Missing):
                        yield failure.request
                    elif failure:
                        log.warning("Article '%s' is not asked again: %s", article.id, failure)
                advance(1)

    def check_answers(self, corpus: Corpus) -> None:
        """Refuse batch files that answer nothing here, before all is asked again or fails."""
        questions = (
            each for article in corpus for each in self.questions(SplitArticle.of(article))
        )
        if not any(each.request.id in self.answers for each in questions):
            raise EvenhandError(
                "None of the answers is to a request about these articles. Give the answers to "
                "the first batch too, with the same articles, codebook, model and settings as "
                "when its requests were written."
            )

    def tokens_for(self, texts: Iterable[str]) -> int:
        """Return about how many tokens the requests about these texts are, without making them."""
        room, each_time = self._room(self.instructions), tokens(self.instructions.text)
        sizes = (round(tokens(text) * 1.08) for text in texts)  # with the sentences' numbers
        return sum(size + each_time * math.ceil(size / room) for size in sizes)

    def _about_passages(
        self, article: Article, claims: Mapping[int, Claim]
    ) -> Iterator[Question[tuple[int, Verdict]]]:
        assert self.codebook
        instructions = self._for_passages
        split = SplitArticle.of(article)
        actors = [(each.actor or "", _is_person(each)) for each in claims.values()]
        shown, listed = ShownArticle(split, self.masked, self.tagger, actors), {}
        for place, (number, claim) in enumerate(claims.items()):
            parts = {
                line: (max(claim.start, start) - start, min(claim.end, end) - start)
                for line, (start, end) in enumerate(split.sentences)
                if start < claim.end and claim.start < end
            }
            if words := " ".join(shown.line(*each) for each in parts.items())[:_LONGEST_PASSAGE]:
                by = f", by {actor}" if (actor := shown.actor(place)) else ""
                listed[number] = min(parts), f"(from sentence {min(parts) + 1}{by}): {words}"
        room = self._room(instructions) // 2  # the other half is for the list
        for excerpt in shown.excerpts(room):
            own = [number for number, (line, _) in listed.items() if line in excerpt.own]
            while own:
                lot, lines = list[int](), [excerpt.text, "", "# Passages"]
                while own and (not lot or tokens("\n".join(lines)) < 2 * room):
                    lot.append(own.pop(0))
                    lines.append(f"Passage {len(lot)} {listed[lot[-1]][1]}")
                read = partial(
                    verdicts,
                    passages=lot,
                    instructions=instructions,
                    codebook=self.codebook,
                )
                yield Question(self._request(instructions, "\n".join(lines)), read)

    def _request(self, instructions: Instructions, text: str) -> Request:
        messages = [
            {"role": "system", "content": instructions.text},
            {"role": "user", "content": text},
        ]
        body = {"model": self.model, "messages": messages, "temperature": 0}
        body |= {"response_format": instructions.response_format(), **self.options}
        return Request({key: value for key, value in body.items() if value is not None})

    def _room(self, instructions: Instructions) -> int:
        """Return how many tokens of an article fit into one request."""
        needed = tokens(instructions.text)
        room = int(self.context * (1 - _SHARE_FOR_THE_ANSWER)) - needed
        if room < _LEAST_ROOM:
            least = math.ceil((needed + _LEAST_ROOM) / (1 - _SHARE_FOR_THE_ANSWER) / 100) * 100
            raise EvenhandError(
                f"The instructions and concepts are about {needed:,} tokens, so a context of "
                f"{self.context:,} is too short: it takes {least:,} or more. Shorten the codebook, "
                "or give the model a longer context. Tell Evenhand its length with --llm-context."
            )
        return room


def read_rules(path: str | PathLike[str] | None) -> str:
    """Return a user's own coding rules, from a text file."""
    if path is None:
        return ""
    with open_text(Path(path)) as file:
        return "\n".join(file.read().splitlines())


def _is_person(claim: Claim) -> bool:
    """Tell whether the actor is a person. In DNA, only an organisation of another name shows it."""
    if claim.actor_kind or not claim.actor:
        return bool(claim.actor) and claim.actor_kind == "person"
    return claim.organization not in (None, claim.actor)


def _warn_of_faults(article: str, outcome: Outcome[Any]) -> None:
    for fault in outcome.faults:
        log.warning(
            "Article '%s': one of the model's statements is left out, as %s.", article, fault
        )
