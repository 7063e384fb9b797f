"""Pretrained image models, which faces, quality and pruning share."""
