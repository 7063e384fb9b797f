"""A review project's storage: one SQLite file."""
