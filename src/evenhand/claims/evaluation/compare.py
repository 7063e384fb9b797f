"""The paper's two experiments: cross-validation in the corpus, then a test in another domain."""

import json
import logging
from collections.abc import Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path

import numpy as np
import torch

from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.classifier.trainer import Trainer
from evenhand.claims.corpus import Corpus, describe, for_training
from evenhand.claims.evaluation.compare_report import Experiment, HeldOutScores, comparison_report
from evenhand.claims.gold import (
    CodedArticle,
    articles_to_audit,
    assign_folds,
    coded_articles,
    fingerprint,
    hold_out,
    require_both_classes,
    some,
)
from evenhand.claims.languages import Language, main_language, warn_of_other_languages
from evenhand.claims.masking.taggers import load_tagger
from evenhand.claims.methods import Method
from evenhand.device import claims_device
from evenhand.errors import EvenhandError
from evenhand.report import Report
from evenhand.runs import replacing_file, resumable

log = logging.getLogger(__name__)


def compare(
    corpus: Corpus,
    *,
    methods: Sequence[str] | None = None,
    folds: int = 10,
    test: Corpus | None = None,
    encoder: str | PathLike[str] | None = None,
    tagger: str | PathLike[str] | None = None,
    language: Language | None = None,
    full: bool = False,
    layers: int | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    coder: str | None = None,
    seed: int = 0,
    device: str | None = None,
    out: str | PathLike[str] | None = None,
    force: bool = False,
) -> Report:
    """Compare the paper's methods by cross-validation, and return its Tables 1 to 5.

    Args:
        corpus: The coded articles for Tables 1 to 3. A review project's random sample is left out.
        methods: Those to set against `standard`. By default, all four.
        folds: Into how many folds the articles are dealt.
        test: Coded articles of another domain, for Tables 4 and 5.
        encoder: The pretrained encoder's hub name or folder. By default, the language's BERT.
        tagger: The person tagger, as for `train`.
        language: `de`, `en` or `fr`. By default, that of most articles.
        full: Whether to fine-tune every weight on every sentence, as the paper does, and not LoRA.
        layers: How many of the top layers get LoRA. The default is 2.
        epochs: How often to pass over the claims. The default is 2.
        learning_rate: The peak learning rate. The default is 1e-3, or 3e-5 with `full`.
        coder: Whose coding is the truth. By default, each article's first complete reference one.
        seed: The seed of the folds, the training and the resamples.
        device: `cpu`, `cuda`, `cuda:N` or `mps`. By default, CUDA if it works, or else the CPU.
        out: A folder to save the report to. With one, a run that was interrupted resumes.
        force: Whether to replace what is in `out`, and to discard another run's unfinished work.
    """
    chosen = list(
        dict.fromkeys([Method.STANDARD, *map(Method, Method if methods is None else methods)])
    )
    articles = coded_articles(for_training(corpus), coder)
    splits = _splits(articles, folds, seed, describe(corpus))
    other_domain = [] if test is None else articles_to_audit(test, coder)
    if other_domain:
        _warn_of_shared_articles(other_domain, articles)
        splits["other-domain"] = (articles, other_domain)
    recipe = TrainingConfig.with_defaults(
        language or main_language(articles),
        method=Method.STANDARD,
        encoder=encoder,
        tagger=tagger,
        full=full,
        layers=layers,
        epochs=epochs,
        learning_rate=learning_rate,
        seed=seed,
    )
    warn_of_other_languages([*articles, *other_domain], [recipe.language])
    target, folder = claims_device(device), None if out is None else Path(out)
    # The methods are left out: finished jobs serve whichever of them a later command asks for.
    manifest = recipe.model_dump(exclude={"method"}) | {
        "job": "claims compare",
        "corpus": fingerprint(articles),
        "test": fingerprint(other_domain),
        "folds": folds,
    }
    inside = Experiment(articles, {method: {} for method in chosen})
    outside = Experiment(other_domain, {method: {} for method in chosen})
    jobs = [(method, name) for method in chosen for name in splits]
    with resumable(folder, manifest, force) as work:
        if any(method.masks_names for method in chosen):
            load_tagger(recipe.tagger)  # fail now, not after the first method's folds
        for number, (method, name) in enumerate(jobs, 1):
            log.info("Model %d of %d: %s, %s", number, len(jobs), method, name)
            own_recipe = recipe.model_copy(update={"method": method})
            predictions = _run(own_recipe, *splits[name], work / f"{method}-{name}.json", target)
            (outside if name == "other-domain" else inside).predictions[method].update(predictions)
        report = comparison_report(recipe, folds, inside, outside if other_domain else None)
        if folder:
            report.save(folder, force=True)
    return report


def _splits(
    articles: list[CodedArticle], folds: int, seed: int, place: str
) -> dict[str, tuple[list[CodedArticle], list[CodedArticle]]]:
    if folds < 2:
        raise EvenhandError(f"--folds is {folds}, but cross-validation takes at least 2.")
    groups = len({article.group for article in articles})
    if groups < folds:
        unit = "coded articles" if groups == len(articles) else "groups of coded articles"
        raise EvenhandError(
            f"{place} has {groups} {unit}, fewer than the {folds} folds. "
            "Lower --folds, or add articles."
        )
    require_both_classes(articles, place)
    assigned = assign_folds(articles, folds, seed)
    splits = {f"fold-{fold + 1}": hold_out(articles, assigned, fold) for fold in range(folds)}
    for name, (training, _) in splits.items():
        require_both_classes(training, f"{place} without its {name}")
    return splits


def _warn_of_shared_articles(
    test: Sequence[CodedArticle], training: Sequence[CodedArticle]
) -> None:
    texts = {article.text for article in training}
    if shared := [article.id for article in test if article.text in texts]:
        log.warning("--test repeats training articles, which flatters it: %s", some(shared))


def _run(
    recipe: TrainingConfig,
    training: Sequence[CodedArticle],
    test: Sequence[CodedArticle],
    result: Path,
    device: torch.device,
) -> dict[str, HeldOutScores]:
    """Train one model and score its test articles, unless an earlier run has."""
    if not result.exists():
        checkpoint = result.with_suffix(".safetensors")
        with closing(Trainer(recipe, result.parent, device)) as trainer:
            threshold = trainer.train(training, checkpoint, "Training steps")
            scores = [each.tolist() for each in trainer.score(test)]
        with replacing_file(result) as staged:
            staged.write_text(json.dumps({"threshold": threshold, "scores": scores}), "utf-8")
        checkpoint.unlink()
    stored = json.loads(result.read_text("utf-8"))
    return {
        article.id: HeldOutScores(np.array(scores), stored["threshold"])
        for article, scores in zip(test, stored["scores"], strict=True)
    }
