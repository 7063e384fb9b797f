"""A large language model as the coder: names masked, answers checked, and nothing sent unasked."""
