"""Put the trained adapters together, and choose their settings on the debates left out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors.torch import load_file
from sklearn.linear_model import LogisticRegression

from evenhand.claims.categories.embeddings import DEFAULT_EMBEDDER
from evenhand.claims.schema import text_digest
from evenhand.claims.stance.cross_encoder import CrossEncoder
from evenhand.claims.stance.judge import Judge, evidence, shortlist
from evenhand.claims.stance.memo import Memo
from evenhand.claims.stance.model import CROSS_ENCODER, RETRIEVER, StanceConfig, StanceModel
from evenhand.claims.stance.retriever import Retriever
from training.stance.debates import Debate, articles_of, is_left_out, records

ENCODER = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
_LEAST_RELEVANCE = 0.1  # half of it gains 0.02 of F1, for two thirds more pairs


def assembled(work: Path, data: Path) -> StanceModel:
    """The model before its calibration: its score is the cross-encoder's own."""
    digests = {
        text_digest(articles_of(data / f"{each['corpus']}.jsonl")[each["id"]].text)
        for debate in records("model-labelled.jsonl")
        if not is_left_out(debate["name"])
        for each in debate["articles"]
    }
    config = StanceConfig(
        encoder=ENCODER,
        encoder_fingerprint=CrossEncoder(ENCODER).fingerprint,
        embedder=DEFAULT_EMBEDDER,
        embedder_fingerprint=Retriever(None, "cpu").fingerprint,
        least_relevance=_LEAST_RELEVANCE,
        calibration=(1, 0, 0),
        threshold=0.5,
        training_articles=sorted(digests),
    )
    adapters = {part: load_file(work / f"{part}safetensors") for part in (RETRIEVER, CROSS_ENCODER)}
    return StanceModel(config, b"").with_adapters(adapters)


def judged_pairs(judge: Judge, debate: Debate) -> Iterator[tuple[float, float, bool]]:
    """The evidence for each shortlisted pair, and whether its stance is the coded one."""
    judge.use(debate.codebook())
    passages = [each.passage for each in debate.passages]
    relevance = judge.relevance(passages)
    pairs = [(n, c) for n, c in shortlist(relevance, _LEAST_RELEVANCE) if debate.is_clear(n, c)]
    logits = judge.logits([(passages[n], debate.concepts[c].wording) for n, c in pairs])
    for (number, concept), own in zip(pairs, logits, strict=True):
        stance, *features = evidence(own, relevance[number, concept])
        yield *features, stance == debate.passages[number].stances.get(concept)


def calibrated(model: StanceModel, left_out: Sequence[Debate]) -> StanceModel:
    """Only whole real articles are used, since only they hold as many non-statements as users'."""
    real = [each for each in left_out if each.source == "labelled"]
    judge = Judge(model, real[0].codebook(), Memo())
    rows = np.array([row for each in real for row in judged_pairs(judge, each)])
    fitted = LogisticRegression().fit(rows[:, :2], rows[:, 2])
    scores = fitted.predict_proba(rows[:, :2])[:, 1]
    true = sum(map(bool, (s for d in real for p in d.passages for s in p.stances.values())))
    f1 = {
        threshold: 2 * rows[scores >= threshold, 2].sum() / (true + (scores >= threshold).sum())
        for threshold in np.arange(0.2, 0.75, 0.05).round(2).tolist()
    }
    print("F1 by threshold:", {key: round(float(value), 3) for key, value in f1.items()})
    settings = {
        "calibration": tuple(np.r_[fitted.coef_[0], fitted.intercept_].round(3).tolist()),
        # People mark fewer statements than the labelling model, so the highest good one is taken.
        "threshold": max(key for key, value in f1.items() if value > max(f1.values()) - 0.01),
    }
    return replace(model, config=model.config.model_copy(update=settings))
