"""A claim's categories as concepts, at one level of the codebook."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from evenhand.claims.codebooks import Codebook
from evenhand.claims.corpora.articles import Claim
from evenhand.claims.corpora.reference import some
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Concepts:
    codebook: Codebook  # empty if the user has named none
    major: bool

    def __post_init__(self) -> None:
        if self.major and not self.codebook.parents:
            raise EvenhandError(
                "--major needs a --codebook with a column 'parent', which gives each "
                "subcategory's major category."
            )

    def of(self, claim: Claim) -> Sequence[str | None]:
        """A major category beside its subcategory only says the same again."""
        codes, parents = claim.categories or [], self.codebook.parents
        if self.major:
            codes = [parents.get(code, code) for code in codes]
        elif parents:
            implied = {parents.get(code) for code in codes}
            codes = [code for code in codes if code not in implied]
        return list(dict.fromkeys(codes)) if codes else [None]

    def label(self, code: str) -> str:
        return self.codebook.labels.get(code, code)

    def names(self, code: str) -> set[str]:
        """What a filter may call it: its code or label, or those of its major category."""
        parent = self.codebook.parents.get(code, code)
        return {code, self.label(code), parent, self.label(parent)}

    def warn(self, place: str, codes: Sequence[str], share_with_several: float) -> None:
        labels = self.codebook.labels
        if labels and (unknown := [code for code in codes if code not in labels]):
            log.warning("%s: not in the codebook, and shown as coded: %s.", place, some(unknown))
        if not labels and share_with_several > 0.5:
            log.warning(
                "%s: most claims have several categories, and each counts as a statement. If "
                "some are major categories, add --codebook FILE to count just one level.",
                place,
            )
