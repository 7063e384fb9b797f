"""Compare a model's statements and network with those of people."""
