"""Share the processor's cores between large jobs and small ones."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch


@contextmanager
def thread_pool(size: int) -> Iterator[ThreadPoolExecutor]:
    """Yield a pool that drops waiting jobs at the end, so that Ctrl-C doesn't wait for them."""
    pool = ThreadPoolExecutor(size, initializer=_give_torch, initargs=(torch.get_num_threads(),))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _give_torch(threads: int) -> None:
    """Set a new thread's number, or it would keep the last, which may be that of `one_thread`."""
    torch.get_num_threads()  # only its first use reads that number
    torch.set_num_threads(threads)


@contextmanager
def one_thread() -> Iterator[None]:
    """Run a small network on one thread: beside a busy pool, several would wait on each other."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
