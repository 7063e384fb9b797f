"""Find political claims in newspaper articles, without overlooking rarely quoted actors."""

from typing import TYPE_CHECKING

from evenhand.lazy import lazy_exports

if TYPE_CHECKING:
    from evenhand.claims.auditing import audit
    from evenhand.claims.comparison import compare
    from evenhand.claims.corpus import Corpus
    from evenhand.claims.counts.counting import count
    from evenhand.claims.detector import Detector, load
    from evenhand.claims.labelling import label
    from evenhand.claims.networks.building import network
    from evenhand.claims.reading import read
    from evenhand.claims.training import train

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
    "Corpus": "corpus",
    "Detector": "detector",
    "audit": "auditing",
    "compare": "comparison",
    "count": "counts.counting",
    "label": "labelling",
    "load": "detector",
    "network": "networks.building",
    "read": "reading",
    "train": "training",
}
__getattr__, __dir__ = lazy_exports(__name__, _MODULES)
