"""Chooses blocks with gates, removes them, and repairs what is left."""
