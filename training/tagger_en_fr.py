"""Train the bundled person tagger for English and French.

    python -m training.tagger_en_fr DATA --out src/evenhand/bundled/tagger-en-fr

DATA holds names-en.tsv, names-fr.tsv, names-fr-news.jsonl, and the Wikinews and Federal Council
articles. The tagger first learns from the labelled names, with rare names, titles and speakers
swapped in. It then labels the articles, and goes on learning from both. No test part is read.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download

from evenhand.claims.languages import RULES
from evenhand.claims.masking.bilstm_tagger import LABELS, WORD, WordFeatures
from evenhand.claims.sentences import normalise, split_sentences
from training.names import NameMaker
from training.splits import split_of
from training.tagger_data import ordinary_words, surnames_in
from training.tagger_network import (
    NOT_PERSON,
    OUTSIDE,
    PERSON,
    UNKNOWN,
    Sentence,
    TaggerNetwork,
    piece_vectors,
    train_epoch,
    word_scores,
)

ENCODER = "google-bert/bert-base-multilingual-cased"
PIECES = 35_000
EPOCHS, BEFORE_SELF_TRAINING = 7, 3
_HOME = ["en_GB", "en_US", "fr_FR", "fr_CH"]
_BLOCK = 50  # Wikipedia sentences that share a split, since neighbours are from one article

# Wikipedia hardly has what news has around a name.
_TITLES = {
    "en": """Mr,Mr.,Mrs,Mrs.,Ms,Ms.,Dr.,Sir,President,Prime Minister,Senator,Sen.,Rep.,Governor,
        Gov.,Foreign Minister,Secretary of State,Home Secretary,Mayor,Judge,Chancellor,Professor,
        Federal Councillor,spokesman,spokeswoman,Labour leader,Democrat,Republican,MP,General""",
    "fr": """M.,M.,Mme,Mme,Me,Monsieur,Madame,le président,la présidente,le Premier ministre,
        la ministre,le ministre de l'Intérieur,la députée,le sénateur,le maire,le Dr,le socialiste,
        le conseiller fédéral,la conseillère fédérale,le porte-parole,le Président""",
}
_SOURCES = {
    "en": ", said _|, _ said|, according to _|, _ added|, says _|, _ told reporters|, warned _",
    "fr": ", a déclaré _|, selon _|, estime _|, a ajouté _|, affirme _|, d'après _|, dit _",
}
_OPENINGS = {
    "en": "_ said|_ :|_ wants|_ argued that|_ has warned that|_ also said|_'s view is that",
    "fr": "_ :|Pour _,|Selon _,|_ estime que|_ a déclaré que|_ veut que|_ demande que",
}


def read_wikipedia(path: Path) -> Iterator[tuple[str, Sentence]]:
    """Yield each sentence with its split."""
    for number, block in enumerate(path.read_text(encoding="utf-8").strip().split("\n\n")):
        rows = [line.split("\t") for line in block.splitlines()]
        kinds = [(token, tag[2:].replace("MISC", "OTH") or "O") for _, token, tag in rows]
        sentence = [(w, LABELS.index(kind)) for token, kind in kinds for w in WORD.findall(token)]
        yield split_of(f"{path.stem}-{number // _BLOCK}"), sentence


def read_french_news(path: Path) -> Iterator[tuple[str, Sentence]]:
    """Yield each sentence with its article's split, which is that of wikinews-fr.jsonl."""
    for article in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        text, split = article["text"], split_of(article["id"].replace("winer", "wikinews-fr"))
        people = {
            at for a, b, kind in article["entities"] if kind == "Person" for at in range(a, b)
        }
        for span in split_sentences(text):
            words = WORD.finditer(text, *span)
            yield split, [(w[0], PERSON if w.start() in people else NOT_PERSON) for w in words]


def read_articles(path: Path) -> Iterator[list[list[str]]]:
    """Yield the words of each sentence of each training article."""
    for article in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        if split_of(article["id"]) == "train":
            text = article["text"]
            yield [WORD.findall(normalise(text[a:b])[0]) for a, b in split_sentences(text)]


def self_labelled(network: TaggerNetwork, articles: list[list[list[str]]]) -> list[Sentence]:
    """An article's full names explain its bare surnames, and lower case shows ordinary words."""
    seen = Counter(word for article in articles for sentence in article for word in sentence)
    rows = iter(network.probabilities([sentence for each in articles for sentence in each]))

    def is_ordinary(word: str) -> bool:
        return word.istitle() and seen[word.lower()] >= max(3, seen[word] / 4)

    def label(word: str, probability: float, known: set[str]) -> int:
        if word in known and (probability > 0.1 or not is_ordinary(word)):
            return PERSON
        if probability < 0.1 or (is_ordinary(word) and probability < 0.6):
            return NOT_PERSON
        return PERSON if probability > 0.9 else UNKNOWN

    silver = []
    for article in articles:
        scored = [list(zip(sentence, next(rows), strict=True)) for sentence in article]
        sure = [[(word, PERSON if p > 0.8 else UNKNOWN) for word, p in row] for row in scored]
        known = set(surnames_in(sure))
        silver += [[(word, label(word, p, known)) for word, p in row] for row in scored]
    return silver


def has_name(sentence: Sentence) -> bool:
    return any(label == PERSON for _, label in sentence)


def _plain(text: str) -> Sentence:
    return [(word, OUTSIDE) for word in WORD.findall(text)]


