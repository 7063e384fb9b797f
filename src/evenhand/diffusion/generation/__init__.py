"""Draw images at a user's production settings."""
