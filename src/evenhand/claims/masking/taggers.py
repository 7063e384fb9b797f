"""Person taggers: each finds the spans of people's names in a batch of sentences."""

from collections.abc import Callable, Sequence
from functools import cache

from evenhand import bundled
from evenhand.claims.sentences import Span
from evenhand.errors import EvenhandError, needs_extra

Tagger = Callable[[Sequence[str]], list[list[Span]]]

_REMEMBERED = 30_000  # sentences
_INT8 = "int8:"
# Each one's folder, and what begins no name: Wikipedia has more of "Charles I" than of the pronoun.
_BUNDLED = {"bundled": ("tagger-de", ()), "bundled:en-fr": ("tagger-en-fr", ("I",))}


@cache
def load_tagger(name: str) -> Tagger:
    """Load `bundled`, `bundled:en-fr`, `spacy[:PIPELINE]`, or a token classifier."""
    return _remembering(_load(name))


def _remembering(tagger: Tagger) -> Tagger:
    """Cache a tagger's answers, since several steps ask about the same sentences."""
    known: dict[str, list[Span]] = {}

    def tag(texts: Sequence[str]) -> list[list[Span]]:
        if len(known) > _REMEMBERED:
            known.clear()
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, tagger(new), strict=True))
        return [known[text] for text in texts]

    return tag


def _load(name: str) -> Tagger:
    if name in _BUNDLED:
        from evenhand.claims.masking.bilstm_tagger import BundledTagger

        folder, never_first = _BUNDLED[name]
        return BundledTagger(bundled.FOLDER / folder, never_first)
    if _is_spacy(name):
        return SpacyTagger(name.partition(":")[2] or "de_core_news_sm")
    from evenhand.claims.masking.hub_tagger import TokenClassifierTagger

    return TokenClassifierTagger(name.removeprefix(_INT8), name.startswith(_INT8))


def in_int8(name: str) -> str:
    """Return what to call the tagger's fast form. Only a token classifier needs one."""
    return name if name in _BUNDLED or _is_spacy(name) else _INT8 + name


def _is_spacy(name: str) -> bool:
    return name == "spacy" or name.startswith("spacy:")


def is_person(label: str) -> bool:
    return label.upper().removeprefix("B-").removeprefix("I-") in ("PER", "PERSON")


class SpacyTagger:
    def __init__(self, pipeline: str) -> None:
        try:
            import spacy
        except ImportError as error:
            raise EvenhandError(
                f"This tagger {needs_extra('spacy')}, then `python -m spacy download {pipeline}`."
            ) from error
        try:
            self._nlp = spacy.load(
                pipeline, exclude=["tagger", "morphologizer", "parser", "lemmatizer"]
            )
        except OSError as error:
            raise EvenhandError(
                f"spaCy has no pipeline '{pipeline}'. Run: python -m spacy download {pipeline}"
            ) from error

    def __call__(self, texts: Sequence[str]) -> list[list[Span]]:
        self._nlp.max_length = max([self._nlp.max_length, *map(len, texts)])
        return [
            [(name.start_char, name.end_char) for name in document.ents if is_person(name.label_)]
            for document in self._nlp.pipe(texts)
        ]
