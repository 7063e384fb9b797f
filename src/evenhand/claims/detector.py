"""The public `Detector`, and the one place that picks a coder for a model's folder.

Importing this module doesn't load torch.
"""

import logging
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, cast, runtime_checkable

from evenhand.claims import model_folder
from evenhand.claims.actors.affiliations import Affiliations
from evenhand.claims.by_language import GERMAN, ByLanguage, combined
from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.codebook import Codebook, read_codebook
from evenhand.claims.coder import Coder, CoderInfo, SplitArticle, code_corpus
from evenhand.claims.corpus import Corpus, describe, for_training, spool
from evenhand.claims.detector_v1 import config as v1
from evenhand.claims.detector_v2 import config as v2
from evenhand.claims.gold import coded_articles, fingerprint
from evenhand.claims.languages import Language, main_language
from evenhand.claims.llm.consent import destination
from evenhand.claims.llm.llm_coder import CONTEXT, PARALLEL, LlmCoder, read_rules
from evenhand.claims.llm.server import Address
from evenhand.claims.methods import Method
from evenhand.claims.stance.model import StanceModel
from evenhand.claims.stance.stance_coder import StanceCoder
from evenhand.errors import EvenhandError
from evenhand.runs import (
    absolute_if_folder,
    check_output_folder,
    has_begun,
    replacing_folder,
    resumable,
)

log = logging.getLogger(__name__)

BUNDLED, FIRST_BUNDLED = v2.BUNDLED, v1.BUNDLED
_FORMATS: dict[int, type[v1.ModelConfig | v2.ModelConfig]] = {1: v1.ModelConfig, **v2.FORMATS}
_GERMAN_BERT_WORDS = 30_000
_STANCE = "stance"  # the folder, inside a detector's, of a stance model that is its own

Location = str | PathLike[str]


@runtime_checkable
class Storable(Protocol):
    def save(self, folder: Path) -> None: ...


class Detector:
    """A model that finds the claims in articles. `load` and `train` return one."""

    def __init__(
        self, coder: Coder, stance: StanceModel | None = None, owns_stance: bool = False
    ) -> None:
        self.coder, self._stance, self._owns_stance = coder, stance, owns_stance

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

    def detect(self, corpus: Corpus, *, codebook: Location | None = None) -> Corpus:
        """Return the same articles, with this detector's claims added as a coding of its own.

        Args:
            corpus: The articles. Other codings are kept, and an earlier one by this detector is
                replaced.
            codebook: A table of concepts, or a DNA project. With one, there is a claim for each
                concept that an actor takes a side on, with its own polarity and score.
        """
        coder = coder_for(self, read_codebook(codebook) if codebook else None)
        coded = spool(code_corpus(coder, corpus))
        known = Affiliations(coded.__iter__, coder.info.name, by_rule=True)
        return spool(known.completed(coded))

    def save(self, folder: Location, *, force: bool = False) -> None:
        """Write the folder that `load` and `--model` take.

        Args:
            folder: Where to write it.
            force: Whether to write into a folder that is not empty.
        """
        if not isinstance(self.coder, Storable):
            raise EvenhandError(f"{self.coder.info.name} has no files of its own to save.")
        check_output_folder(Path(folder), force)
        # With the stance model that it would use, so that a later release's changes nothing.
        _store(self, Path(folder), self._owns_stance or not self.coder.info.categories)


def _store(detector: Detector, folder: Path, with_stance: bool) -> None:
    with replacing_folder(folder) as staged:
        cast(Storable, detector.coder).save(staged)
        if detector._stance and with_stance:
            detector._stance.save(staged / _STANCE)
    if not with_stance and (folder / _STANCE / "stance.json").exists():
        shutil.rmtree(folder / _STANCE)  # of the detector that this one replaces
    if not isinstance(detector.coder, ByLanguage) and _german_in(folder) == folder / GERMAN:
        shutil.rmtree(folder / GERMAN)


