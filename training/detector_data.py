"""The bundled detector's data, by split."""

import json
import random
import re
from dataclasses import replace
from pathlib import Path

from evenhand.claims.gold import CodedArticle, coded_articles
from evenhand.claims.importing.read import read
from evenhand.claims.schema import Claim
from training.splits import Split, split_of

# The claims in 560 articles of unlabelled.jsonl, model-labelled by news.jsonl's guide.
EXTRA_LABELS = Path(__file__).with_name("model-labelled-claims.json")
# The same for its other 968 articles, but without actors and polarity. All are trained on.
EXTRA_SENTENCES = Path(__file__).with_name("model-labelled-sentences.json")
_LABEL_FIELDS = ("start", "end", "polarity", "actor_kind", "actor_span")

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


def extra_articles(data: Path, split: Split) -> list[CodedArticle]:
    """No test is run on these, so their test share is trained on as well."""
    wanted = {"train": ("train", "test"), "validation": ("validation",), "test": ()}[split]
    return [each for each in _labelled(data, EXTRA_LABELS) if split_of(each.group) in wanted]


def articles_without_actors(data: Path) -> list[CodedArticle]:
    return _labelled(data, EXTRA_SENTENCES)


def _labelled(data: Path, path: Path) -> list[CodedArticle]:
    labels = json.loads(path.read_text(encoding="utf-8"))
    return coded_articles(
        article.model_copy(update={"claims": list(map(_claim, labels[article.id]))})
        for article in read(data / "unlabelled.jsonl")
        if article.id in labels
    )


def _claim(label: list[object]) -> Claim:
    return Claim.model_validate(dict(zip(_LABEL_FIELDS, label, strict=False)))


def debatenet_for_training(data: Path) -> list[CodedArticle]:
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


def disguise(passage: CodedArticle) -> CodedArticle:
    """The same claim without DEbateNet's marks: with a full stop, and half the time a new topic."""
    generator, text = random.Random(passage.id), passage.text.rstrip()
    if generator.random() < 0.5:
        for pattern, topics in _OTHER_TOPICS.items():
            text = re.sub(pattern, generator.choice(topics.split()), text)
    if text[-1].isalnum():
        text += "."
    claims = [Claim(start=0, end=len(text), actor=claim.actor) for claim in passage.claims]
    return replace(passage, text=text, sentences=[(0, len(text))], claims=claims)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))
