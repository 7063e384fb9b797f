"""Make an image generator smaller and faster, and measure its skew in gender and race."""

from typing import TYPE_CHECKING

from evenhand.lazy import lazy_exports

if TYPE_CHECKING:
    from evenhand.diffusion.evaluation import audit
    from evenhand.diffusion.models import load
    from evenhand.diffusion.pruning.running import prune

__all__ = ["audit", "load", "prune"]
__getattr__, __dir__ = lazy_exports(
    __name__, {"audit": "evaluation", "load": "models", "prune": "pruning.running"}
)
