"""Progress with time left, on standard error: a bar in a terminal, plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

_SECONDS_BETWEEN_LINES = 15
_console = Console(stderr=True)

Watcher = Callable[[str, int], Callable[[int], None]]  # given a task and its work left
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    """Send this thread's progress elsewhere, such as to a page. Raise there to stop the work."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def progress(task: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Show a task's progress, and yield a function to call with each amount of work finished."""
    if watcher := _watcher.get():
        yield watcher(task, total - done)
        return
    if _console.is_terminal:
        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        with Progress(*columns, console=_console, transient=True, redirect_stdout=False) as bar:
            task_id = bar.add_task(task, total=total, completed=done)
            yield lambda amount: bar.advance(task_id, amount)
        return

    started = printed = time.monotonic()
    done_before = done

    def advance(amount: int) -> None:
        nonlocal done, printed
        done += amount
        now = time.monotonic()
        if now - printed >= _SECONDS_BETWEEN_LINES and done > done_before:
            printed = now
            left = timedelta(seconds=round((now - started) * (total - done) / (done - done_before)))
            print(f"{task}: {done:,} of {total:,}, {left} left", file=sys.stderr, flush=True)

    yield advance
