"""The paper's tagger, or any other spaCy pipeline."""

from collections.abc import Sequence

from evenhand.claims.text.sentences import Span
from evenhand.claims.text.taggers import is_person
from evenhand.errors import EvenhandError, needs_extra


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
