"""An encoder's word pieces. Once they are saved, using them doesn't need transformers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from tokenizers import Encoding, Tokenizer

from evenhand.errors import EvenhandError

# Longer sentences are read in windows. Using all 512 positions would drown a claim in far more text
# than any training sentence had.
_WINDOW = 128


@dataclass(frozen=True)
class Vocabulary:
    definition: str  # as in a tokenizer.json
    placeholder: str
    window: int  # in tokens, with [CLS] and [SEP]

    @classmethod
    def of(cls, encoder: str) -> Self:
        from transformers import AutoConfig, AutoTokenizer

        from evenhand.hub import load_pretrained

        tokenizer = load_pretrained(AutoTokenizer, encoder)
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise EvenhandError(f"'{encoder}' has no vocabulary. Save its tokenizer beside it.")
        positions = getattr(load_pretrained(AutoConfig, encoder), "max_position_embeddings", 512)
        return cls(
            tokenizer.backend_tokenizer.to_str(),
            tokenizer.mask_token or tokenizer.unk_token,  # a special token is never split
            min(_WINDOW, tokenizer.model_max_length, positions - 2),  # RoBERTa counts two more
        )

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.definition)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    def encode(self, text: str, overlap: int = 0) -> list[Encoding]:
        """One window, or as many as it takes."""
        whole = self._tokenizer.encode(text, add_special_tokens=False)
        whole.truncate(self.window - self._tokenizer.num_special_tokens_to_add(False), overlap)
        first = self._tokenizer.post_process(whole)
        return [first, *first.overflowing]
