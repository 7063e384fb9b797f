"""Choosing blocks with gates, removing them, and repairing what is left."""
