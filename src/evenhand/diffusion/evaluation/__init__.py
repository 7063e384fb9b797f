"""Audit what a model draws: samples, skew, quality, the guard and the report."""

from evenhand.diffusion.evaluation.auditing import audit
from evenhand.diffusion.evaluation.auditor import Auditor
from evenhand.diffusion.evaluation.guarding import Guard
from evenhand.diffusion.evaluation.pruning import pruning_report
from evenhand.diffusion.evaluation.samples import Sample

__all__ = ["Auditor", "Guard", "Sample", "audit", "pruning_report"]
