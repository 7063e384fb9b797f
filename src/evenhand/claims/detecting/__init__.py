"""Take a corpus through a detector: in chunks, resumably, in one process or on a cluster."""