def stance_coder(detector: Detector, codebook: Codebook, remembers: bool = False) -> StanceCoder:
    """Return the detector with its stance model, which judges statements against the codebook."""
    return StanceCoder(detector.coder, detector._stance or StanceModel.read(), codebook, remembers)


def coder_for(detector: Detector, codebook: Codebook | None, remembers: bool = False) -> Coder:
    """Return the coder that the detector is with a codebook, or without one."""
    if codebook and isinstance(detector.coder, LlmCoder):
        return replace(detector.coder, codebook=codebook)
    if codebook and detector.coder.info.categories and not detector._owns_stance:
        log.warning("The detector has learned its categories, so the codebook is not used.")
    elif codebook:
        return stance_coder(detector, codebook, remembers)
    return detector.coder


def load(
    model: Location | None = None,
    *,
    encoder: Location | None = None,
    tagger: Location | None = None,
    embedder: Location | None = None,
    stance_encoder: Location | None = None,
    device: str | None = None,
    exact: bool = False,
) -> Detector:
    """Load a saved detector, or the bundled one for German, English and French.

    Args:
        model: The folder that `train` or `Detector.save` wrote. By default, the bundled detector.
        encoder: A folder with the pretrained encoder that it builds on, where that can't be found
            by its name.
        tagger: A person tagger to replace the one that it was trained with: `bundled`, `spacy`,
            `spacy:PIPELINE`, or a token classifier's hub name or folder.
        embedder: A folder with the sentence embedder that its categories were learned with, and
            that shortlists a codebook's concepts.
        stance_encoder: A folder with the pretrained encoder that its second stage and its stance
            model build on. With `encoder` but without this, only the first stage is used.
        device: `cpu`, `cuda`, `cuda:N` or `mps`. By default, CUDA if it works, or else the CPU.
        exact: Whether to compute in float32, and not in int8 on a CPU or half precision on a GPU.
    """
    detector = open_detector(model, encoder, tagger, embedder, stance_encoder, device, exact)
    first = detector.coder.german if isinstance(detector.coder, ByLanguage) else detector.coder
    list(first.predict([]))  # a model that can't be loaded fails here
    return detector


def load_llm(
    model: str,
    *,
    url: str,
    allow_remote: bool = False,
    codebook: Location | None = None,
    rules: Location | None = None,
    masked: bool = True,
    tagger: Location | None = None,
    context: int = CONTEXT,
    parallel: int = PARALLEL,
    options: Mapping[str, Any] | None = None,
) -> Detector:
    """Return a detector that asks a large language model. A key comes from `OPENAI_API_KEY`.

    An article that it can't code gets a warning and no coding. It gives no scores.

    Args:
        model: The name by which the server knows it.
        url: The OpenAI-compatible server, such as `http://localhost:11434/v1`.
        allow_remote: Whether the articles' text may go to another computer. An archive's licence
            may forbid that.
        codebook: A table of concepts, or a DNA project. Without one, any measure counts.
        rules: A text file of your own coding rules, to add to the prompt.
        masked: Whether to replace people's names by numbered placeholders.
        tagger: What finds those names, as in `train`. By default, each article's language decides.
        context: The model's context length on the server, in tokens. Longer articles are split.
        parallel: How many requests run at a time.
        options: Further settings of each request. The temperature is 0, and `None` removes one.
    """
    address, book = Address(url, model), read_codebook(codebook) if codebook else None
    settings = masked, _named(tagger), context, parallel, dict(options or {})
    coder = LlmCoder(model, address, book, read_rules(rules), *settings)
    if address.recipient and not allow_remote:
        raise EvenhandError(f"{destination(coder)} To agree, pass allow_remote=True.")
    return Detector(coder)


