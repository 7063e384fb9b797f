"""Measure whom a detector overlooks, and compare the methods."""
