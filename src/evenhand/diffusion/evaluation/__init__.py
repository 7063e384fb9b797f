"""Audits what a model generates: samples, skew, quality, the guard and the report."""
