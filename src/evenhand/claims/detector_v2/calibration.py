"""Make a detector's scores add up to the number of claims, and choose its threshold."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from evenhand.claims.coder import SplitArticle
from evenhand.claims.detector_v2.predict import CoderV2
from evenhand.claims.gold import CodedArticle
from evenhand.claims.metrics import Scores, best_threshold
from evenhand.progress import progress

_WANTED_PRECISION = 0.6


def scores_of(coder: CoderV2, articles: Sequence[CodedArticle], task: str) -> Scores:
    given, scores = (SplitArticle(a.id, a.text, a.sentences) for a in articles), []
    with progress(task, len(articles)) as advance:
        for each in coder.predict(given, lambda *_: ()):
            scores.append(np.clip(each.scores or [], 1e-7, 1 - 1e-7))
            advance(1)
    return scores


def calibrated(coder: CoderV2, held_out: Sequence[CodedArticle]) -> CoderV2:
    """Return a detector without a second stage, with its offset and threshold."""
    if not held_out:
        return coder
    scores = scores_of(coder, held_out, "Choosing the threshold")
    shift, threshold = _settings(held_out, scores, [np.ones_like(each) for each in scores])
    return coder.changed(offset=coder.config.offset + shift, threshold=threshold)


def second_calibrated(coder: CoderV2, held_out: Sequence[CodedArticle]) -> CoderV2:
    """Return it with the offset of its second stage, and the threshold for both together."""
    if not (held_out and (stage := coder.config.second_stage)):
        return coder
    first = scores_of(coder.first_stage(), held_out, "Finding the doubtful sentences")
    both = scores_of(coder, held_out, "Choosing the threshold")
    shares = [stage.share * (one != other) for one, other in zip(first, both, strict=True)]
    shift, threshold = _settings(held_out, both, shares)
    changes = {"offset": stage.offset + shift, "threshold_without": coder.config.threshold}
    return coder.changed(second_stage=stage.model_copy(update=changes), threshold=threshold)


def _settings(
    articles: Sequence[CodedArticle], scores: Scores, shares: Scores
) -> tuple[float, float]:
    """Return a shift, of which each sentence's log odds get its share, and the threshold then."""
    claims = np.concatenate([each.is_claim for each in articles])
    log_odds, share = logit(np.concatenate(scores)), np.concatenate(shares)
    log_odds, moved, wanted = log_odds[share > 0], share[share > 0], claims[share > 0].sum()
    shift = 0.0
    if 0 < wanted < len(moved):
        shift = brentq(lambda by: expit(log_odds + moved * by).sum() - wanted, -100, 100)
    # Articles without any claim are left out, or their share in the corpus would set the threshold.
    kept = [n for n, each in enumerate(articles) if each.claims]
    shifted = [expit(logit(scores[n]) + shares[n] * shift) for n in kept]
    return float(shift), best_threshold([articles[n] for n in kept], shifted, _WANTED_PRECISION)
