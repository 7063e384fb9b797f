"""A review project's storage: one SQLite file, in which everything follows from a history."""
