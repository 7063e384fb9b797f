"""Find people's names, and hide them and their pronouns from a model."""
