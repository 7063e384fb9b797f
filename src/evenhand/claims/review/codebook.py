"""A project's codebook. The file itself is kept in the project."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evenhand.claims.codebooks import read_codebook
from evenhand.claims.review.project import Project, dump


def store_codebook(project: Project, path: Path) -> str:
    labels = read_codebook(path).labels
    project.store_settings(codebook=path.read_bytes(), codebook_name=path.name, labels=dump(labels))
    return f"The codebook has {len(labels):,} categories."


@contextmanager
def codebook_file(project: Project) -> Iterator[Path | None]:
    if (content := project.setting("codebook")) is None:
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        # Its own name may come from another system, and be none on this one.
        path = Path(folder) / f"codebook{Path(project.setting('codebook_name')).suffix}"
        path.write_bytes(content)
        yield path
