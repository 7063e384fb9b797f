"""The detector: one model that gives each sentence of a passage its score, actors and polarity."""
