"""What `benchmarks.speed` runs in other processes, to keep their memory out of its own."""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from evenhand.claims.detector_v1.storage import (
    load_model,
    save_model,
    weights_fingerprint,
    without_parts,
)

from evenhand import claims
from evenhand.claims.batch.detect import DetectJob, Numbered, Result, Results, packed, run
from evenhand.claims.detector import open_detector
from evenhand.claims.detector_v1.config import BUNDLED, Blend
from evenhand.claims.formats.destination import Destination
from evenhand.claims.languages import RULES


def sentences_of(file: Path) -> list[str]:
    return [each.text[a:b] for each in claims.read(file) for a, b in each.sentence_spans()]


def measure(file: Path, sentences: int, work: Callable[[], object]) -> None:
    clock, cpu = time.perf_counter(), time.process_time()
    work()
    cost = sentences, time.perf_counter() - clock, time.process_time() - cpu
    file.with_suffix(".json").write_text(json.dumps(cost))


def stock(file: Path, every: str) -> None:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

    from evenhand.hub import load_pretrained

    name = RULES["de"].encoder
    model = load_pretrained(AutoModelForSequenceClassification, name, dtype="float32")
    tokenizer = load_pretrained(AutoTokenizer, name)
    classify = pipeline("text-classification", model=model, tokenizer=tokenizer, device="cpu")
    texts = [text for n, text in enumerate(sentences_of(file)) if n // 32 % int(every) == 0]
    measure(file, len(texts), lambda: classify(texts, batch_size=32, truncation=True))


class Echo:
    """An engine whose workers take no time."""

    def results(self, job: DetectJob, waiting: Numbered, work: Path) -> Results:
        return (Result(n, packed(chunk), Counter(articles=len(chunk))) for n, chunk in waiting)


def head(file: Path) -> None:
    job, out = (
        DetectJob(open_detector(device="cpu").coder),
        Destination(file.with_stem("echo")),
    )
    size = len(sentences_of(file))
    measure(file, size, lambda: run(job, claims.read(file), out, False, Echo()))


def strip(folder: Path) -> None:
    info, weights = load_model(BUNDLED)
    weights = without_parts(weights, "exits.")
    changes = {
        "exits": {},
        "shortcuts": {},
        "blend": Blend(),
        "weights_fingerprint": weights_fingerprint(weights),
    }
    save_model(folder, info.model_copy(update=changes), weights)
    claims.load(folder, device="cpu")


if __name__ == "__main__":
    task, path, *more = sys.argv[1:]
    {"stock": stock, "head": head, "strip": strip}[task](Path(path), *more)
