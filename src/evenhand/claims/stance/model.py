"""A stance model as it is stored: stance.json and stance.safetensors. This doesn't load torch."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evenhand import bundled
from evenhand.errors import EvenhandError, describe_invalid
from evenhand.runs import replacing_folder

if TYPE_CHECKING:
    from torch import Tensor

FORMAT_VERSION = 1
BUNDLED = bundled.FOLDER / "stance"
RETRIEVER, CROSS_ENCODER = "retriever.", "cross_encoder."


class StanceConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: int = FORMAT_VERSION
    encoder: str
    encoder_fingerprint: str
    embedder: str
    embedder_fingerprint: str
    weights_fingerprint: str = ""
    least_relevance: float = Field(gt=0, lt=1)  # of a concept that is worth judging
    # A score's log odds: these times the cross-encoder's, the logarithm of the relevance, and 1.
    calibration: tuple[float, float, float]
    threshold: float = Field(gt=0, lt=1)
    adapted: bool = False  # to a user's coding
    training_articles: list[str] = []  # digests of their texts


@dataclass(frozen=True)
class StanceModel:
    """The adapters and their settings. `encoder` and `embedder` replace those that it names."""

    config: StanceConfig
    weights: bytes
    encoder: str | None = None
    embedder: str | None = None
    device: str | None = None
    exact: bool = False

    @classmethod
    def read(cls, folder: Path | None = None) -> Self:
        """Read a stance model's folder, or the bundled one."""
        record, stored = ((folder or BUNDLED) / f"stance.{end}" for end in ("json", "safetensors"))
        try:
            fields, weights = json.loads(record.read_bytes()), stored.read_bytes()
            if fields["format_version"] != FORMAT_VERSION:
                raise EvenhandError(
                    f"{record} has format_version {fields['format_version']!r}, and this release "
                    f"reads {FORMAT_VERSION}. Upgrade Evenhand."
                )
            config = StanceConfig.model_validate(fields)
            if _digest(weights) == config.weights_fingerprint:
                return cls(config, weights)
        except ValidationError as error:
            raise EvenhandError(f"{record}: {describe_invalid(error)}. Undo the change.") from None
        except (OSError, ValueError, KeyError, TypeError):
            pass
        raise EvenhandError(f"{record.parent} is damaged. Copy the model again, or retrain it.")

    def save(self, folder: Path) -> None:
        with replacing_folder(folder) as staged:
            (staged / "stance.safetensors").write_bytes(self.weights)
            (staged / "stance.json").write_bytes(
                self.config.model_dump_json(indent=1).encode() + b"\n"
            )

    def adapter(self, part: str) -> dict[str, "Tensor"]:
        from safetensors.torch import load

        weights = load(self.weights).items()
        return {name.removeprefix(part): each for name, each in weights if name.startswith(part)}

    def with_adapters(
        self, adapters: Mapping[str, Mapping[str, "Tensor"]], **changes: object
    ) -> Self:
        """Return it with an adapter for each part in place of its own, and with other settings."""
        from safetensors.torch import save

        weights = save(
            {part + name: w for part, own in adapters.items() for name, w in own.items()}
        )
        changes["weights_fingerprint"] = _digest(weights)
        return replace(self, config=self.config.model_copy(update=changes), weights=weights)

    @property
    def identity(self) -> str:
        """A digest of all that its verdicts depend on, but for the processor."""
        return _digest(repr((self.config.model_dump_json(), self.embedder, self.exact)).encode())

    @property
    def settings(self) -> dict[str, object]:
        """What a coding records of it."""
        known = self.config.model_dump(include={"encoder", "threshold"})
        return known | {"bundled": not self.config.adapted}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
