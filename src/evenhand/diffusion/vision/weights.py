"""Load a torch checkpoint that others published, without running any code from it."""

from pathlib import Path

import torch
from torch import nn

from evenhand.errors import EvenhandError


def load_weights(network: nn.Module, path: Path, kind: str) -> nn.Module:
    """`network`, frozen, with every weight from the file."""
    if not path.is_file():
        raise EvenhandError(f"There is no file {path}. Give the checkpoint of {kind}.")
    try:
        weights = torch.load(path, map_location="cpu", weights_only=True)
        network.load_state_dict({key.removeprefix("module."): weights[key] for key in weights})
    except OSError as error:
        raise EvenhandError(f"{path} can't be read: {error.strerror}. Copy it again.") from None
    except Exception:  # unpickling raises whatever a foreign file makes it run into
        raise EvenhandError(
            f"{path} is damaged, or holds something other than the weights of {kind}. "
            "Download it again."
        ) from None
    return network.eval().requires_grad_(False)
