"""The audit profile, and where it comes from."""
