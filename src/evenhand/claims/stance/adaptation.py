"""Adapt a stance model to a user's coding, and keep the result only if it does better."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from evenhand.checkpoints import restore_checkpoint, save_checkpoint
from evenhand.claims.codebook import Codebook
from evenhand.claims.gold import CodedArticle, assign_folds, hold_out
from evenhand.claims.schema import Claim, text_digest
from evenhand.claims.sentences import Span
from evenhand.claims.stance.adapters import Adaptable, adapter_weights, add_adapter
from evenhand.claims.stance.judge import Judge, wording
from evenhand.claims.stance.model import CROSS_ENCODER, RETRIEVER, StanceModel
from evenhand.claims.stance.passages import Passage, passages_of
from evenhand.claims.stance.stance_coder import StanceCoder
from evenhand.device import claims_device, exclusive
from evenhand.progress import progress

Item = TypeVar("Item")

FEWEST_STATEMENTS, FEWEST_ARTICLES = 60, 8
LEARNING_RATE = 3e-4
_FOLDS = 4  # one is held out
_MOST_PASSAGES, _MOST_HELD_OUT = 800, 400  # so that a laptop takes minutes, not hours
_NEGATIVES = 3  # wrong concepts for each passage
_RETRIEVER_EPOCHS, _STEPS_BETWEEN_CHECKPOINTS = 3, 20


class Coded(NamedTuple):
    passage: Passage
    stances: dict[int, int]  # by the concept's place in the codebook


@dataclass(frozen=True)
class Adaptation:
    model: StanceModel  # the one to use from now on
    replaced: bool
    message: str


def adapt(
    coder: StanceCoder, articles: Sequence[CodedArticle], seed: int, work: Path
) -> Adaptation:
    """Train on three quarters of the articles, and compare both models on the rest."""
    old, codebook, generator = coder.model, coder.codebook, random.Random(seed)
    sizes = [sum(bool(_stances(claim, codebook)) for claim in each.claims) for each in articles]
    groups = {each.group for each, size in zip(articles, sizes, strict=True) if size}
    if sum(sizes) < FEWEST_STATEMENTS or len(groups) < FEWEST_ARTICLES:
        return Adaptation(
            old,
            False,
            f"The stance model stays as it is. It needs {FEWEST_STATEMENTS} claims with a concept "
            f"and a stance, in {FEWEST_ARTICLES} articles, and there are {sum(sizes):,} in "
            f"{len(groups):,}.",
        )
    learned, held_out = hold_out(articles, assign_folds(articles, _FOLDS, seed), 0)
    checked = _sample(list(_coded(coder, held_out)), _MOST_HELD_OUT, generator)
    before = _f1(coder.judge, checked, old.config.threshold)
    examples = _sample(list(_coded(coder, learned)), _MOST_PASSAGES, generator)
    digests = sorted(
        {text_digest(each.text) for each in articles}.union(old.config.training_articles)
    )
    new = _trained(coder, examples, generator, work, digests)
    after = _f1(Judge(new, codebook), checked, new.config.threshold)
    outcome = "The adapted one is used." if after > before else "So it stays as it was."
    message = (
        f"On {len(held_out):,} articles that it didn't learn from, the stance model's F1 for "
        f"concept and stance is {before:.2f} before adapting and {after:.2f} after. {outcome}"
    )
    return Adaptation(new if after > before else old, after > before, message)


def _stances(claim: Claim, codebook: Codebook) -> dict[int, int]:
    """Return a claim's stances. A major category counts only where none of its own is coded."""
    codes, own = list(codebook.concepts), claim.categories or []
    majors = {codebook.parents.get(code) for code in own}
    wanted = (code for code in own if code in codebook.concepts and code not in majors)
    return {codes.index(code): claim.polarity for code in wanted} if claim.polarity else {}


def _coded(coder: StanceCoder, articles: Sequence[CodedArticle]) -> Iterator[Coded]:
    """Yield each actor's passages, and the sentences of finished articles that hold no claim."""
    for article in articles:
        places: dict[tuple[Span, Span | None], dict[int, int]] = {}
        for claim in article.claims:
            if stances := _stances(claim, coder.codebook):
                places.setdefault(((claim.start, claim.end), claim.actor_span), {}).update(stances)
        if article.complete:
            others = zip(article.sentences, article.is_claim, strict=True)
            places |= {(span, None): {} for span, is_claim in others if not is_claim}
        masker = coder.masker(article.text)
        passages = passages_of(article.text, article.sentences, list(places), masker)
        yield from map(Coded, passages, places.values())


