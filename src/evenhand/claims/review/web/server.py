"""Serve a project on 127.0.0.1 until Ctrl-C."""

import errno
import logging
import signal
import socket
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn

from evenhand.claims.review.detectors import Detectors
from evenhand.claims.review.jobs import Jobs
from evenhand.claims.review.web.app import create_app
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)

# The same address each time, so that an open tab carries on after a restart.
_USUAL_PORTS = range(8642, 8662)


def listen(port: int | None) -> socket.socket:
    for candidate in _USUAL_PORTS if port is None else [port]:
        try:
            return socket.create_server(("127.0.0.1", candidate))
        except OSError as error:
            cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
    raise EvenhandError(f"Can't listen on port {candidate}: {cause}. Choose another with --port.")


def serve(detectors: Detectors, listener: socket.socket, open_browser: bool) -> None:
    port, jobs = listener.getsockname()[1], Jobs()
    address = f"http://127.0.0.1:{port}/"
    # Or an answer in two pieces waits 40 ms for the first to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with tempfile.TemporaryDirectory(prefix="evenhand-", ignore_cleanup_errors=True) as scratch:
        app = create_app(detectors, jobs, Path(scratch), port)
        config = uvicorn.Config(
            app, lifespan="off", ws="none", log_level="warning", timeout_graceful_shutdown=3
        )
        print(f"Review {detectors.project.path} at {address}", flush=True)
        log.info("Leave this window open while you work. Ctrl-C ends it; decisions are saved.")
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        _end_as_on_ctrl_c()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
        jobs.stop_all(seconds=10)


def _end_as_on_ctrl_c() -> None:
    """Most people close the window, and no export should stay behind in the temporary folder."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGBREAK"):  # Windows' word for it
        signal.signal(signal.SIGBREAK, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
