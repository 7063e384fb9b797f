"""The coders that a project's page offers, and which of them is in use. Torch isn't loaded yet."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from evenhand.claims.coder import CoderInfo
from evenhand.claims.detector import BUNDLED, Detector, open_detector, read_info
from evenhand.claims.project.concepts import codebook_digest
from evenhand.claims.project.database import (
    LISTED,
    Project,
    detectors_beside,
    detectors_folder,
    dump,
)
from evenhand.claims.project.entities import Concepts
from evenhand.claims.project.history import digest, file_digest
from evenhand.claims.schema import Record
from evenhand.errors import EvenhandError
from evenhand.runs import replacing_folder


@dataclass(frozen=True)
class RuntimeOptions:
    """Where models run, and folders for those that can't be downloaded."""

    device: str | None = None
    encoder: Path | None = None
    embedder: str | None = None
    tagger: str | None = None
    stance_encoder: Path | None = None


@dataclass(frozen=True)
class Offer:
    """A coder that the page can run."""

    info: CoderInfo
    open: Callable[[], Detector]
    folder: Path | None = None  # if it has one, it can be retrained
    notice: str = ""  # what the page says of it, such as where it sends the text

    @classmethod
    def of_folder(cls, folder: Path, machine: RuntimeOptions) -> "Offer":
        return cls(read_info(folder), partial(open_detector, folder, **vars(machine)), folder)

    @property
    def stance(self) -> str | None:
        """A digest of its own stance model, if it has one."""
        record = self.folder and self.folder / "stance" / "stance.json"
        return file_digest(record.read_bytes()) if record and record.exists() else None

    def judging(self, concepts: Concepts) -> str | None:
        """Return a digest of all that its stances depend on. None if there is no codebook."""
        return (book := codebook_digest(concepts)) and digest(book, self.stance, length=12)

    def reading(self, concepts: Concepts) -> str | None:
        """Return that digest if a run uses the codebook, and not categories of its own."""
        return self.judging(concepts) if self.stance or not self.info.categories else None


@dataclass(frozen=True)
class Detectors:
    project: Project
    machine: RuntimeOptions
    others: Mapping[str, Offer] = field(default_factory=dict)  # beside those in folders

    def offers(self) -> dict[str, Offer]:
        """Return them by the name that the page shows, the newest last."""
        own = {f"Detector {folder.name}": folder for folder in detectors_beside(self.project.path)}
        folders = {"Bundled detector": BUNDLED, **own}
        return {n: Offer.of_folder(f, self.machine) for n, f in folders.items()} | dict(self.others)

    def offer(self, name: str) -> Offer:
        if found := self.offers().get(name):
            return found
        raise EvenhandError(f"There is no '{name}'. Choose from: {', '.join(self.offers())}.")

    def in_use(self) -> str:
        """Return the one that was last chosen, or else the one with the most suggestions shown."""
        chosen, offers = self.project.setting("detector"), self.offers()
        if chosen in offers:
            return str(chosen)
        shown = dict(
            map(tuple, self.project.rows("SELECT model, count(*) FROM articles GROUP BY 1"))
        )
        return max(offers, key=lambda name: shown.get(offers[name].info.name, 0))

    def use(self, name: str) -> None:
        self.project.store_settings(detector=name)

    def listing(self) -> list[Record]:
        in_use = self.in_use()
        return [
            {
                "name": name,
                "trained_on": len(offer.info.training_articles) if offer.folder != BUNDLED else 0,
                "in_use": name == in_use,
                "notice": offer.notice,
            }
            for name, offer in self.offers().items()
        ]

    def learnt_from_sample(self) -> int:
        """Return how many drawn articles were training data for the model that is shown on them."""
        drawn = "SELECT number FROM articles WHERE draw IS NOT NULL AND"
        found = self.project.rows(
            f"{drawn} model IN (SELECT model FROM readings WHERE article = number AND trained_on)"
        )
        for info in (offer.info for offer in self.offers().values()):
            learnt = dump(list(info.training_articles))
            found += self.project.rows(
                f"{drawn} model = ? AND digest IN {LISTED}", info.name, learnt
            )
        return len({number for (number,) in found})

    def adopt(self, folder: Path) -> None:
        """Copy a detector to the project's own, so that it is still there next time."""
        new = Offer.of_folder(folder, self.machine)
        if (new.info.name, new.stance) not in {
            (o.info.name, o.stance) for o in self.offers().values()
        }:
            with replacing_folder(place := self.next_folder()) as staged:
                for file in filter(Path.is_file, folder.iterdir()):
                    shutil.copyfile(file, staged / file.name)
                if new.stance:
                    shutil.copytree(folder / "stance", staged / "stance")
            self.use(f"Detector {place.name}")

    def next_folder(self) -> Path:
        taken = [int(folder.name) for folder in detectors_beside(self.project.path)]
        return detectors_folder(self.project.path) / str(max(taken, default=0) + 1)
