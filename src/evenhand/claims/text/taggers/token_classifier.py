"""Any named-entity model of the Hugging Face hub as a person tagger."""

from collections.abc import Sequence

from transformers import AutoModelForTokenClassification, AutoTokenizer, TokenClassificationPipeline

from evenhand.claims.text.sentences import Span
from evenhand.claims.text.taggers import is_person
from evenhand.errors import EvenhandError
from evenhand.hub import load_pretrained


class TokenClassifierTagger:
    def __init__(self, name: str, in_int8: bool = False) -> None:
        model = load_pretrained(AutoModelForTokenClassification, name, dtype="float32")
        if not any(map(is_person, model.config.id2label.values())):
            raise EvenhandError(
                f"'{name}' has no label PER or PERSON, so it can't find names. "
                "Choose a named-entity model, 'bundled' or 'spacy'."
            )
        if in_int8:
            from evenhand.claims.inference.tagging import integer_forward

            model.forward = integer_forward(model, name)
        tokenizer = load_pretrained(AutoTokenizer, name)
        window = min(tokenizer.model_max_length, model.config.max_position_embeddings)
        tokenizer.model_max_length = window
        # With a stride, a long sentence is tagged in overlapping windows rather than cut off.
        self._pipeline = TokenClassificationPipeline(
            model=model, tokenizer=tokenizer, aggregation_strategy="first", stride=window // 8
        )

    def __call__(self, texts: Sequence[str]) -> list[list[Span]]:
        by_length = sorted(filter(str.strip, texts), key=len)
        entities = self._pipeline(by_length, batch_size=16) if by_length else []
        names = {
            text: [(int(e["start"]), int(e["end"])) for e in own if is_person(e["entity_group"])]
            for text, own in zip(by_length, entities, strict=True)
        }
        return [names.get(text, []) for text in texts]
