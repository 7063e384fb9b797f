"""Trains the miniature Stable Diffusion. See its card for the command."""
