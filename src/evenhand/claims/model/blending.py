"""What the bundled detector adds to the paper's score: its last exit's opinion, and context."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

_USUAL_SENTENCES = 2  # imagined beside every article's own, so that a short one counts as usual


class Blend(BaseModel):
    """The defaults add nothing."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    exit_share: float = Field(default=0.0, ge=0, lt=1)  # of the log odds
    exit_offset: float = Field(default=0.0, le=0)  # what the skipped layers usually add
    context_weight: float = Field(default=0.0, ge=0)
    usual_score: float = Field(default=0.3, gt=0, lt=1)

    def in_context(self, scores: Sequence[float] | NDArray[np.float64]) -> NDArray[np.float64]:
        """An article's scores: claims come in company, so each one's odds follow the others' mean.

        A sentence that stands alone keeps its score.
        """
        alone = np.asarray(scores, dtype=float)
        if not self.context_weight:
            return alone
        total = alone.sum() - alone + _USUAL_SENTENCES * self.usual_score
        others = total / (len(alone) - 1 + _USUAL_SENTENCES)
        odds = alone * (others / self.usual_score) ** self.context_weight
        together: NDArray[np.float64] = odds / (odds + 1 - alone)
        return together
