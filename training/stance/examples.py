"""From coded debates to the examples of the cross-encoder and of the retriever."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evenhand.claims.stance.trainer import Example, Retrieval
from training.stance.debates import Coded, Debate

_CONCEPTS, _CONCEPTS_WITHOUT_STANCE = 5, 3
_RETRIEVAL_BATCH = 36


def examples(debate: Debate, generator: random.Random, relevance: np.ndarray) -> Iterator[Example]:
    """`relevance` is the retriever's, by passage and concept. It picks hard negatives."""
    actors = Counter(each.passage.text for each in debate.passages)
    for coded, row in zip(debate.passages, relevance, strict=True):
        # Most real sentences take no side. They count as often as the retriever falls for them.
        is_plain = not coded.stances and actors[coded.passage.text] == 1
        if debate.source == "labelled" and is_plain and generator.random() > row.sum():
            continue
        passage = coded.passage
        # In use, the actor is often found by a name outside the sentence, and passages come alone.
        if actors[passage.text] == 1 and generator.random() < 0.25:
            passage = replace(passage, actor=None)
        if debate.source == "labelled" and passage.actor and generator.random() < 0.25:
            passage = replace(passage, context="")
        pairs = dict(_pairs(debate, coded, generator, row))
        if pairs:
            yield Example(passage, list(pairs), list(pairs.values()))


def _pairs(
    debate: Debate, coded: Coded, generator: random.Random, relevance: np.ndarray
) -> Iterator[tuple[str, int]]:
    taken = [n for n, stance in coded.stances.items() if stance][:3]
    # A second wording of the same concept, often its opposite, teaches the direction.
    again = taken[:1] if generator.random() < 0.5 else []
    wanted = _CONCEPTS - len(taken + again) if taken else _CONCEPTS_WITHOUT_STANCE
    others = [n for n in range(len(debate.concepts)) if n not in coded.stances]
    for number in [*taken, *again, *_negatives(others, max(wanted, 2), generator, relevance)]:
        text, direction = debate.concepts[number].reworded(generator)
        yield text, direction * coded.stances.get(number, 0)


def _negatives(
    others: Sequence[int], size: int, generator: random.Random, relevance: np.ndarray
) -> list[int]:
    def key(number: int) -> float:
        weight = float(relevance[number]) ** 0.7 + 1e-6
        return generator.expovariate(weight)

    return sorted(others, key=key)[:size]


def retrievals(debate: Debate, generator: random.Random) -> Iterator[tuple[list[int], Retrieval]]:
    """The retriever's batches, each with the numbers of its passages."""
    numbers = list(range(len(debate.passages)))
    if debate.source != "labelled":  # there a sentence's context is its neighbour, and comes free
        generator.shuffle(numbers)
    together: dict[str, dict[int, int]] = {}  # the retriever doesn't know who speaks
    for each in debate.passages:
        together.setdefault(each.passage.text, {}).update(each.stances)
    for part in np.array_split(numbers, max(1, round(len(numbers) / _RETRIEVAL_BATCH))):
        passages = [debate.passages[n].passage for n in part]
        concepts = [
            [concept.reworded(generator)[0]] + [concept.description] * (generator.random() < 0.1)
            for concept in debate.concepts
        ]
        stances = [together[each.text] for each in passages]
        yield part.tolist(), Retrieval(passages, concepts, stances)