def open_detector(
    model: Location | None = None,
    encoder: Location | None = None,
    tagger: Location | None = None,
    embedder: Location | None = None,
    stance_encoder: Location | None = None,
    device: str | None = None,
    exact: bool = False,
) -> Detector:
    """Return the detector in a model's folder. Its pretrained models load when first used."""
    folder = _bundled_for(encoder) if model is None else Path(model)
    options = device, exact, *map(_named, (encoder, tagger, embedder, stance_encoder))
    if german := _german_in(folder):
        first: Any = _open_coder(german, None, device, exact, None, *options[3:])
        first.polarity_rules = True
        coder: Coder = ByLanguage(first, _open_coder(folder, first.info.threshold, *options))
    else:
        coder = _open_coder(folder, None, *options)
    own = folder / _STANCE if (folder / _STANCE).is_dir() else None
    stance = _stance_model(own, stance_encoder, embedder, device, exact)
    return Detector(coder, stance, own is not None)


def _open_coder(folder: Path, threshold: float | None, *options: Any) -> Coder:
    config = model_folder.read_config(folder, _FORMATS)
    weights = model_folder.load_weights(folder, config.weights_fingerprint)
    if isinstance(config, v1.ModelConfig):
        from evenhand.claims.detector_v1.predict import CoderV1

        return CoderV1(config, weights, *options)
    from evenhand.claims.detector_v2.predict import CoderV2

    coder = CoderV2(config.with_threshold(threshold) if threshold else config, weights, *options)
    if config.second_stage and coder.encoder and not coder.second_encoder:
        log.warning(v2.WITHOUT_SECOND_STAGE)
        return coder.first_stage()
    return coder


def _german_in(folder: Path) -> Path | None:
    """Return the detector for German that a copy of an earlier bundled one holds."""
    return folder / GERMAN if (folder / GERMAN / "model.json").is_file() else None


def begun_with_first(out: Path) -> Path | None:
    """Return the first release's detector if it began this run, so that it can finish it."""
    return FIRST_BUNDLED if has_begun(out, read_info(FIRST_BUNDLED).manifest) else None


def _bundled_for(encoder: Location | None) -> Path:
    """Where nothing can be downloaded, German BERT's folder is enough for German articles."""
    if not encoder:
        return BUNDLED
    from transformers import AutoConfig

    from evenhand.hub import load_pretrained

    if getattr(load_pretrained(AutoConfig, str(encoder)), "vocab_size", 0) != _GERMAN_BERT_WORDS:
        return BUNDLED
    log.info("'%s' is German BERT, so the first release's detector reads all articles.", encoder)
    return FIRST_BUNDLED


def _stance_model(
    folder: Path | None,
    encoder: Location | None,
    embedder: Location | None,
    device: str | None,
    exact: bool = False,
) -> StanceModel:
    model = replace(StanceModel.read(folder), encoder=_named(encoder), embedder=_named(embedder))
    return replace(model, device=device, exact=exact)


def _named(pretrained: Location | None) -> str | None:
    return absolute_if_folder(str(pretrained)) if pretrained else None


def read_info(folder: Path) -> CoderInfo:
    """Return what a model's folder says of its coder, without reading its weights."""
    info, german = model_folder.read_config(folder, _FORMATS).info(), _german_in(folder)
    return combined(read_info(german), info) if german else info


def training_options(folder: Path) -> dict[str, Any]:
    """Return the arguments of `train` that would make another detector like the one in `folder`."""
    config = model_folder.read_config(folder, _FORMATS)
    if isinstance(config, v1.ModelConfig):
        return v2.Recipe.of_paper(config.recipe).options()
    # A bundled one is trained further, and not made anew.
    return {} if config.bundled or _german_in(folder) else config.recipe.options()


