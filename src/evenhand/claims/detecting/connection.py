"""Join a Ray cluster, or start one that talks to nothing outside this machine."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from unittest.mock import patch

from evenhand.errors import EvenhandError, first_line, needs_extra

_QUIET = {"RAY_DATA_LOG_LEVEL": "ERROR", "RAY_BACKEND_LOG_LEVEL": "fatal"}  # unless they are set
_UNREPORTED = {"RAY_USAGE_STATS_ENABLED": "0"}
# Despite its name, this keeps Ray to the loopback address on Linux too.
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def require_ray() -> None:
    if not find_spec("ray"):
        raise EvenhandError(f"--engine ray {needs_extra('ray')}.")


@contextmanager
def connected(address: str, cpus: int | None) -> Iterator[None]:
    """The address "local" is a new cluster with so many `cpus`, which ends with the block."""
    is_own = address == "local"
    settings = _QUIET | dict(os.environ) | _UNREPORTED
    with patch.dict(os.environ, settings | _LOOPBACK if is_own else settings):
        import ray  # it reads those variables now

        try:
            _start(cpus) if is_own else _join(address)
            yield
        finally:
            ray.shutdown()


def _join(address: str) -> None:
    import ray

    if "://" in address:
        raise EvenhandError(
            f"Ray Data doesn't work through '{address}'. Run this command on one of the cluster's "
            "machines, with --address auto."
        )
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise EvenhandError(
            f"Found no Ray cluster at '{address}' ({first_line(error)}) Start it with "
            "`ray start`, or leave --address out to use only this machine."
        ) from None


def _start(cpus: int | None) -> None:
    import ray
    from ray._private.node import Node

    # Even with the dashboard and usage reporting off, the API server asks the clouds' metadata
    # addresses where it is. So does the search for TPUs. Ray Data needs neither.
    with patch.object(Node, "start_api_server"):
        ray.init(
            "local",
            num_cpus=cpus,
            resources={"TPU": 0},
            object_store_memory=200_000_000,  # it holds only the chunks under way
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )
