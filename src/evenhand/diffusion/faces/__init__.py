"""Finds the face in an image, and guesses how its gender and race would be perceived.

The guesses are a classifier's, and serve only to audit generated images in the aggregate.
"""
