"""Make an image generator smaller and faster, and measure its skew in gender and race."""

__all__: list[str] = []
