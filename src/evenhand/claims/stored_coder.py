"""What the coders of all detector formats share: their files, and the options they run with."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from evenhand.claims.coder import CoderInfo
from evenhand.claims.model_folder import Weights, save_model


class Described(Protocol):
    def info(self) -> CoderInfo: ...


Config = TypeVar("Config", bound=Described)


@dataclass
class StoredCoder(Generic[Config]):
    """The encoders, `tagger` and `embedder` replace those that the config names."""

    config: Config
    weights: Weights
    device: str | None = None
    exact: bool = False
    encoder: str | None = None
    tagger: str | None = None
    embedder: str | None = None
    second_encoder: str | None = None

    @cached_property
    def info(self) -> CoderInfo:
        info = self.config.info()
        options = {"tagger": self.tagger, "embedder": self.embedder, "exact": self.exact}
        return replace(info, manifest={**info.manifest, **options})

    def save(self, folder: Path) -> None:
        save_model(folder, self.config, self.weights)
