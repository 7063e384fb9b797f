"""Every choice that a training run depends on."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evenhand.claims.languages import RULES, Language, listed
from evenhand.claims.masking.masker import Masker
from evenhand.claims.methods import Method
from evenhand.errors import EvenhandError, describe_invalid
from evenhand.runs import absolute_if_folder


class TrainingConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    method: Method
    language: Language
    encoder: str
    tagger: str
    full: bool = False  # every weight on every sentence, as in the paper; else LoRA
    layers: int = Field(2, ge=1)  # how many of the top layers get LoRA
    rank: int = Field(8, ge=1)
    negatives: float = Field(2.0, gt=0)  # non-claims for each claim in an epoch with LoRA
    epochs: int = Field(2, ge=1)
    learning_rate: float = Field(gt=0)
    batch_size: int = Field(16, ge=1)
    seed: int = Field(0, ge=0)

    @classmethod
    def with_defaults(cls, language: Language, **choices: Any) -> Self:
        """Return a config in which each None has its default, which may depend on the others."""
        if language not in RULES:
            known = listed(map(repr, RULES))
            raise EvenhandError(f"The language must be {known}, not {language!r}.")
        defaults = {
            "encoder": RULES[language].encoder,
            "tagger": RULES[language].tagger,
            "learning_rate": 3e-5 if choices.get("full") else 1e-3,
        }
        chosen = defaults | {key: value for key, value in choices.items() if value is not None}
        for key in ("encoder", "tagger"):
            chosen[key] = absolute_if_folder(str(chosen[key]))
        try:
            return cls.model_validate({"language": language, **chosen})
        except ValidationError as error:
            raise EvenhandError(f"{describe_invalid(error)}.") from None

    def masker(self) -> Masker:
        return Masker(self.method, self.language, self.tagger)
