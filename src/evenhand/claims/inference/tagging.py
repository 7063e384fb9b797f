"""A named-entity model in int8. One that is a whole BERT costs more than the detector does."""

import logging
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from evenhand.cache import Files, cached
from evenhand.claims.inference.checking import MOST_IN_LOG_ODDS, probes
from evenhand.claims.inference.choice import describe_conversion
from evenhand.claims.inference.graph import Graph
from evenhand.claims.inference.integers import session, usable_threads
from evenhand.claims.inference.layers import embed, float_linear, layers_of, transform
from evenhand.claims.inference.quantisation import sampling
from evenhand.claims.text.language import Language
from evenhand.claims.text.vocabulary import Vocabulary
from evenhand.threads import one_thread, thread_pool

log = logging.getLogger(__name__)

_NAME = "Anna Brandl"  # fiction
_LANGUAGES: tuple[Language, ...] = ("de", "en")  # a tagger doesn't say which it is for


def integer_forward(model: Any, name: str) -> Callable[..., Any]:
    """To take the place of `model.forward`."""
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
