"""Find the face in an image, and guess how its gender and race would be perceived.

The guesses are a classifier's, and serve only to audit generated images in the aggregate.
"""

from evenhand.diffusion.faces.labeller import Labeller, load_labeller

__all__ = ["Labeller", "load_labeller"]
