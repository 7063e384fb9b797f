"""Categories by sentence embeddings: from a codebook's descriptions, or by clustering."""
