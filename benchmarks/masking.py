"""How much of what should be masked is masked.

    python -m benchmarks.masking DATA

DATA holds uner-pud.iob2, ud-gsd-test.conllu, names-en.tsv, names-fr-news.jsonl and
wikinews-en.jsonl. No tagger of ours was trained on the first two, or on the others' test parts.
"""

import argparse
import json
import random
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from evenhand.audit import ClusterBootstrap, Estimate, rate
from evenhand.claims.languages import NAMES, Language
from evenhand.claims.masking.masker import Masker, pronoun_spans
from evenhand.claims.masking.taggers import load_tagger
from evenhand.claims.methods import Method
from evenhand.claims.sentences import Span, split_sentences
from evenhand.report import Report, Table
from training.splits import split_of
from training.tagger_en_fr import read_french_news, read_wikipedia
from training.tagger_network import PERSON

Sentence = tuple[str, list[Span]]

RIVAL = "dslim/bert-base-NER"
SAMPLE = 300  # sentences, for that slow rival


def tagged_sentences(path: Path, column: int) -> Iterator[tuple[str, list[tuple[Span, str]]]]:
    """Each sentence, rebuilt from its tokens with its own spacing, and each token's tag."""
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        lines = block.splitlines()
        original = next(line[9:] for line in lines if line.startswith("# text = "))
        text, tokens = "", []
        for row in (line.split("\t") for line in lines if line.partition("\t")[0].isdigit()):
            previous = text[tokens[-1][0][0] :] if tokens else ""
            touching = f"{previous}{row[1]}" in original and f"{previous} {row[1]}" not in original
            text += "" if touching or not text else " "
            tokens.append(((len(text), len(text) + len(row[1])), row[column]))
            text += row[1]
        yield text, tokens


def names(path: Path) -> list[Sentence]:
    sentences = []
    for text, tokens in tagged_sentences(path, 2):
        spans: list[Span] = []
        for (start, end), tag in tokens:
            if tag.endswith("-PER"):
                spans.append((spans.pop()[0] if tag == "I-PER" and spans else start, end))
        sentences.append((text, spans))
    return sentences


def pronouns(path: Path) -> list[Sentence]:
    return [
        (text, [span for span, tag in tokens if tag == "PPER"])
        for text, tokens in tagged_sentences(path, 4)
    ]


def held_out(labelled: Iterable[tuple[str, list[tuple[str, int]]]]) -> list[Sentence]:
    sentences = []
    for words in (words for split, words in labelled if split == "test" and words):
        text, spans, last = "", list[Span](), None
        for word, label in words:
            if label == PERSON:
                spans.append((spans.pop()[0] if last == PERSON else len(text), len(text + word)))
            text, last = f"{text}{word} ", label
        sentences.append((text.rstrip(), spans))
    return sentences


def labelled_by_the_rival(path: Path) -> list[Sentence]:
    """Nobody has labelled the names in English news."""
    articles = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    tested = [each["text"] for each in articles if split_of(each["id"]) == "test"]
    texts = [text[start:end] for text in tested for start, end in split_sentences(text)]
    texts = random.Random(0).sample(texts, SAMPLE)
    return list(zip(texts, Masker(Method.MASK_NAME, "en", RIVAL).spans(texts), strict=True))


def measure(truth: list[Sentence], masked: list[list[Span]]) -> list[Estimate | None]:
    """Recall (every letter hidden), and precision (the mask touches a true span)."""
    hidden, right = [], []
    for (text, spans), masks in zip(truth, masked, strict=True):
        covered = {index for mask in masks for index in range(*mask)}
        hidden.append(
            sum(all(i in covered or not text[i].isalpha() for i in range(*s)) for s in spans)
        )
        right.append(sum(any(a < end and start < b for start, end in spans) for a, b in masks))
    bootstrap = ClusterBootstrap(range(len(truth)))
    return [
        rate(bootstrap.ratio(hidden, [len(spans) for _, spans in truth])),
        rate(bootstrap.ratio(right, [len(masks) for masks in masked])),
    ]


def row(data: str, truth: list[Sentence], language: Language, tagger: str) -> list[object]:
    load_tagger.cache_clear()  # it remembers sentences
    masker = Masker(Method.MASK_NAME, language, tagger)
    masker.spans(["Loading is not timed."])
    started = time.process_time()
    masked = masker.spans([text for text, _ in truth])
    speed = round(len(truth) / (time.process_time() - started))
    return [f"{data}, {len(truth):,} sentences: {tagger}", *measure(truth, masked), speed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    truth = names(data / "uner-pud.iob2")
    rows = [row("German", truth, "de", tagger) for tagger in ("bundled", "spacy")]
    tests: dict[Language, list[Sentence]] = {
        "en": held_out(read_wikipedia(data / "names-en.tsv")),
        "fr": held_out(read_french_news(data / "names-fr-news.jsonl")),
    }
    for language, truth in tests.items():
        sample = random.Random(0).sample(truth, SAMPLE)
        rows += [row(NAMES[language], truth, language, "bundled:en-fr")]
        rows += [row(NAMES[language], sample, language, each) for each in ("bundled:en-fr", RIVAL)]
    truth = labelled_by_the_rival(data / "wikinews-en.jsonl")
    rows.append(row("English news", truth, "en", "bundled:en-fr"))
    truth = pronouns(data / "ud-gsd-test.conllu")
    masked = [list(pronoun_spans(text, "de")) for text, _ in truth]
    rows.append(["Personal pronouns", *measure(truth, masked), None])
    table = Table("In percent", ["What", "Recall", "Precision", "Sentences a CPU second"], rows)
    print(Report("Masking", [], [table], {}))


if __name__ == "__main__":
    main()
