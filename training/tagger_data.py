"""The German tagger's data: GermEval, and newspaper articles labelled by a first tagger."""

from collections import Counter
from itertools import groupby, pairwise
from pathlib import Path

from evenhand.claims.importing.read import read
from evenhand.claims.languages import RULES
from evenhand.claims.languages.rules import words
from evenhand.claims.masking.bilstm_tagger import LABELS, WORD
from evenhand.claims.sentences import normalise
from training.splits import split_of
from training.tagger_network import NOT_PERSON, PERSON, UNKNOWN, Sentence, TaggerNetwork


def read_germeval(path: Path) -> list[Sentence]:
    sentences = []
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        sentence = []
        for _, token, tag, *_ in (line.split("\t") for line in block.splitlines()):
            kind = tag[2:] or "O"
            label = LABELS.index(kind) if kind in LABELS else NOT_PERSON
            if kind == "PERpart" and "-" in token:  # "Merkel-Plan": one half is a name
                label = UNKNOWN
            sentence += [(word, label) for word in WORD.findall(normalise(token)[0])]
        sentences.append(sentence)
    return sentences


def surnames_in(sentences: list[Sentence]) -> list[str]:
    runs = (groupby(sentence, lambda pair: pair[1]) for sentence in sentences)
    names = (list(run) for each in runs for label, run in each if label == PERSON)
    return sorted({name[-1][0] for name in names if len(name) > 1 and name[-1][0].istitle()})


def ordinary_words(sentences: list[Sentence]) -> list[str]:
    """Short, common content words, capitalised: many a surname is one."""
    counts = Counter(word for each in sentences for word, label in each if label != PERSON)
    return sorted(
        word.title()
        for word, count in counts.items()
        if count >= 5 and word.isalpha() and 3 < len(word) < 7
        if not RULES["de"].is_function_word(word.lower())
    )


def label_articles(tagger: TaggerNetwork, data: Path) -> list[Sentence]:
    """Self-training that adds knowledge. An article's full names and coded actors explain its bare
    surnames, and the whole corpus shows which capitalised words are ordinary ones."""
    news = [each for each in read(data / "news.jsonl") if split_of(each.id) == "train"]
    articles = [*read(data / "unlabelled.jsonl"), *news]
    texts = [
        [WORD.findall(normalise(each.text[start:end])[0]) for start, end in each.sentence_spans()]
        for each in articles
    ]
    ordinary = _capitalised_ordinary_words([sentence for text in texts for sentence in text])
    silver = []
    for article, sentences in zip(articles, texts, strict=True):
        probabilities = zip(sentences, tagger.probabilities(sentences), strict=True)
        rows = [list(zip(*pair, strict=True)) for pair in probabilities]
        sure = [[(word, PERSON if p > 0.9 else UNKNOWN) for word, p in row] for row in rows]
        people = [claim.actor for claim in article.claims or [] if claim.actor_kind == "person"]
        coded = {word for name in people if name for word in WORD.findall(name) if word.istitle()}
        known = (set(surnames_in(sure)) - ordinary) | coded
        known |= {f"{name}s" for name in known}
        silver += [[(word, _label(word, p, known, ordinary)) for word, p in row] for row in rows]
    return silver


def _capitalised_ordinary_words(sentences: list[list[str]]) -> set[str]:
    """Those that often follow a determiner, or are mostly written in lower case."""
    determiners = words("der die das den dem des ein eine einen einem einer eines im am zum zur")
    seen = Counter(word for sentence in sentences for word in sentence)
    determined = Counter(
        word
        for each in sentences
        for before, word in pairwise(each)
        if before.lower() in determiners
    )
    return {
        word
        for word, count in seen.items()
        if word.istitle() and (determined[word] >= max(2, count / 4) or seen[word.lower()] > count)
    }


def _label(word: str, probability: float, known: set[str], ordinary: set[str]) -> int:
    if word in known:
        return PERSON
    if probability < 0.2 or (word in ordinary and probability < 0.85):
        return NOT_PERSON
    return PERSON if probability > 0.9 else UNKNOWN
