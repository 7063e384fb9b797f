"""The paper's bands of actor frequency (its Table 1)."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum

from evenhand.claims.corpora.articles import Claim


class Band(StrEnum):
    UNSEEN = "unseen"
    LOW = "low"
    MID = "mid"
    HIGH = "high"

    @classmethod
    def of(cls, claims: int) -> "Band":
        if claims > 3:
            return cls.HIGH
        return (cls.UNSEEN, cls.LOW, cls.MID, cls.MID)[claims]

    @property
    def label(self) -> str:
        ranges = {"unseen": "0", "low": "1", "mid": "2–3", "high": "over 3"}
        return f"{self.title()} ({ranges[self]})"


SEEN_BANDS = (Band.LOW, Band.MID, Band.HIGH)


def count_actors(claims: Iterable[Claim]) -> Counter[str]:
    return Counter(claim.actor for claim in claims if claim.actor)
