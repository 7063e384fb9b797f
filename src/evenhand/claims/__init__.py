"""Find political claims in newspaper articles, without overlooking rarely quoted actors."""

from typing import TYPE_CHECKING

from evenhand.lazy import lazy_exports

if TYPE_CHECKING:
    from evenhand.claims.corpora.corpus import Corpus
    from evenhand.claims.counts.counting import count
    from evenhand.claims.detector import Detector, load
    from evenhand.claims.evaluation.auditing import audit
    from evenhand.claims.evaluation.comparison import compare
    from evenhand.claims.importing.reading import read
    from evenhand.claims.labelling import label
    from evenhand.claims.networks.building import network
    from evenhand.claims.training.running import train

__all__ = [
    "Corpus",
    "Detector",
    "audit",
    "compare",
    "count",
    "label",
    "load",
    "network",
    "read",
    "train",
]

_MODULES = {
    "Corpus": "corpora.corpus",
    "Detector": "detector",
    "audit": "evaluation.auditing",
    "compare": "evaluation.comparison",
    "count": "counts.counting",
    "label": "labelling",
    "load": "detector",
    "network": "networks.building",
    "read": "importing.reading",
    "train": "training.running",
}
__getattr__, __dir__ = lazy_exports(__name__, _MODULES)
