"""Take an archive through a coder: in chunks, resumably, in one process or on a cluster."""
