"""Run a job on Ray Data. Chunks and results travel through Ray, so no disk need be shared."""

import json
import logging
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from logging.handlers import BufferingHandler
from math import ceil
from pathlib import Path
from typing import Any
from unittest.mock import patch

from evenhand.claims.batch.detect import (
    DetectJob,
    Numbered,
    Result,
    Results,
    open_database,
    packed,
    unpacked,
)
from evenhand.errors import EvenhandError, first_line, needs_extra

log = logging.getLogger(__name__)

Row = dict[str, Any]

_MEMORY_FOR_A_WORKER = 1_200_000_000


@dataclass(frozen=True)
class Cluster:
    address: str
    workers: int | None

    def __post_init__(self) -> None:
        require_ray()

    def results(self, job: DetectJob, waiting: Numbered, work: Path) -> Results:
        shelf = work / "waiting.sqlite"
        try:
            size = _shelve(waiting, shelf)
            with connected(self.address, self.workers):
                yield from _received(self._rows(job, shelf, size))
        finally:
            shelf.unlink(missing_ok=True)

    def plan(self, device: str | None, resources: Row, chunks: int) -> tuple[int, float]:
        """Return the number of workers, and the share of a GPU that each asks for."""
        gpus = resources.get("GPU", 0) if (device or "cuda").startswith("cuda") else 0
        # Ray also counts Apple's GPU, and one that the installed torch can't use.
        gpus = gpus if gpus >= 1 and _workers_have_cuda() else 0
        room = min(gpus or resources.get("CPU", 1), resources["memory"] / _MEMORY_FOR_A_WORKER)
        workers = min(chunks, self.workers or max(1, int(room)))
        if gpus and self.address == "local":  # it can't grow, so further workers share a GPU
            return workers, 1 / max(1, ceil(workers / gpus))
        return workers, int(bool(gpus))

    def _rows(self, job: DetectJob, shelf: Path, size: int) -> Iterator[Row]:
        import ray.data

        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        context.issue_detectors_config.detectors = []  # they would ask the dashboard
        context.max_consecutive_actor_init_deaths = 3
        workers, gpus = self.plan(job.device, ray.cluster_resources(), size)
        log.info(f"Workers on Ray: {workers:,}.")
        here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
        pool = ray.data.ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers)
        # Fetching asks for no core, or it would wait for ever for those that the workers hold.
        chunks = ray.data.from_items(list(range(size)), override_num_blocks=size).map(
            partial(_fetch, shelf),
            num_cpus=0,
            label_selector=here,
            compute=ray.data.TaskPoolStrategy(1),
        )
        try:
            yield from chunks.map(
                Worker, fn_constructor_args=[job], num_cpus=1, num_gpus=gpus, compute=pool
            ).iter_rows()
        except ray.exceptions.RayError as error:
            raise EvenhandError(
                f"Ray stopped: {str(error).strip().splitlines()[-1]} What is finished is kept: put "
                "that right and run the command again."
            ) from error


def _has_cuda() -> bool:
    from evenhand.device import claims_device

    return claims_device().type == "cuda"


def _workers_have_cuda() -> bool:
    """Ask a machine with a GPU, since the one that runs the command may have none."""
    import ray

    return bool(ray.get(ray.remote(num_gpus=1)(_has_cuda).remote()))


class Worker:
    """A process that codes chunks. If one dies, Ray starts another and gives it those chunks."""

    def __init__(self, job: DetectJob) -> None:
        self._job = job
        self._warnings = BufferingHandler(capacity=1000)
        self._warnings.setLevel(logging.WARNING)
        logging.getLogger("evenhand").addHandler(self._warnings)

    def __call__(self, row: Row) -> Row:
        chunk = row["number"], unpacked(row["articles"])
        try:
            ((number, articles, tally),) = self._job.results([chunk])
            reply = {
                "number": number,
                "articles": articles,
                "tally": json.dumps(tally),
                "error": "",
            }
        except EvenhandError as error:
            reply = {"error": str(error)}
        warnings = [record.getMessage() for record in self._warnings.buffer]
        return reply | {"warnings": "\n".join(warnings)}


def _received(rows: Iterator[Row]) -> Iterator[Result]:
    warned: set[str] = set()
    for row in rows:
        for warning in set(row["warnings"].splitlines()) - warned:
            log.warning("%s", warning)
            warned.add(warning)
        if row["error"]:
            raise EvenhandError(row["error"])
        yield Result(int(row["number"]), row["articles"], Counter(json.loads(row["tally"])))


def _shelve(waiting: Numbered, shelf: Path) -> int:
    shelf.unlink(missing_ok=True)
    with open_database(shelf) as database, database:
        database.execute("CREATE TABLE chunks (number INTEGER, articles BLOB)")
        rows = ((number, packed(chunk)) for number, chunk in waiting)
        return database.executemany("INSERT INTO chunks VALUES (?, ?)", rows).rowcount


def _fetch(shelf: Path, row: Row) -> Row:
    with open_database(shelf) as database:
        query = "SELECT number, articles FROM chunks WHERE rowid = ?"
        number, articles = database.execute(query, (int(row["item"]) + 1,)).fetchone()
    return {"number": number, "articles": articles}


_QUIET = {"RAY_DATA_LOG_LEVEL": "ERROR", "RAY_BACKEND_LOG_LEVEL": "fatal"}  # unless they are set
_UNREPORTED = {"RAY_USAGE_STATS_ENABLED": "0"}
# Despite its name, this keeps Ray to the loopback address on Linux too.
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def require_ray() -> None:
    if not find_spec("ray"):
        raise EvenhandError(f"--engine ray {needs_extra('ray')}.")


@contextmanager
def connected(address: str, cpus: int | None) -> Iterator[None]:
    """Connect to Ray for the block. The address "local" is a new cluster with so many `cpus`."""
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
