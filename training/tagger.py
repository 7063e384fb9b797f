"""Train the bundled German person tagger.

    python -m training.tagger DATA --out src/evenhand/bundled/tagger-de

DATA holds the GermEval files, unlabelled.jsonl and news.jsonl. A first tagger learns from GermEval,
with rare names swapped in. It then labels the articles, and the final one learns from both.
"""

import argparse
import random
from itertools import groupby, pairwise
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download

from training.names import NameMaker
from training.tagger_data import label_articles, ordinary_words, read_germeval, surnames_in
from training.tagger_network import (
    NOT_PERSON,
    OUTSIDE,
    PERSON,
    Sentence,
    TaggerNetwork,
    piece_vectors,
    train_epoch,
    word_scores,
)

ENCODER = "google-bert/bert-base-german-cased"
HELD_OUT = 600  # GermEval sentences that only report progress


def swap_names(sentence: Sentence, names: NameMaker) -> Sentence:
    swapped: Sentence = []
    for is_name, run in groupby(sentence, lambda pair: pair[1] == PERSON):
        words = list(run)
        if is_name:
            full = random.random() < (0.8 if len(words) > 1 else 0.3)
            new = names.make(full)
            if words[-1][0].endswith("s") and random.random() < 0.6:  # probably a genitive
                new[-1] += "s"
            words = [(word, PERSON) for word in new]
        swapped += words
    return swapped


def with_speaker(sentence: Sentence, names: NameMaker) -> Sentence:
    """As in interviews and headlines: "Name: ..."."""
    speaker = [(word, PERSON) for word in names.make(full=random.random() < 0.3)]
    return [*speaker, (":", NOT_PERSON), *sentence]


def with_owner(sentence: Sentence, names: NameMaker) -> Sentence:
    """A genitive in place of an article, so that the noun after one is not taken for a surname."""
    for index, ((article, _), (noun, label)) in enumerate(pairwise(sentence)):
        if article.lower() in ("der", "die", "das") and noun.istitle() and label == OUTSIDE:
            *first, last = names.make(full=random.random() < 0.15)
            owner = [(word, PERSON) for word in [*first, f"{last}s"]]
            return [*sentence[:index], *owner, *sentence[index + 1 :]]
    return sentence


def fit(gold: list[Sentence], silver: list[Sentence], epochs: int) -> TaggerNetwork:
    vocabulary = Path(hf_hub_download(ENCODER, "vocab.txt"))
    network = TaggerNetwork(piece_vectors(ENCODER), vocabulary, piece_width=48, hidden=112)
    held_out, gold = gold[:HELD_OUT], gold[HELD_OUT:]
    named = [each for each in gold + silver if any(label == PERSON for _, label in each)]
    names = NameMaker(surnames_in(named), ordinary_words(gold + silver), seed=0)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    for epoch in range(epochs):
        optimiser.param_groups[0]["lr"] = 3e-3 * (1 - epoch / epochs)
        sentences = gold + random.sample(silver, len(silver) // 4)
        sentences += [
            swap_names(each, names) for each in random.choices(named, k=len(gold) * 2 // 3)
        ]
        sentences += [with_speaker(each, names) for each in random.sample(gold, len(gold) // 50)]
        sentences += [with_owner(each, names) for each in random.sample(gold, len(gold) // 10)]
        train_epoch(network, optimiser, sentences)
        print(f"epoch {epoch + 1}: {word_scores(network, held_out)}", flush=True)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    files = sorted(arguments.data.glob("germeval2014-*.tsv"))
    gold = [sentence for path in files for sentence in read_germeval(path)]
    silver = label_articles(fit(gold, [], epochs=6), arguments.data)
    fit(gold, silver, epochs=12).save(arguments.out)


if __name__ == "__main__":
    main()
