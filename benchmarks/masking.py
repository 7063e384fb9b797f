"""How much of what should be masked is masked.

    python -m benchmarks.masking DATA

DATA holds uner-pud.iob2 and ud-gsd-test.conllu. No tagger of ours was trained on either.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

from evenhand.audit import ClusterBootstrap, Estimate, rate
from evenhand.claims.masking.masker import Masker, pronoun_spans
from evenhand.claims.methods import Method
from evenhand.claims.sentences import Span
from evenhand.report import Report, Table

Sentence = tuple[str, list[Span]]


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    truth, rows = names(data / "uner-pud.iob2"), []
    for tagger in ("bundled", "spacy"):
        masker = Masker(Method.MASK_NAME, "de", tagger)
        masker.spans(["Laden zählt nicht zur Zeit."])
        started = time.perf_counter()
        masked = masker.spans([text for text, _ in truth])
        speed = round(len(truth) / (time.perf_counter() - started))
        rows.append([f"Names: {tagger}", *measure(truth, masked), speed])
    truth = pronouns(data / "ud-gsd-test.conllu")
    masked = [list(pronoun_spans(text, "de")) for text, _ in truth]
    rows.append(["Personal pronouns", *measure(truth, masked), None])
    table = Table("In percent", ["What", "Recall", "Precision", "Sentences a second"], rows)
    print(Report("Masking", [], [table], {}))


if __name__ == "__main__":
    main()
