"""Get usable answers: from batch files, the cache or the server, side by side and in order."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from evenhand.claims.llm.answers import Checked
from evenhand.claims.llm.batch_files import Answers
from evenhand.claims.llm.chat import NotAnswered, Reply, Request, Unusable
from evenhand.claims.llm.reply_cache import ReplyCache
from evenhand.claims.llm.server import Address, Server
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)

T = TypeVar("T")

_FAILURES_AT_FIRST, _FAILURES_LATER = 5, 25  # articles in a row, after which a run stops
_AHEAD = 4  # articles for each thread, so that one slow answer doesn't hold up the others
_SECONDS_BETWEEN_LINES = 30


@dataclass(frozen=True)
class Question(Generic[T]):
    request: Request
    read: Callable[[str], Checked[T]]


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """The answers to all questions about one article, or why one has none."""

    found: Sequence[T] = ()
    faults: Sequence[str] = ()
    served: str | None = None  # what the server calls the model, often with its version
    failure: NotAnswered | None = None


class Missing(NotAnswered):
    """The batch files hold no answer to a request, and there is no server to ask."""

    def __init__(self, request: Request, cause: str, advice: str = "") -> None:
        super().__init__(cause, advice)
        self.request = request


class Asker:
    """One run of questions. It sends nothing once a fault has shown that nothing can succeed."""

    def __init__(self, address: Address | None, answers: Answers, parallel: int = 1) -> None:
        self._answers, self._parallel = answers, parallel
        self._live = (Server(address), ReplyCache(address.url)) if address else None
        self._lock, self._tally = threading.Lock(), Counter[str]()
        self._turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._stop: Exception | None = None
        self._unusable: set[str] = set()

    def outcomes(
        self, articles: Iterable[Sequence[Question[T]]]
    ) -> Generator[Outcome[T], None, None]:
        """Yield an outcome for each article's questions, in order."""
        waiting: deque[list[AsyncResult[Outcome[T]]]] = deque()
        stream, failures, allowed = iter(articles), 0, _FAILURES_AT_FIRST
        with self._threads() as pool:
            while True:
                while len(waiting) <= _AHEAD * self._parallel:
                    if (questions := next(stream, None)) is None:
                        break
                    waiting.append([pool.apply_async(self.outcome, (q,)) for q in questions])
                if not waiting:
                    return
                parts = [self._awaited(each) for each in waiting.popleft()]
                outcome = _joined(parts)
                if outcome.failure and self._live:
                    if (failures := failures + 1) == allowed:
                        self._forget_unusable()
                        raise EvenhandError(
                            f"Stopped, as {failures} articles in a row could not be coded. With "
                            f"the last, {outcome.failure}"
                        )
                elif parts:
                    failures, allowed = 0, _FAILURES_LATER
                if not waiting:  # the caller may never ask for what follows the last
                    self._forget_unusable()
                    self._log_usage()
                yield outcome

    def outcome(self, question: Question[T]) -> Outcome[T]:
        """Return the answer to one question. One that is unusable is asked for again, once."""
        request, fault = question.request, None
        while True:
            try:
                reply = self._reply(request, fault)
                checked = question.read(reply.text(request))
                return Outcome(checked.found, checked.faults, reply.model)
            except Unusable as error:
                if fault:
                    self._unusable.update([question.request.id, request.id])
                    cause = f"the model was asked twice, and {error.cause}"
                    return Outcome(failure=NotAnswered(cause, error.advice))
                request, fault = request.again(error), error
            except NotAnswered as error:
                return Outcome(failure=error)

    def _reply(self, request: Request, fault: Unusable | None) -> Reply:
        given = self._answers.get(request.id)
        if isinstance(given, Reply):
            self._count(given, "files")
            return given
        if not self._live:
            if why := given or fault:
                raise Missing(request, why.cause, why.advice)
            raise Missing(request, "the files hold no answer for it")
        server, cache = self._live
        with self._lock:
            turn = self._turns.setdefault(request.id, threading.Semaphore())
        with turn:  # of two equal requests, the second finds the first one's reply
            if self._stop:
                raise self._stop
            try:
                if reply := cache.get(request):
                    self._count(reply, "cache")
                    return reply
                cache.add(request, reply := server.reply(request))
            except EvenhandError as error:
                self._stop = error
                raise
        self._count(reply, "server")
        return reply

    @contextmanager
    def _threads(self) -> Iterator[ThreadPool]:
        pool = ThreadPool(self._parallel)  # its threads are daemons, so a second Ctrl-C ends them
        self._logged = time.monotonic()
        try:
            yield pool
        except KeyboardInterrupt:
            log.info("Waiting for the answers under way, to keep them. Ctrl-C again gives them up.")
            raise
        finally:
            self._stop = self._stop or EvenhandError("The run was stopped.")
            pool.close()
            pool.join()
            if self._live:
                self._live[0].close()

    def _awaited(self, result: "AsyncResult[Outcome[T]]") -> Outcome[T]:
        while not result.ready():
            result.wait(1)
            if time.monotonic() - self._logged >= _SECONDS_BETWEEN_LINES:
                self._log_usage()
        return result.get()

    def _forget_unusable(self) -> None:
        """Let the next run ask again, since the server may have been put right by then."""
        if self._live:
            self._live[1].forget(list(self._unusable))

    def _count(self, reply: Reply, source: str) -> None:
        with self._lock:
            self._tally[source] += 1
            if reply.usage and source != "cache":
                self._tally["read"] += reply.usage.prompt_tokens or 0
                self._tally["written"] += reply.usage.completion_tokens or 0

    def _log_usage(self) -> None:
        tally, self._logged = self._tally, time.monotonic()
        sources = [f"{tally[s]:,} from the {s}" for s in ("server", "cache", "files") if tally[s]]
        text = f"Answers: {', '.join(sources) or 'none'}."
        if tally["read"]:
            text += f" Tokens used: {tally['read']:,} read and {tally['written']:,} written."
        log.info(text)


def _joined(parts: Sequence[Outcome[T]]) -> Outcome[T]:
    """Return the outcome for an article. With one excerpt missing, its coding isn't complete."""
    if failed := next((each for each in parts if each.failure), None):
        return failed
    return Outcome(
        [each for part in parts for each in part.found],
        [each for part in parts for each in part.faults],
        parts[0].served if parts else None,
    )
