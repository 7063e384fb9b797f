"""A fast path is used only if it agrees with float32, for this model on this processor."""

import numpy as np

from evenhand import bundled
from evenhand.claims.inference.ascent import Ascent
from evenhand.claims.inference.stages import TOP, Array, Stages
from evenhand.claims.text.language import Language
from evenhand.claims.text.masker import PLACEHOLDER
from evenhand.claims.text.tokens import Window
from evenhand.claims.text.vocabulary import Vocabulary
from evenhand.threads import thread_pool

# Root mean squares, well above what int8 does to the bundled detector: 0.03 and 2%.
MOST_IN_LOG_ODDS = 0.2
_MOST_IN_STATES = 0.08  # as a share of their size


def probes(
    vocabulary: Vocabulary, language: Language, name: str | None = None
) -> tuple[list[Window], list[Window]]:
    """Fictional sentences: some to fit the conversion to, and others to check it on."""
    text = (bundled.FOLDER / f"probes-{language}.txt").read_text(encoding="utf-8")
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
    ascent = Ascent(stages)
    with thread_pool(1) as pool:
        log_odds = ascent.log_odds(windows, TOP, pool)
    states = dict(ascent.token_states(windows))
    return log_odds, np.concatenate([states[each].numpy() for each in windows])
