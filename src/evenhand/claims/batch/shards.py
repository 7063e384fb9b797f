"""Output as a folder of files, for archives that are too large for one."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count, islice
from pathlib import Path
from typing import Literal

from evenhand.claims.formats import jsonl
from evenhand.claims.formats.destination import claim_rows
from evenhand.claims.schema import Article
from evenhand.errors import EvenhandError
from evenhand.runs import check_output_folder
from evenhand.tables import parquet

ShardFormat = Literal["jsonl", "parquet"]

_ARTICLES_IN_A_SHARD, _ROWS_IN_A_SHARD = 20_000, 100_000


@dataclass(frozen=True)
class Shards:
    """An output folder of numbered files. Like a `Destination`, it is checked when it is named."""

    path: Path
    format: ShardFormat
    force: bool = False
    inputs: Iterable[Path] = ()

    def __post_init__(self) -> None:
        if self.format == "parquet":
            parquet.require_pyarrow(self.path)
        if self.path.resolve() in {file.resolve().parent for file in self.inputs}:
            raise EvenhandError(f"{self.path} also holds the input. Give --out another name.")
        check_output_folder(self.path, self.force)

    def write_through(self, work: Path, articles: Iterable[Article]) -> None:
        staged = work / "shards"
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir()
        names = (staged / f"part-{number:06}.{self.format}" for number in count())
        if self.format == "jsonl":
            _write_corpora(iter(articles), names)
        else:
            _write_tables(articles, names, work / "whole.parquet")
        if self.path.is_dir() and any(self.path.iterdir()):
            for earlier in self.path.glob("part-??????.*"):
                earlier.unlink()
            for shard in staged.iterdir():
                shard.replace(self.path / shard.name)
            return
        with suppress(FileNotFoundError):
            self.path.resolve().rmdir()
        staged.rename(self.path.resolve())


def _write_corpora(articles: Iterator[Article], names: Iterator[Path]) -> None:
    for first in articles:
        jsonl.write(chain([first], islice(articles, _ARTICLES_IN_A_SHARD - 1)), next(names))


def _write_tables(articles: Iterable[Article], names: Iterator[Path], whole: Path) -> None:
    """Cut from one table, since all shards must have the same columns of the same types."""
    arrow = parquet.require_pyarrow(whole)
    parquet.write(claim_rows(articles), whole)
    with arrow.parquet.ParquetFile(whole) as table:
        if not table.metadata.num_rows:
            shutil.copyfile(whole, next(names))
        for batch in table.iter_batches(_ROWS_IN_A_SHARD):
            arrow.parquet.write_table(arrow.table(batch), next(names))
