"""The bundled detector's data, by split."""

import json
import random
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from evenhand.claims.actors.resolver import Mention
from evenhand.claims.coder import SplitArticle
from evenhand.claims.gold import CodedArticle, coded_articles
from evenhand.claims.importing.read import read
from evenhand.claims.schema import Article, Claim
from training.splits import Split, split_of

# For each article's id, its claims as model-labelled by news.jsonl's guide.
LABELS = Path(__file__).with_name("model-labelled-claims.json")
WRITTEN = Path(__file__).with_name("model-written-claims.jsonl")  # fictional excerpts
_LABEL_FIELDS = ("start", "end", "polarity", "actor_kind", "actor_span")
RELEASES = ("federal-council-de", "federal-council-en", "federal-council-fr")
CORPORA = ("unlabelled", "wikinews-en", "wikinews-fr", *RELEASES)  # speakers-en is for tests alone
_PASSAGES = 700  # of DEbateNet

# Every passage of DEbateNet is a claim and about migration, so its topic alone would give it away.
_OTHER_TOPICS = {
    r"Flüchtlings": "Bildungs Verkehrs Gesundheits Wohnungs Wirtschafts Forschungs",
    r"Flüchtlinge|Geflüchtete|Asylsuchende": "Betriebe Landwirte Beschäftigte Haushalte Vereine",
    r"Asylbewerber|Einwanderer|Zuwanderer|Ausländer|Syrer": "Mieter Rentner Schüler Pendler",
    r"Migranten": "Patienten Studenten Konsumenten Banken Kraftwerken",
    r"Asyl(?=\w)": "Steuer Renten Energie Klima Schul Atom Pflege",
    r"(?:Ein|Zu)wanderung|Migration|Integration": "Förderung Ausbildung Verschuldung Versorgung",
    r"Abschiebung": "Kürzung Stilllegung Kündigung Privatisierung",
}


def coded(path: Path, split: Split) -> list[CodedArticle]:
    return [each for each in coded_articles(read(path)) if split_of(each.group) == split]


def labelled(data: Path, corpus: str, *splits: Split) -> Iterator[Article]:
    """Yield a corpus's articles with our labels. Translations share a group, and so a split."""
    for article in read(data / f"{corpus}.jsonl"):
        group = article.id.rpartition("-")[2] if corpus in RELEASES else article.id
        if article.id in _labels() and split_of(group) in splits:
            claims = [_claim(label) for label in _labels()[article.id]]
            yield article.model_copy(update={"group": group, "claims": _named(article, claims)})


@cache
def _labels() -> dict[str, list[list[object]]]:
    return dict(json.loads(LABELS.read_text(encoding="utf-8")))


def _claim(label: list[object]) -> Claim:
    return Claim.model_validate(dict(zip(_LABEL_FIELDS, label, strict=False)))


def _named(article: Article, claims: list[Claim]) -> list[Claim]:
    """The labels give an actor's mention. Rules find its full name, by which it is counted."""
    if not claims:
        return []
    resolver, named = SplitArticle.of(article).resolver(None, ()), []
    for claim in claims:
        actors = resolver.actors(
            [Mention(claim.actor_span, claim.actor_kind)] * bool(claim.actor_span)
        )
        named.append(claim.model_copy(update={"actor": actors[0].name if actors else None}))
    return named


def for_training(data: Path) -> Iterator[Article]:
    """Yield all but the test split."""
    news = read(data / "news.jsonl")
    yield from (each for each in news if split_of(each.group or each.id) != "test")
    for corpus in CORPORA:
        yield from labelled(data, corpus, "train", "validation")
    yield from map(_disguised, random.Random(0).sample(_debatenet(data), _PASSAGES))
    # A group with a partly coded article never chooses the threshold, as only real news should.
    partly = [{"coder": "model-labelled", "kind": "reference", "complete": False}]
    for number, article in enumerate(read(WRITTEN)):
        changes = {"group": "written", "claims": _named(article, article.claims or [])}
        record = article.model_copy(update=changes).to_dict()
        yield Article.model_validate(record if number else record | {"codings": partly})


def _debatenet(data: Path) -> list[CodedArticle]:
    """Passages of one whole sentence that no other split repeats."""
    path = data / "debatenet.jsonl"
    seen = {_letters(each.text) for split in ("validation", "test") for each in coded(path, split)}
    passages = []
    for passage in coded(path, "train"):
        is_whole = not passage.text[0].islower() and len(passage.text.split()) >= 6
        if len(passage.sentences) == 1 and is_whole and _letters(passage.text) not in seen:
            seen.add(_letters(passage.text))
            passages.append(passage)
    return passages


def _disguised(passage: CodedArticle) -> Article:
    """The same claim without DEbateNet's marks: with a full stop, and half the time a new topic.

    Its polarity is towards a category, and not towards the measure, so it is left out.
    """
    generator, text = random.Random(passage.id), passage.text.rstrip()
    if generator.random() < 0.5:
        for pattern, topics in _OTHER_TOPICS.items():
            text = re.sub(pattern, generator.choice(topics.split()), text)
    if text[-1].isalnum():
        text += "."
    claims = [
        Claim(start=0, end=len(text), actor=each.actor, actor_kind=each.actor_kind)
        for each in passage.claims
    ]
    fields = {"id": passage.id, "group": passage.group, "source": "DEbateNet", "text": text}
    return Article.model_validate(fields | {"sentences": [(0, len(text))], "claims": claims})


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))
