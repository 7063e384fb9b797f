"""Train the bundled person tagger.

    python -m training.tagger DATA --out src/evenhand/bundled/tagger-de

DATA holds the GermEval files, unlabelled.jsonl and news.jsonl. A first tagger learns from GermEval,
with rare names swapped in. It then labels the articles, and the final one learns from both.
"""

import argparse
import random
import shutil
from collections import Counter
from itertools import groupby, pairwise
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn

from evenhand.claims.masking.bilstm_tagger import (
    LABELS,
    PIECE_WIDTH,
    THRESHOLD,
    BundledTagger,
    TaggerNetwork,
    equal_length_batches,
)
from training.names import NameMaker
from training.tagger_data import (
    NOT_PERSON,
    OUTSIDE,
    PERSON,
    UNKNOWN,
    Sentence,
    label_articles,
    ordinary_words,
    read_germeval,
    surnames_in,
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


def fit(gold: list[Sentence], silver: list[Sentence], epochs: int) -> BundledTagger:
    """The encoder's word pieces, projected down, bring in what a few thousand sentences can't."""
    with safe_open(hf_hub_download(ENCODER, "model.safetensors"), "pt") as weights:
        table = weights.get_tensor("bert.embeddings.word_embeddings.weight")
    table = (table - table.mean(0)) / table.std()
    pieces = nn.Sequential(
        nn.Embedding.from_pretrained(table),
        nn.Dropout(0.15),
        nn.Linear(table.shape[1], PIECE_WIDTH),
    )
    tagger = BundledTagger(TaggerNetwork(pieces), Path(hf_hub_download(ENCODER, "vocab.txt")))
    held_out, gold = gold[:HELD_OUT], gold[HELD_OUT:]
    named = [each for each in gold + silver if any(label == PERSON for _, label in each)]
    names = NameMaker(surnames_in(named), ordinary_words(gold + silver), seed=0)
    optimiser = torch.optim.AdamW(tagger.network.parameters(), weight_decay=0.05)
    for epoch in range(epochs):
        optimiser.param_groups[0]["lr"] = 3e-3 * (1 - epoch / epochs)
        sentences = gold + random.sample(silver, len(silver) // 4)
        sentences += [
            swap_names(each, names) for each in random.choices(named, k=len(gold) * 2 // 3)
        ]
        sentences += [with_speaker(each, names) for each in random.sample(gold, len(gold) // 50)]
        sentences += [with_owner(each, names) for each in random.sample(gold, len(gold) // 10)]
        random.shuffle(sentences)
        batches = list(equal_length_batches(sentences, 32))
        random.shuffle(batches)
        tagger.network.train()
        for batch in batches:
            loss(tagger, [sentences[index] for index in batch]).backward()
            nn.utils.clip_grad_norm_(tagger.network.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
        tagger.network.eval()
        print(f"epoch {epoch + 1}: {word_scores(tagger, held_out)}", flush=True)
    tagger.network.pieces = nn.Embedding.from_pretrained(pieces[-1](table).detach())
    return tagger


def loss(tagger: BundledTagger, batch: list[Sentence]) -> torch.Tensor:
    labels = torch.tensor([[label for _, label in sentence] for sentence in batch])
    logits = tagger.logits([[word for word, _ in sentence] for sentence in batch])
    allowed = labels[..., None] == torch.arange(len(LABELS))
    allowed |= (labels == NOT_PERSON)[..., None] & (torch.arange(len(LABELS)) != PERSON)
    allowed |= (labels == UNKNOWN)[..., None]
    return -logits.log_softmax(-1).masked_fill(~allowed, -1e4).logsumexp(-1).sum() / 600


def word_scores(tagger: BundledTagger, sentences: list[Sentence]) -> str:
    rows = tagger.probabilities([[word for word, _ in sentence] for sentence in sentences])
    counts = Counter(
        (label == PERSON, probability >= THRESHOLD)
        for sentence, row in zip(sentences, rows, strict=True)
        for (_, label), probability in zip(sentence, row, strict=True)
        if label != UNKNOWN
    )
    hits, misses, extra = counts[True, True], counts[True, False], counts[False, True]
    return f"recall {hits / (hits + misses):.3f}, precision {hits / max(1, hits + extra):.3f}"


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
    weights = fit(gold, silver, epochs=12).network.state_dict()
    arguments.out.mkdir(parents=True, exist_ok=True)
    halved = {name: tensor.half() for name, tensor in weights.items()}
    save_file(halved, arguments.out / "weights.safetensors", {"format_version": "1"})
    shutil.copyfile(hf_hub_download(ENCODER, "vocab.txt"), arguments.out / "vocab.txt")


if __name__ == "__main__":
    main()
