"""A language model's network against a person's, with names masked and not, by the batch route.

    python -m benchmarks.llm DATA FOLDER
    python -m benchmarks.llm DATA FOLDER --masked ANSWERS... --unmasked ANSWERS...

DATA holds swiss.jsonl and swiss-organisations.csv. The first command writes the bare articles, the
concepts' labels and two files of requests to FOLDER. The second scores the answers to them, and
writes what is to be asked again to masked-again.jsonl and unmasked-again.jsonl.
"""

import argparse
import csv
import logging
from pathlib import Path

from evenhand import claims
from evenhand.claims.codebook import read_codebook
from evenhand.claims.llm.batch_files import read_answers, write_requests
from evenhand.claims.llm.llm_coder import LlmCoder
from evenhand.claims.schema import dumped

FIGURES = {
    "edges": "edge F1, the coder's organisations",
    "edges_all_organizations": "edge F1, all organisations",
    "correlation": "r",
}


def prepare(coded: claims.Corpus, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "articles.jsonl").open("w", encoding="utf-8") as file:
        for article in coded:
            bare = {"claims": None, "codings": None, "sentences": article.sentence_spans()}
            print(dumped(article.model_copy(update=bare)), file=file)
    concepts = {c for article in coded for claim in article.claims for c in claim.categories or []}
    with (folder / "concepts.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["label"], *([each] for each in sorted(concepts))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="model", help="its name in the requests")
    parser.add_argument("--masked", type=Path, nargs="+", default=[])
    parser.add_argument("--unmasked", type=Path, nargs="+", default=[])
    given = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("evenhand").setLevel(logging.INFO)
    coded, folder = claims.read(given.data / "swiss.jsonl"), given.folder
    is_scoring = bool(given.masked or given.unmasked)
    if not is_scoring:
        prepare(coded, folder)
    bare, codebook = claims.read(folder / "articles.jsonl"), read_codebook(folder / "concepts.csv")
    for name, answers in ("masked", given.masked), ("unmasked", given.unmasked):
        if is_scoring and not answers:
            continue
        coder = LlmCoder(
            given.model, None, codebook, masked=name == "masked", answers=read_answers(answers)
        )
        requests = folder / f"{name}{'-again' * is_scoring}.jsonl"
        write_requests(coder.open_requests(bare), requests, force=True)
        if answers:
            found = claims.Detector(coder).detect(bare)
            found = claims.label(found, actors=given.data / "swiss-organisations.csv")
            figures = claims.validate(found, checked=coded).to_dict()
            print(f"{name}: {figures['predicted']} statements in {figures['articles']} articles")
            for key, label in FIGURES.items():
                interval = figures["intervals"][key]
                text = interval and "{:.3f} [{low:.2f}, {high:.2f}]".format(
                    figures[key], **interval
                )
                print(f"  {label}: {text}")


if __name__ == "__main__":
    main()
