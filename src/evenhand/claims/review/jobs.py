"""Slow work that the page starts, watches and may stop, while the review goes on."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Literal

from evenhand.claims.review.wording import for_page
from evenhand.claims.schema import Record
from evenhand.errors import EvenhandError
from evenhand.progress import watched_by

# Each takes one job at a time.
Lane = Literal["files", "concepts", "proposals", "detector", "actors", "validation", "results"]
_MOST_WARNINGS = 50


@dataclass(frozen=True)
class Outcome:
    message: str
    result: str | None = None  # a file to show or download, by its path under the results
    details: Record | None = None  # for the page to draw, such as questions to answer


class _Stopped(BaseException):
    """Passes through the library as Ctrl-C does, so that a training keeps its checkpoint."""


class Job(logging.Handler):
    """Keeps the warnings that its thread logs."""

    def __init__(self, number: int, title: str, work: Callable[[], Outcome]) -> None:
        super().__init__(logging.WARNING)
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self._run, args=[work], daemon=True)
        self.status: Record = {"number": number, "title": title, "state": "running", "warnings": []}

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self.thread.ident and len(self.status["warnings"]) < _MOST_WARNINGS:
            self.status["warnings"].append(for_page(record.getMessage()))

    def _run(self, work: Callable[[], Outcome]) -> None:
        logging.getLogger("evenhand").addHandler(self)
        try:
            with watched_by(self._watch):
                end = {"state": "done", **vars(work())}
        except _Stopped:
            end = {"state": "stopped", "message": "Stopped. Start it again to carry on."}
        except (EvenhandError, OSError) as error:
            end = {"state": "failed", "message": str(error)}
        except Exception as error:
            logging.getLogger("uvicorn.error").exception(self.status["title"])
            end = {"state": "failed", "message": f"Evenhand failed ({error!r}). Please report it."}
        finally:
            logging.getLogger("evenhand").removeHandler(self)
        self.status = self.status | end | {"message": for_page(end["message"])}

    def _watch(self, task: str, total: int) -> Callable[[int], None]:
        started, done = time.monotonic(), 0

        def advance(amount: int) -> None:
            nonlocal done
            if self.stopping.is_set():
                raise _Stopped
            done += amount
            left = (time.monotonic() - started) * (total - done) / done if done else None
            self.status = self.status | {"task": task, "done": done, "total": total, "left": left}

        advance(0)
        return advance


class Jobs:
    def __init__(self) -> None:
        self._latest: dict[Lane, Job] = {}
        self._numbers = count(time.time_ns() // 10**6)  # none returns after a restart
        self._lock = threading.Lock()

    def start(self, lane: Lane, title: str, work: Callable[[], Outcome]) -> Record:
        with self._lock:
            if (busy := self._latest.get(lane)) and busy.status["state"] == "running":
                raise EvenhandError(f"'{busy.status['title']}' is still running. Wait, or stop it.")
            job = self._latest[lane] = Job(next(self._numbers), title, work)
            job.thread.start()
        return job.status

    def statuses(self) -> dict[Lane, Record]:
        with self._lock:
            jobs = dict(self._latest)
        return {k: job.status | {"stopping": job.stopping.is_set()} for k, job in jobs.items()}

    def stop(self, lane: Lane) -> None:
        if job := self._latest.get(lane):
            job.stopping.set()

    def stop_all(self, seconds: float) -> None:
        for job in self._latest.values():
            job.stopping.set()
        for job in self._latest.values():
            job.thread.join(seconds)
