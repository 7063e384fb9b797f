"""Any named-entity model of the Hugging Face hub as a person tagger."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForTokenClassification, AutoTokenizer, TokenClassificationPipeline

from evenhand.cache import Files, cached
from evenhand.claims.int8.graph import Graph, embed, float_linear, layers_of, sampling, transform
from evenhand.claims.int8.runtime import (
    MOST_IN_LOG_ODDS,
    describe_conversion,
    probes,
    session,
    usable_threads,
)
from evenhand.claims.languages import Language
from evenhand.claims.masking.taggers import is_person
from evenhand.claims.sentences import Span
from evenhand.claims.tokenizer import Vocabulary
from evenhand.errors import EvenhandError
from evenhand.hub import load_pretrained
from evenhand.threads import one_thread, thread_pool

log = logging.getLogger(__name__)


class TokenClassifierTagger:
    def __init__(self, name: str, in_int8: bool = False) -> None:
        model = load_pretrained(AutoModelForTokenClassification, name, dtype="float32")
        if not any(map(is_person, model.config.id2label.values())):
            raise EvenhandError(
                f"'{name}' has no label PER or PERSON, so it can't find names. "
                "Choose a named-entity model, 'bundled', 'bundled:en-fr' or 'spacy'."
            )
        if in_int8:
            model.forward = integer_forward(model, name)
        tokenizer = load_pretrained(AutoTokenizer, name)
        window = min(tokenizer.model_max_length, model.config.max_position_embeddings)
        tokenizer.model_max_length = window
        # With a stride, a long sentence is tagged in overlapping windows rather than cut off.
        self._pipeline = TokenClassificationPipeline(
            model=model,
            tokenizer=tokenizer,
            aggregation_strategy="first",
            stride=window // 8,
            device="cpu",  # or it takes any GPU, whatever --device says
        )

    def __call__(self, texts: Sequence[str]) -> list[list[Span]]:
        by_length = sorted(filter(str.strip, texts), key=len)
        entities = self._pipeline(by_length, batch_size=16) if by_length else []
        names = {
            text: [(int(e["start"]), int(e["end"])) for e in own if is_person(e["entity_group"])]
            for text, own in zip(by_length, entities, strict=True)
        }
        return [names.get(text, []) for text in texts]


_NAME = "Anna Brandl"  # fiction
_LANGUAGES: tuple[Language, ...] = ("de", "en")  # a tagger doesn't say which it is for


def integer_forward(model: Any, name: str) -> Callable[..., Any]:
    """Return an int8 `forward` for the model, which in float32 costs more than the detector."""
    biases = list(model.parameters())[-1].tolist()  # they tell revisions under one name apart
    files = cached({"tagger": biases, **describe_conversion(name)}, lambda: _convert(model, name))
    if "fault" in files:
        log.warning("The tagger will run in float32, which is slower: %s.", files["fault"].decode())
        unchanged: Callable[..., Any] = model.forward
        return unchanged
    logits_of = _runner(files["tagger.onnx"])

    def forward(input_ids: Tensor, attention_mask: Tensor, **_: Any) -> dict[str, Tensor]:
        logits, real = torch.zeros(*input_ids.shape, model.num_labels), attention_mask.bool()
        rows = [ids[mask] for ids, mask in zip(input_ids, real, strict=True)]
        with thread_pool(usable_threads()) as pool:
            logits[real] = torch.cat(list(pool.map(logits_of, rows)))
        return {"logits": logits}

    return forward


def _runner(graph: bytes) -> Callable[[Tensor], Tensor]:
    running = session(graph)
    return lambda ids: torch.from_numpy(running.run(None, {"rows": ids[None].numpy()})[0][0])


@torch.no_grad()
@one_thread()
def _convert(model: Any, name: str) -> Files:
    if not (layers := layers_of(model.base_model)):
        return {"fault": f"its encoder ({model.config.model_type}) has no int8 form".encode()}
    log.info("Converting the tagger for this processor. That is done only once.")
    vocabulary = Vocabulary.of(name)
    parts = [probes(vocabulary, language, _NAME) for language in _LANGUAGES]
    to_fit, to_check = ([torch.tensor(w) for part in parts for w in part[n]] for n in (0, 1))
    with sampling(model) as samples:
        for ids in to_fit:
            model(ids[None])
    graph = Graph(takes_ids=True)
    x = embed(graph, model.base_model, graph.input)
    for layer in layers:
        x = transform(graph, x, layer, model.config.num_attention_heads, samples)
    content = graph.serialised([float_linear(graph, x, model.classifier)])
    logits_of = _runner(content)
    errors = torch.cat([logits_of(ids) - model(ids[None]).logits[0] for ids in to_check])
    if (error := errors.square().mean().sqrt()) <= MOST_IN_LOG_ODDS:
        return {"tagger.onnx": content}
    return {"fault": f"in int8, its log odds are off by {error:.2f}".encode()}
