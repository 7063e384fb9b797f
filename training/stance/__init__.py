"""Train the bundled stance model."""
