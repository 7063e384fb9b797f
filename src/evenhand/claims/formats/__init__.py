"""A module for each family of file formats, listed in `registry`.

`recognises(probe)` tells a file by its content. `read(source)` yields each article's place in the
file and its fields.
"""
