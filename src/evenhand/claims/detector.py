"""The public `Detector`, and the one place that picks a coder for a model's folder.

Importing this module doesn't load torch.
"""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.codebook import read_codebook
from evenhand.claims.coder import Coder, CoderInfo, SplitArticle, code_corpus
from evenhand.claims.corpus import Corpus, describe, for_training, spool
from evenhand.claims.detector_v1 import config as v1
from evenhand.claims.gold import coded_articles
from evenhand.claims.languages import Language, main_language
from evenhand.claims.methods import Method
from evenhand.errors import EvenhandError
from evenhand.runs import absolute_if_folder, check_output_folder

BUNDLED = v1.BUNDLED

Location = str | PathLike[str]


@runtime_checkable
class Storable(Protocol):
    def save(self, folder: Path) -> None: ...


class Detector:
    """A model that finds the claims in articles. `load` and `train` return one."""

    def __init__(self, coder: Coder) -> None:
        self.coder = coder

    def __repr__(self) -> str:
        return f"<Detector {self.coder.info.name}>"

    @property
    def threshold(self) -> float:
        """The score from which a sentence is a claim."""
        if self.coder.info.threshold is None:
            raise EvenhandError(f"{self.coder.info.name} gives no scores. Use detect().")
        return self.coder.info.threshold

    def score(self, sentences: Sequence[str]) -> list[float]:
        """Return each sentence's probability of being a claim when it stands alone.

        Args:
            sentences: The sentences as they were written. The detector masks them itself.
        """
        if isinstance(sentences, str):
            raise EvenhandError("score() takes a list of sentences, not one string.")
        scores: list[float] = []
        for each in self.coder.predict(map(SplitArticle.of_sentence, sentences), lambda *_: ()):
            if each.scores is None:
                raise EvenhandError(f"{self.coder.info.name} gives no scores. Use detect().")
            scores += each.scores
        return scores

    def detect(self, corpus: Corpus) -> Corpus:
        """Return the same articles, with this detector's claims added as a coding of its own.

        Args:
            corpus: The articles. Other codings are kept, and an earlier one by this detector is
                replaced.
        """
        return spool(code_corpus(self.coder, corpus))

    def save(self, folder: Location, *, force: bool = False) -> None:
        """Write the folder that `load` and `--model` take.

        Args:
            folder: Where to write it.
            force: Whether to write into a folder that is not empty.
        """
        if not isinstance(self.coder, Storable):
            raise EvenhandError(f"{self.coder.info.name} has no files of its own to save.")
        check_output_folder(Path(folder), force)
        self.coder.save(Path(folder))


def load(
    model: Location | None = None,
    *,
    encoder: Location | None = None,
    tagger: Location | None = None,
    embedder: Location | None = None,
    device: str | None = None,
    exact: bool = False,
) -> Detector:
    """Load a saved detector, or the bundled German one.

    Args:
        model: The folder that `train` or `Detector.save` wrote. By default, the bundled detector.
        encoder: A folder with the pretrained encoder that it builds on, where that can't be found
            by its name.
        tagger: A person tagger to replace the one that it was trained with: `bundled`, `spacy`,
            `spacy:PIPELINE`, or a token classifier's hub name or folder.
        embedder: A folder with the sentence embedder that its categories were learned with.
        device: `cpu`, `cuda`, `cuda:N` or `mps`. By default, a GPU if there is one.
        exact: Whether to compute in float32, and not in int8 on a CPU or half precision on a GPU.
    """
    coder = open_coder(model, encoder, tagger, embedder, device, exact)
    list(coder.predict([]))  # a model that can't be loaded fails here
    return Detector(coder)


def open_coder(
    model: Location | None = None,
    encoder: Location | None = None,
    tagger: Location | None = None,
    embedder: Location | None = None,
    device: str | None = None,
    exact: bool = False,
) -> Coder:
    """Return the coder for a model's folder. Its pretrained models load when it is first used."""
    from evenhand.claims.detector_v1.predict import CoderV1
    from evenhand.claims.detector_v1.storage import load_model

    config, weights = load_model(BUNDLED if model is None else Path(model))
    pretrained = [absolute_if_folder(str(x)) if x else None for x in (encoder, tagger, embedder)]
    return CoderV1(config, weights, device, exact, *pretrained)


def read_info(folder: Path) -> CoderInfo:
    """Return what a model's folder says of its coder, without reading its weights."""
    return v1.read_config(folder).info()


def training_options(folder: Path) -> dict[str, Any]:
    """Return the arguments of `train` that would make another detector like the one in `folder`."""
    options = {"method", "encoder", "tagger", "language", "full", "layers", "epochs"}
    return v1.read_config(folder).recipe.model_dump(include={*options, "learning_rate"})


def train(
    corpus: Corpus,
    *,
    method: str = "mask-name-pron",
    codebook: Location | None = None,
    encoder: Location | None = None,
    embedder: Location | None = None,
    tagger: Location | None = None,
    language: Language | None = None,
    full: bool = False,
    layers: int | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    coder: str | None = None,
    seed: int = 0,
    device: str | None = None,
    out: Location | None = None,
    force: bool = False,
) -> Detector:
    """Train a detector by one of the paper's five methods.

    It also learns the actors, polarity and categories that the claims are coded with.

    Args:
        corpus: The coded articles. A review project's random sample is left out.
        method: `standard`, `mask-name`, `mask-name-pron`, `adversarial` or `sample-weighting`.
        codebook: A table of the categories, which gives their hierarchy and their descriptions.
        encoder: The pretrained encoder's hub name or folder. By default, the language's BERT.
        embedder: The hub name or folder of the sentence embedder that categories are learned with.
        tagger: The person tagger: `bundled`, `spacy`, `spacy:PIPELINE`, or a token classifier's hub
            name or folder. By default, the language's own.
        language: `de` or `en`. By default, that of most articles.
        full: Whether to fine-tune every weight on every sentence, as the paper does, and not LoRA.
        layers: How many of the top layers get LoRA. The default is 2.
        epochs: How often to pass over the claims. The default is 2.
        learning_rate: The peak learning rate. The default is 1e-3, or 3e-5 with `full`.
        coder: Whose coding to learn from. By default, each article's first complete reference one.
        seed: The seed of every random choice.
        device: `cpu`, `cuda`, `cuda:N` or `mps`. By default, a GPU if there is one.
        out: A folder to save the detector to. With one, a run that was interrupted resumes.
        force: Whether to replace what is in `out`, and to discard another run's unfinished work.
    """
    from evenhand.claims.detector_v1.train import train_coder

    articles = coded_articles(for_training(corpus), coder)
    book = read_codebook(codebook) if codebook else None
    recipe = TrainingConfig.with_defaults(
        language or main_language(articles),
        method=Method(method),
        encoder=encoder,
        tagger=tagger,
        full=full,
        layers=layers,
        epochs=epochs,
        learning_rate=learning_rate,
        seed=seed,
    )
    folder = None if out is None else Path(out)
    return Detector(
        train_coder(articles, describe(corpus), recipe, book, embedder, device, folder, force)
    )
