"""Person taggers: each finds the spans of people's names in a batch of sentences."""

from collections.abc import Callable, Sequence
from functools import cache

from evenhand.claims.text.language import Language
from evenhand.claims.text.sentences import Span

Tagger = Callable[[Sequence[str]], list[list[Span]]]

_REMEMBERED = 30_000  # sentences
_INT8 = "int8:"

DEFAULT_TAGGERS: dict[Language, str] = {"de": "bundled", "en": "dslim/bert-base-NER"}


@cache
def load_tagger(name: str) -> Tagger:
    """`bundled`, `spacy`, `spacy:PIPELINE`, or a token classifier's hub name or folder."""
    return _remembering(_load(name))


def _remembering(tagger: Tagger) -> Tagger:
    """The classifier, the statement heads and the naming rules all ask about the same sentences."""
    known: dict[str, list[Span]] = {}

    def tag(texts: Sequence[str]) -> list[list[Span]]:
        if len(known) > _REMEMBERED:
            known.clear()
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, tagger(new), strict=True))
        return [known[text] for text in texts]

    return tag


def _load(name: str) -> Tagger:
    if name == "bundled":
        from evenhand.claims.text.taggers.bundled import BundledTagger

        return BundledTagger.load()
    if _is_spacy(name):
        from evenhand.claims.text.taggers.spacy_pipeline import SpacyTagger

        return SpacyTagger(name.partition(":")[2] or "de_core_news_sm")
    from evenhand.claims.text.taggers.token_classifier import TokenClassifierTagger

    return TokenClassifierTagger(name.removeprefix(_INT8), name.startswith(_INT8))


def in_int8(name: str) -> str:
    """What to call the tagger's fast form. Only a token classifier needs one."""
    return name if name == "bundled" or _is_spacy(name) else _INT8 + name


def _is_spacy(name: str) -> bool:
    return name == "spacy" or name.startswith("spacy:")


def is_person(label: str) -> bool:
    return label.upper().removeprefix("B-").removeprefix("I-") in ("PER", "PERSON")
