"""How often the rules alone find who speaks, against people's labels of quotations.

    python -m benchmarks.speakers DATA/speakers-en.jsonl [--articles N]

A sentence is scored if it overlaps a quotation whose speaker is labelled with more than a pronoun.
It is right if an actor stands at the labelled words, or is a person whose surname is among them.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from evenhand.claims.actors.layout import overlap
from evenhand.claims.actors.resolver import Actor, ActorResolver
from evenhand.claims.languages import RULES, guess_language
from evenhand.claims.masking.masker import Masker
from evenhand.claims.methods import Method
from evenhand.claims.sentences import Span, split_sentences


def is_right(actor: Actor, labelled: list[Span], text: str) -> bool:
    surname = actor.name.split()[-1] if actor.kind == "person" else actor.name
    return any(
        (actor.span and overlap(actor.span, span)) or surname in text[slice(*span)]
        for span in labelled
    )


def outcomes(article: dict[str, Any]) -> Iterator[tuple[str, bool]]:
    text = article["text"]
    sentences, language = split_sentences(text), guess_language(text)
    resolver = ActorResolver(text, sentences, None)
    tagged = Masker(Method.MASK_NAME, language, RULES[language].tagger).spans(
        [text[start:end] for start, end in sentences]
    )
    last: list[Actor] = []
    for number, (sentence, names) in enumerate(zip(sentences, tagged, strict=True)):
        for start, end in names[:1]:
            span = sentence[0] + start, sentence[0] + end
            last = [Actor(text[slice(*span)], "person", None, span)]
        found = [c.actor for c in resolver.claimants(number, is_claim=False) if c.actor]
        quotes = [q for q in article["quotes"] if overlap(sentence, (q["start"], q["end"]))]
        spans = [
            (q["speaker_span"][0], q["speaker_span"][1]) for q in quotes if q.get("speaker_span")
        ]
        named = [s for s in spans if text[slice(*s)].lower() not in RULES[language].pronouns]
        if not quotes:
            yield "no quotation, yet given a speaker", bool(found)
        if named:
            yield "right", any(is_right(actor, named, text) for actor in found)
            yield "given nobody", not found
            yield "right by the person last named", any(is_right(a, named, text) for a in last)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--articles", type=int)
    arguments = parser.parse_args()
    with arguments.file.open(encoding="utf-8") as lines:
        articles = map(json.loads, islice(lines, arguments.articles))
        counts = Counter(each for article in articles for each in outcomes(article))
    for measure in sorted({measure for measure, _ in counts}):
        total = counts[measure, True] + counts[measure, False]
        print(f"{measure}: {counts[measure, True] / total:.1%} of {total:,} sentences")


if __name__ == "__main__":
    main()
