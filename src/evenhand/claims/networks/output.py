"""The files that a network is saved to, checked before any slow work."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evenhand.claims.corpora.writing import Destination
from evenhand.claims.networks.settings import NetworkType
from evenhand.errors import EvenhandError
from evenhand.runs import check_output_file


@dataclass(frozen=True)
class Output:
    path: Path
    coalitions: Path | None
    type: NetworkType
    force: bool
    delimiter: str

    @property
    def format(self) -> str:
        return self.path.suffix.lower()

    @property
    def shows_coalitions(self) -> bool:
        return self.format != ".csv" or self.coalitions is not None

    def check(self, inputs: Sequence[Path]) -> None:
        check_output_file(self.path, self.force, inputs)
        if self.format not in (".csv", ".graphml", ".html"):
            raise EvenhandError(
                f"{self.path}: can't write a network in this format. End the name in .html (a page "
                "to explore), .csv (a table) or .graphml (for visone, Gephi or igraph)."
            )
        if self.type == "eventlist" and self.shows_coalitions:
            raise EvenhandError(
                f"{self.path}: an event list is a table, with no ties or coalitions. End the name "
                "in .csv and leave out --coalitions, or change --type."
            )
        if self.coalitions and self.coalitions.suffix.lower() != ".csv":
            raise EvenhandError(f"{self.coalitions}: --coalitions is a table. End the name in .csv")
        if self.coalitions and self.coalitions.resolve() == self.path.resolve():
            raise EvenhandError(f"{self.path} is named twice. Give --coalitions another name.")
        for table in (self.path, self.coalitions):
            if table and table.suffix.lower() == ".csv":
                Destination(table, self.force, self.delimiter, inputs)