def _name(language: str, names: NameMaker, full: bool, titled: bool) -> Sentence:
    title = random.choice(_TITLES[language].split(",")) if titled else ""
    words = names.make(full)
    if random.random() < 0.02:  # as records and official French print a surname
        words[-1] = words[-1].upper()
    return _plain(title) + [(word, PERSON) for word in words]


def with_other_names(sentence: Sentence, language: str, names: NameMaker) -> Sentence:
    swapped: Sentence = []
    for is_name, run in groupby(sentence, lambda pair: pair[1] == PERSON):
        words = list(run)
        if is_name:
            full = random.random() < (0.7 if len(words) > 1 else 0.2)
            words = _name(language, names, full, random.random() < 0.2)
        swapped += words
    return swapped


def with_speaker(sentence: Sentence, language: str, names: NameMaker) -> Sentence:
    opens = random.random() < 0.5
    before, after = random.choice((_OPENINGS if opens else _SOURCES)[language].split("|")).split(
        "_"
    )
    name = _name(language, names, random.random() < 0.4, random.random() < 0.3)
    speaker = _plain(before) + name + _plain(after)
    if not opens:
        return [*sentence[:-1], *speaker, sentence[-1]]
    (word, label), (first, own) = sentence[0], speaker[0]
    word = word.lower() if RULES[language].is_function_word(word.lower()) else word
    return [(first[0].upper() + first[1:], own), *speaker[1:], (word, label), *sentence[1:]]


def with_curly_marks(sentence: Sentence) -> Sentence:
    marks = {"'": "’", '"': random.choice("“”«»")}
    return [(marks.get(word, word), label) for word, label in sentence]


def epoch_of(sentences: list[Sentence], language: str, names: NameMaker) -> list[Sentence]:
    """Most sentences name nobody, and teach less."""
    named = [each for each in sentences if has_name(each)]
    others = [each for each in sentences if each and not has_name(each)]
    drawn = random.sample(named, len(named) // 2) + random.sample(others, len(others) // 6)
    drawn += [with_other_names(s, language, names) for s in random.sample(named, len(named) // 4)]
    short = [each for each in others if 3 < len(each) < 25]
    drawn += [with_speaker(s, language, names) for s in random.sample(short, len(short) // 16)]
    return [with_curly_marks(each) if random.random() < 0.25 else each for each in drawn]


def kept_pieces(words: Counter[str], vocabulary: list[str]) -> list[int]:
    """Keep single letters, the pieces that the data uses, and then capitalised ones: names."""
    features = WordFeatures(Path(hf_hub_download(ENCODER, "vocab.txt")))
    used: Counter[int] = Counter()
    for word, count in words.items():
        used.update(dict.fromkeys(features.of(word)[0], count))

    def worth(index: int) -> float:
        piece = vocabulary[index].removeprefix("##")
        is_latin = max(piece, default="") < "\u0250"
        if piece == "[UNK]" or (len(piece) == 1 and is_latin):
            return float("inf")
        return used[index] * (4 if piece.istitle() else 1) + (is_latin and piece.istitle()) * 3

    return sorted(sorted(range(len(vocabulary)), key=lambda index: -worth(index))[:PIECES])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    data = arguments.data
    random.seed(0)
    torch.manual_seed(0)
    labelled = {
        "en": list(read_wikipedia(data / "names-en.tsv")),
        "fr": list(read_wikipedia(data / "names-fr.tsv"))[::2],
        "fr news": list(read_french_news(data / "names-fr-news.jsonl")),
    }
    parts = {name: [s for split, s in own if split == "train"] for name, own in labelled.items()}
    held_out = {
        k: [s for split, s in v if split == "validation"][:800] for k, v in labelled.items()
    }
    articles = {
        "en news": list(read_articles(data / "wikinews-en.jsonl")),
        "en releases": list(read_articles(data / "federal-council-en.jsonl"))[:200],
        "fr releases": list(read_articles(data / "federal-council-fr.jsonl"))[:200],
    }
    gold = [sentence for own in parts.values() for sentence in own]
    names = NameMaker(surnames_in(gold), ordinary_words(gold), seed=0, home=_HOME)
    words = Counter(word for sentence in gold for word, _ in sentence)
    words.update(word for own in articles.values() for each in own for s in each for word in s)
    vocabulary = Path(hf_hub_download(ENCODER, "vocab.txt")).read_text("utf-8").split("\n")[:-1]
    kept = kept_pieces(words, vocabulary)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "vocab.txt")
        path.write_text("".join(f"{vocabulary[index]}\n" for index in kept), "utf-8")
        network = TaggerNetwork(piece_vectors(ENCODER)[kept], path, piece_width=32, hidden=96)
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
        for epoch in range(EPOCHS):
            if epoch == BEFORE_SELF_TRAINING:
                parts |= {name: self_labelled(network, own) for name, own in articles.items()}
            optimiser.param_groups[0]["lr"] = 4e-3 * (1 - epoch / EPOCHS) ** 1.5
            drawn = [s for name, own in parts.items() for s in epoch_of(own, name[:2], names)]
            train_epoch(network, optimiser, drawn)
            scores = (f"{name}: {word_scores(network, own)}" for name, own in held_out.items())
            print(f"epoch {epoch + 1}", *scores, sep="; ", flush=True)
            network.save(arguments.out)


if __name__ == "__main__":
    main()
