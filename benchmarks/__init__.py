"""The commands behind the figures in docs/claims/results.md."""
