"""What `benchmarks.speed` runs in other processes, to keep their memory out of its own."""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from evenhand import claims
from evenhand.claims.batch.detect import DetectJob, Numbered, Result, Results, packed, run
from evenhand.claims.detector import open_detector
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


def stock_int8(file: Path, every: str) -> None:
    """German BERT by torch's export and ONNX Runtime's own quantisation, batched by length."""
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    from evenhand.hub import load_pretrained

    name, exact, fast = RULES["de"].encoder, file.with_name("a.onnx"), file.with_name("b.onnx")
    model = load_pretrained(AutoModelForSequenceClassification, name, dtype="float32")
    tokenizer, inputs = load_pretrained(AutoTokenizer, name), ["input_ids", "attention_mask"]
    example = tokenizer(["Ja.", "Ja und nein."], padding=True, return_tensors="pt")
    axes = {each: {0: "batch", 1: "tokens"} for each in inputs}
    given = tuple(example[each] for each in inputs)
    torch.onnx.export(model, given, exact, input_names=inputs, dynamic_axes=axes, dynamo=False)
    quantize_dynamic(exact, fast, per_channel=True, reduce_range=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(fast, options)
    texts = sorted(sentences_of(file), key=len)[:: int(every)]

    def classify() -> None:
        for start in range(0, len(texts), 16):
            batch = tokenizer(
                texts[start : start + 16], padding=True, truncation=True, return_tensors="np"
            )
            session.run(None, {each: batch[each] for each in inputs})

    measure(file, len(texts), classify)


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


if __name__ == "__main__":
    task, path, *more = sys.argv[1:]
    {"stock": stock, "head": head, "stock-int8": stock_int8}[task](Path(path), *more)
