"""Fit a classifier by one of the paper's methods, and choose its threshold."""
