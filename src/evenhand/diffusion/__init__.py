"""Makes an image generator smaller and faster, and measures its skew in gender and race."""

from typing import TYPE_CHECKING

from evenhand.lazy import lazy_exports

if TYPE_CHECKING:
    from evenhand.diffusion.evaluation.audit import audit
    from evenhand.diffusion.models import load
    from evenhand.diffusion.pruning.prune import prune

__all__ = ["audit", "load", "prune"]
__getattr__, __dir__ = lazy_exports(
    __name__, {"audit": "evaluation.audit", "load": "models", "prune": "pruning.prune"}
)