def train(
    corpus: Corpus,
    *,
    method: str = "mask-name-pron",
    codebook: Location | None = None,
    encoder: Location | None = None,
    embedder: Location | None = None,
    stance_encoder: Location | None = None,
    tagger: Location | None = None,
    language: Language | None = None,
    full: bool = False,
    afresh: bool = False,
    layers: int | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    coder: str | None = None,
    seed: int = 0,
    device: str | None = None,
    out: Location | None = None,
    force: bool = False,
) -> Detector:
    """Train a detector, with the actors, polarity and categories that the claims are coded with.

    By default the bundled detector is trained further. With `encoder`, `full` or a
    method that masks no names, the paper's classifier is trained, which reads each sentence alone.

    Args:
        corpus: The coded articles. A review project's random sample is left out.
        method: `standard`, `mask-name`, `mask-name-pron`, `adversarial` or `sample-weighting`.
        codebook: A table of the categories, which gives their hierarchy and their descriptions.
            With one, the stance model is adapted to the coding too.
        encoder: The pretrained encoder's hub name or folder. The paper's classifier takes the
            language's BERT by default.
        embedder: The hub name or folder of the sentence embedder that categories are learned with.
        stance_encoder: A folder with the pretrained encoder that the second stage and the stance
            model build on. With `encoder` but without this, there is no second stage.
        tagger: The person tagger: `bundled`, `spacy`, `spacy:PIPELINE`, or a token classifier's hub
            name or folder. By default, the language's own.
        language: `de`, `en` or `fr`. By default each article's own, or for the paper's
            classifier that of most articles.
        full: Whether to fine-tune every weight on every sentence, as the paper does, and not LoRA.
        afresh: Whether to train the bundled kind of detector from the pretrained encoder alone.
            That takes thousands of claims, and the bundled one's terms then don't apply.
        layers: How many of the top layers get LoRA. The default is 2, or 7 with `afresh`.
        epochs: How often to pass over the claims. The default is 2.
        learning_rate: The peak learning rate. The default is 3e-4 from the bundled detector, 3e-5
            with `full`, and else 1e-3.
        coder: Whose coding to learn from. By default, each article's first complete reference one.
        seed: The seed of every random choice.
        device: `cpu`, `cuda`, `cuda:N` or `mps`. By default, CUDA if it works, or else the CPU.
        out: A folder to save the detector to. With one, a run that was interrupted resumes.
        force: Whether to replace what is in `out`, and to discard another run's unfinished work.
    """
    from evenhand.claims.detector_v2.recipes import recipe_for
    from evenhand.claims.detector_v2.train import train_coder

    articles = coded_articles(for_training(corpus), coder)
    book = read_codebook(codebook) if codebook else None
    chosen: dict[str, Any] = {
        "method": Method(method),
        "encoder": encoder,
        "tagger": tagger,
        "full": full,
    }
    chosen |= {"layers": layers, "epochs": epochs, "learning_rate": learning_rate, "seed": seed}
    second_encoder = _named(stance_encoder)
    recipe = recipe_for(articles, describe(corpus), language, afresh, second_encoder, **chosen)
    folder = None if out is None else Path(out)
    job = {"job": "claims train", "corpus": fingerprint(articles)}
    # The first release trained only the paper's classifier, and a run that it began goes on so.
    paper = TrainingConfig.with_defaults(language or main_language(articles), **chosen)
    if folder and not afresh and has_begun(folder, job | paper.model_dump(mode="json")):
        recipe = v2.Recipe.of_paper(paper)
    manifest = job | (recipe if recipe.in_context else paper).model_dump(mode="json")
    with resumable(folder, manifest, force) as work:
        trained = train_coder(articles, describe(corpus), recipe, book, embedder, device, work)
        stance = _stance_model(None, stance_encoder, embedder, device)
        if book:
            from evenhand.claims.stance.adaptation import adapt

            adaptation = adapt(StanceCoder(trained, stance, book), articles, seed, work)
            log.info(adaptation.message)
            stance = adaptation.model
        detector = Detector(trained, stance, owns_stance=bool(book))
        if folder:
            _store(detector, folder, bool(book))
    return detector
