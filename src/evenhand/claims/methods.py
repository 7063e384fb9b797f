"""The paper's five methods."""

from enum import StrEnum

from evenhand.errors import EvenhandError


class Method(StrEnum):
    STANDARD = "standard"
    MASK_NAME = "mask-name"
    MASK_NAME_PRON = "mask-name-pron"
    ADVERSARIAL = "adversarial"
    SAMPLE_WEIGHTING = "sample-weighting"

    @classmethod
    def _missing_(cls, value: object) -> None:
        raise EvenhandError(f"There is no method {value!r}. Choose from: {', '.join(cls)}.")

    @property
    def masks_names(self) -> bool:
        return self in (Method.MASK_NAME, Method.MASK_NAME_PRON)

    @property
    def masks_pronouns(self) -> bool:
        return self is Method.MASK_NAME_PRON


PLACEHOLDER = "[MASK]"
