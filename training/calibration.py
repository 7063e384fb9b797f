"""Set the bundled detector's exits, blend and threshold. Run it after `training.detector`.

    python -m training.calibration DATA --work runs/detector --out src/evenhand/bundled/detector-de

It reads the detector in OUT, and scores only the validation split.
"""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import expit, logit

from evenhand import claims
from evenhand.claims.detector_v1.config import Blend
from evenhand.claims.gold import CodedArticle
from evenhand.claims.metrics import best_threshold, by_article
from evenhand.claims.tokenizer import batches_by_length
from training.bundling import parse_arguments, save_without_card
from training.detector_data import coded, extra_articles

EXIT_SHARE, CONTEXT_WEIGHT = 0.2, 1.1  # F2 on the validation split is flat around these
LOST_AT_AN_EXIT = 0.004  # of the validation claims that the whole model finds
MIN_PRECISION = 0.60  # over both kinds of validation article


@torch.inference_mode()
def log_odds(detector: claims.Detector, articles: Sequence[CodedArticle]) -> np.ndarray:
    """For each sentence, from each exit and from the top."""
    classifier = detector.coder.backend.classifier
    sentences = detector.coder.tokenizer.windows(
        [text for each in articles for text in each.texts()]
    )
    found = {}
    for batch in batches_by_length([window for each in sentences for window in each]):
        (states, mask), reached, columns = classifier.encoder.begin(batch), 0, []
        for layer in sorted(detector.coder.config.exits):
            states, reached = classifier.encoder.advance(states, mask, reached, layer), layer
            columns.append(classifier.exits[str(layer)](states, mask))
        columns.append(classifier.finish(states, mask, reached).logit(eps=1e-6))
        found.update(zip(batch, torch.stack(columns, 1).tolist(), strict=True))
    return np.array([np.max([found[window] for window in each], axis=0) for each in sentences])


def main() -> None:
    data, work, out = parse_arguments(__doc__)
    articles = coded(data / "news.jsonl", "validation") + extra_articles(data, "validation")
    detector = claims.load(out, device="cpu", exact=True)
    *exits, top = log_odds(detector, articles).T
    whole = EXIT_SHARE * exits[-1] + (1 - EXIT_SHARE) * top
    blend = Blend(exit_share=EXIT_SHARE, context_weight=CONTEXT_WEIGHT)

    def in_context(log_odds: np.ndarray) -> list[np.ndarray]:
        return [blend.in_context(each) for each in by_article(articles, expit(log_odds))]

    scores = in_context(whole)
    found = np.concatenate(scores) >= best_threshold(articles, scores, MIN_PRECISION)
    found &= np.concatenate([article.is_claim for article in articles])
    cutoffs = [float(np.quantile(expit(each[found]), LOST_AT_AN_EXIT)) for each in exits]
    offset = float(np.median((whole - exits[-1])[exits[-1] < logit(cutoffs[-1])]))
    for each, cutoff in reversed(list(zip(exits, cutoffs, strict=True))):
        whole = np.where(each < logit(cutoff), each + offset, whole)
    changes = {
        "exits": dict(zip(sorted(detector.coder.config.exits), cutoffs, strict=True)),
        "blend": blend.model_copy(update={"exit_offset": offset}),
        "threshold": best_threshold(articles, in_context(whole), MIN_PRECISION),
    }
    print(changes)
    save_without_card(
        out, work, detector.coder.config.model_copy(update=changes), detector.coder.weights
    )


if __name__ == "__main__":
    main()
