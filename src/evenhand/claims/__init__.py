"""Find political claims in newspaper articles, without overlooking rarely quoted actors."""

from typing import TYPE_CHECKING

from evenhand.lazy import lazy_exports

if TYPE_CHECKING:
    from evenhand.claims.corpus import Corpus
    from evenhand.claims.counts.count import count
    from evenhand.claims.detector import Detector, load, load_llm, train
    from evenhand.claims.evaluation.audit import audit
    from evenhand.claims.evaluation.compare import compare
    from evenhand.claims.importing.read import read
    from evenhand.claims.labelling import label
    from evenhand.claims.networks.network import network
    from evenhand.claims.validation.validate import validate

__all__ = [
    "Corpus",
    "Detector",
    "audit",
    "compare",
    "count",
    "label",
    "load",
    "load_llm",
    "network",
    "read",
    "train",
    "validate",
]

_MODULES = {
    "Corpus": "corpus",
    "Detector": "detector",
    "audit": "evaluation.audit",
    "compare": "evaluation.compare",
    "count": "counts.count",
    "label": "labelling",
    "load": "detector",
    "load_llm": "detector",
    "network": "networks.network",
    "read": "importing.read",
    "train": "detector",
    "validate": "validation.validate",
}
__getattr__, __dir__ = lazy_exports(__name__, _MODULES)