def _sample(coded: list[Coded], most: int, generator: random.Random) -> list[Coded]:
    """Return at most so many, of which at most half take no side."""
    generator.shuffle(coded)
    statements = [each for each in coded if each.stances]
    others = [each for each in coded if not each.stances][: min(len(statements), most // 2)]
    return statements[: most - len(others)] + others


def _f1(judge: Judge, coded: Sequence[Coded], threshold: float) -> float:
    passages, codes = [each.passage for each in coded], list(judge.codebook.concepts)
    true = {
        (n, codes[c], stance) for n, each in enumerate(coded) for c, stance in each.stances.items()
    }
    found = {
        (number, verdict.categories[-1], verdict.polarity)
        for number, own in enumerate(judge.verdicts(passages, judge.relevance(passages)))
        for verdict in own
        if (verdict.score or 0) >= threshold
    }
    return 2 * len(true & found) / max(len(true) + len(found), 1)


def _trained(
    coder: StanceCoder,
    coded: Sequence[Coded],
    generator: random.Random,
    work: Path,
    digests: list[str],
) -> StanceModel:
    from evenhand.claims.stance import trainer
    from evenhand.claims.stance.cross_encoder import CrossEncoder
    from evenhand.claims.stance.retriever import Retriever

    model, codebook = coder.model, coder.codebook
    wordings = list(map(wording, codebook.concepts.values()))
    described = [codebook.texts[code] for code in codebook.concepts]

    device = claims_device(model.device)

    def fitted(
        network: Adaptable, part: str, batches: list[Any], loss_of: Callable[[Any], Tensor]
    ) -> dict[str, Tensor]:
        fits = part == CROSS_ENCODER or network.fingerprint == model.config.embedder_fingerprint
        torch.manual_seed(generator.getrandbits(32))
        add_adapter(network.to(device), model.adapter(part) if fits else {})
        optimiser, checkpoint = (
            trainer.optimiser_for(network, LEARNING_RATE),
            work / f"{part}safetensors",
        )
        first = restore_checkpoint(checkpoint, optimiser)
        with progress("Adapting the stance model", len(batches), first) as advance:
            losses = trainer.fit(network, optimiser, batches, loss_of, first)
            for step, _ in enumerate(losses, first + 1):
                if step % _STEPS_BETWEEN_CHECKPOINTS == 0 or step == len(batches):
                    save_checkpoint(checkpoint, optimiser, step)
                advance(1)
        return adapter_weights(network)

    def batches(items: Sequence[Item], size: int) -> list[list[Item]]:
        shuffled = generator.sample(items, len(items))
        return [shuffled[start : start + size] for start in range(0, len(shuffled), size)]

    examples = []
    for each, row in zip(coded, coder.judge.relevance([c.passage for c in coded]), strict=True):
        wrong = [n for n in np.argsort(-row).tolist() if n not in each.stances][:_NEGATIVES]
        pairs = each.stances | dict.fromkeys(wrong, 0)
        examples.append(
            trainer.Example(each.passage, [wordings[n] for n in pairs], [*pairs.values()])
        )
    retrievals = [
        trainer.Retrieval([each.passage for each in own], described, [each.stances for each in own])
        for _ in range(_RETRIEVER_EPOCHS)
        for own in batches(coded, 32)
    ]
    retriever = Retriever(model.embedder or model.config.embedder, model.device)
    cross_encoder = CrossEncoder(model.encoder or model.config.encoder)
    tokenizer = cross_encoder.vocabulary.tokenizer
    with exclusive(device):
        adapters = {
            RETRIEVER: fitted(
                retriever,
                RETRIEVER,
                retrievals,
                lambda batch: trainer.retrieval_loss(
                    trainer.retrieval_logits(retriever, batch), batch
                ),
            ),
            CROSS_ENCODER: fitted(
                cross_encoder,
                CROSS_ENCODER,
                batches(examples, 8),
                lambda batch: trainer.stance_loss(cross_encoder, tokenizer, batch),
            ),
        }
    embedder = {"embedder": retriever.name, "embedder_fingerprint": retriever.fingerprint}
    return model.with_adapters(adapters, **embedder, adapted=True, training_articles=digests)
