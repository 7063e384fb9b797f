"""A fast path is used only if it agrees with float32, for this model on this processor."""

from pathlib import Path

import numpy as np

from evenhand.claims.blending import Blend
from evenhand.claims.inference.cascade import Cascade
from evenhand.claims.inference.stages import Array, Stages
from evenhand.claims.language import Language
from evenhand.claims.masking import PLACEHOLDER
from evenhand.claims.tokens import Window
from evenhand.claims.vocabulary import Vocabulary

_PROBES = Path(__file__).parents[2] / "bundled"
# Root mean squares, at about four times what int8 does to German BERT.
MOST_IN_LOG_ODDS = 0.2
_MOST_IN_STATES = 0.08  # as a share of their size


def probes(
    vocabulary: Vocabulary, language: Language, name: str | None = None
) -> tuple[list[Window], list[Window]]:
    """Fictional sentences: some to fit the conversion to, and others to check it on."""
    text = (_PROBES / f"probes-{language}.txt").read_text(encoding="utf-8")
    lines = text.replace(PLACEHOLDER, name or vocabulary.placeholder).splitlines()
    windows = [tuple(vocabulary.encode(line)[0].ids) for line in lines]
    return windows[::2], windows[1::2]


def disagreement(fast: Stages, exact: Stages, language: Language) -> str | None:
    """What is wrong with `fast`, if anything."""
    _, windows = probes(exact.vocabulary, language)
    (log_odds, states), (true_log_odds, true_states) = (_outputs(s, windows) for s in (fast, exact))
    in_log_odds = np.sqrt(np.mean((log_odds - true_log_odds) ** 2))
    in_states = np.linalg.norm(states - true_states) / np.linalg.norm(true_states)
    if in_log_odds <= MOST_IN_LOG_ODDS and in_states <= _MOST_IN_STATES:  # not so for a NaN
        return None
    return (
        f"in {fast.arithmetic}, its log odds are off by {in_log_odds:.2f} and its states by "
        f"{in_states:.0%}"
    )


def _outputs(stages: Stages, windows: list[Window]) -> tuple[Array, Array]:
    cascade = Cascade(stages, dict.fromkeys(stages.pauses, 0.0), Blend())
    log_odds: dict[Window, float] = {}
    for batch in stages.batches(windows):
        log_odds.update(zip(batch, cascade.log_odds(batch, keep=True), strict=True))
    states = dict(cascade.token_states(windows))
    in_order = np.concatenate([states[each].numpy() for each in windows])
    return np.array([log_odds[each] for each in windows]), in_order
