"""The stance model's data: codebooks, and passages that are coded against them.

model-written.jsonl holds fictional debates that a language model wrote and labelled.
model-labelled.jsonl holds the same model's codebooks and labels for real articles, as offsets.
In both, "3+ 7- 9~" agrees with concept 3, disagrees with 7, and is a borderline case for 9.
"""

import csv
import hashlib
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from evenhand import claims
from evenhand.claims import codebook
from evenhand.claims.codebook import Codebook
from evenhand.claims.masking.masker import Masker
from evenhand.claims.masking.taggers import in_int8
from evenhand.claims.methods import Method
from evenhand.claims.schema import Article
from evenhand.claims.stance.passages import Passage, passages_of

FOLDER = Path(__file__).parent
SIGNS = {"+": 1, "-": -1, "~": 0}
# Integration, security, the economy and society: people's coding of topics left out of training.
_LEFT_OUT_OF_DEBATENET = ("3", "4", "6", "7")
# These touch on climate policy, the euro bailouts, the Iraq war or cannabis, like the test sets.
_NEAR_TEST_TOPICS = ("chde-04", "de-04", "de-13", "de-20", "de-31", "de-43", "de-49", "en-09")


class Concept(NamedTuple):
    wording: str
    translation: str
    opposite: str = ""
    label: str = ""
    description: str = ""

    def reworded(self, generator: random.Random) -> tuple[str, int]:
        """One of the ways in which a codebook could put it, and -1 if that turns it round."""
        ways = [
            (self.wording, 1, 36),
            (self.translation, 1, 18),
            (self.opposite, -1, 22),
            (self.label, 1, 18),
            (self.label and f"{self.label}: {self.description}", 1, 4),
            (self.label and f"{self.wording}: {self.description}", 1, 2),
        ]
        ways = [way for way in ways if way[0]]
        return generator.choices(ways, [way[2] for way in ways])[0][:2]


class Coded(NamedTuple):
    passage: Passage
    stances: dict[int, int]  # by concept: 1, -1, or 0 for a borderline case


@dataclass(frozen=True)
class Debate:
    name: str
    source: str  # written, labelled or debatenet
    concepts: list[Concept]
    passages: list[Coded]
    left_out: bool

    def codebook(self, described: bool = False) -> Codebook:
        concepts = {
            str(n): codebook.Concept(each.wording, each.description * described)
            for n, each in enumerate(self.concepts)
        }
        texts = {code: [c.label, *filter(None, [c.description])] for code, c in concepts.items()}
        return Codebook({code: own[0] for code, own in texts.items()}, {}, texts, concepts)

    def is_clear(self, passage: int, concept: int) -> bool:
        return self.passages[passage].stances.get(concept) != 0


def records(file: str) -> list[dict]:
    return list(map(json.loads, (FOLDER / file).read_text(encoding="utf-8").splitlines()))


def is_left_out(name: str) -> bool:
    return name in _NEAR_TEST_TOPICS or hashlib.sha256(name.encode()).digest()[0] % 10 == 0


def parse_stances(text: str) -> dict[int, int]:
    return {int(each[:-1]): SIGNS[each[-1]] for each in text.split()}


def debates(data: Path) -> list[Debate]:
    found = []
    for source, passages in ("written", _written), ("labelled", _labelled):
        for each in records(f"model-{source}.jsonl"):
            concepts = [Concept(*concept) for concept in each["concepts"]]
            own, name = list(passages(each, data)), each["name"]
            found.append(Debate(name, source, concepts, own, is_left_out(name)))
    return [*found, _debatenet(data, False), _debatenet(data, True)]


@cache
def articles_of(path: Path) -> dict[str, Article]:
    return {article.id: article for article in claims.read(path)}


def _masker(language: str) -> Masker:
    """The bundled stance model learned from English and French as this tagger masks them."""
    if language == "de":
        return Masker(Method.MASK_NAME, "de", "bundled")
    return Masker(Method.MASK_NAME, "en", in_int8("dslim/bert-base-NER"))


def _written(debate: dict, _: Path) -> Iterator[Coded]:
    for context, text, actor, stances in debate["passages"]:
        yield Coded(Passage(text, context, actor and tuple(actor)), parse_stances(stances))


def _labelled(debate: dict, data: Path) -> Iterator[Coded]:
    for coding in debate["articles"]:
        article = articles_of(data / f"{coding['corpus']}.jsonl")[coding["id"]]
        text, statements = article.text, coding["statements"]
        sentences = [span for span in article.sentence_spans() if span[1] <= coding["read_to"]]
        mentions = {text[slice(*each[2])] for each in statements if each[2]}
        named = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(mentions))) or '$^'})\b")
        places, stances = [], []
        for span in sentences:
            own = [(s[2], s[4]) for s in statements if s[0] < span[1] and span[0] < s[1]]
            # An actor is marked in other sentences too, or the mark would give a statement away.
            mention = named.search(text, *span)
            for actor, signs in own or [(mention and mention.span(), "")]:
                places.append((span, actor))
                stances.append(parse_stances(signs))
        passages = passages_of(text, sentences, places, _masker(debate["language"]))
        yield from map(Coded, passages, stances)


def _debatenet(data: Path, left_out: bool) -> Debate:
    """Its "General" concepts say nothing, and a passage that has one may fit any other."""
    labels: dict[str, list[str]] = {}
    for language in "de", "en":
        with (data / f"debatenet-codebook-{language}.csv").open(encoding="utf-8-sig") as file:
            for row in csv.DictReader(file):
                code = row["sub"]
                if code[1:] not in ("00", "99") and (code[0] in _LEFT_OUT_OF_DEBATENET) == left_out:
                    labels.setdefault(code, []).append(row["description"].strip())
    codes, passages = list(labels), {}
    for article in articles_of(data / "debatenet.jsonl").values():
        claim, whole = article.claims[0], (0, len(article.text))
        own = [each for each in claim.categories if each[1:] != "00"]
        is_apart = any(each[0] in _LEFT_OUT_OF_DEBATENET for each in claim.categories)
        if own and all(each in labels for each in own) and is_apart == left_out:
            places = [(whole, claim.actor_span)]
            (passage,) = passages_of(article.text, [whole], places, _masker("de"))
            passages[passage] = {codes.index(each): claim.polarity for each in own}
    concepts = [Concept(*labels[code]) for code in codes]
    return Debate(
        "debatenet", "debatenet", concepts, list(map(Coded._make, passages.items())), left_out
    )
