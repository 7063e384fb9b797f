"""Serve a project's review page on 127.0.0.1, behind a guard against other sites."""

import errno
import logging
import mimetypes
import re
import signal
import socket
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evenhand.claims.project.database import StorageError
from evenhand.claims.review.detectors import Detectors
from evenhand.claims.review.editing import ConflictError
from evenhand.claims.review.jobs import Jobs
from evenhand.claims.review.likely_concepts import LikelyConcepts
from evenhand.claims.review.results import Results
from evenhand.claims.review.routes.coding import coding_routes
from evenhand.claims.review.routes.entities import entity_routes
from evenhand.claims.review.routes.jobs import job_routes
from evenhand.claims.review.routes.project import project_routes
from evenhand.claims.review.routes.uploads import upload_routes
from evenhand.claims.review.wording import for_page
from evenhand.errors import EvenhandError
from evenhand.limits import Limit

log = logging.getLogger(__name__)

# Only the review page may talk to the server: no other site can read or change a project.

REQUEST_SIZE = Limit("EVENHAND_MAX_REQUEST_BYTES", 10_000_000, "bytes for a request")
UPLOAD_SIZE = Limit("EVENHAND_MAX_UPLOAD_BYTES", 2_000_000_000, "bytes for an upload")

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")  # a tunnel may use any port
_PAGE_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
# A report or a network runs its own script, so it is kept apart from the project.
_RESULT_POLICY = (
    "sandbox allow-scripts allow-downloads; default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data: blob:; frame-ancestors 'self'"
)


class Guard:
    def __init__(self, app: ASGIApp, identity: str) -> None:
        self._app, self._identity = app, identity

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                is_result = scope["path"].startswith("/results/")
                MutableHeaders(scope=message).update(
                    {
                        "Content-Security-Policy": _RESULT_POLICY if is_result else _PAGE_POLICY,
                        "Cross-Origin-Resource-Policy": "same-origin",
                        "X-Content-Type-Options": "nosniff",
                        "Cache-Control": "no-store",
                    }
                )
            await send(message)

        refusal = self._refusal(scope["path"], Headers(scope=scope))
        answer = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await answer(scope, receive, send_with_policy)

    def _refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "")
        if not _OWN_HOST.fullmatch(host):  # another site's name may be made to point here
            return 403, "Open this page at 127.0.0.1."
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"
        if is_foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "Other sites may not use this project."
        if headers.get("x-project", self._identity) != self._identity:
            return 412, "Another project is now open at this address. Reload the page."
        if "transfer-encoding" in headers:
            return 411, "A request must say how long it is."
        limit = UPLOAD_SIZE if path.startswith("/api/uploads/") else REQUEST_SIZE
        if int(headers.get("content-length", 0)) > limit.value:
            return 413, str(limit.refusal("What was sent"))
        return None


# Put the routes and the page together behind the guard.

# Windows' registry may name others, and the browser is told not to guess.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_STATUSES = {ConflictError: 409, StorageError: 503}


def create_app(detectors: Detectors, jobs: Jobs, scratch: Path) -> FastAPI:
    """`scratch` is a temporary folder for uploads and results."""
    project, results = detectors.project, Results(detectors.project, scratch / "results")
    results.folder.mkdir()
    app = FastAPI(openapi_url=None, telemetry={"auto_configure": False})
    app.add_middleware(Guard, identity=project.setting("identity"))
    likely = LikelyConcepts(detectors)
    for routes in (
        coding_routes(project, likely),
        project_routes(detectors),
        entity_routes(project),
        job_routes(detectors, likely, results, jobs),
        upload_routes(project, scratch / "uploads", jobs),
    ):
        app.include_router(routes, prefix="/api")
    app.mount("/results", StaticFiles(directory=results.folder))
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    for kind in (EvenhandError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_exception_handler(404, _not_found)
    return app


def _not_found(request: Request, error: Exception) -> PlainTextResponse:
    is_result = request.url.path.startswith("/results/")
    cause = (
        "Results last until Evenhand is closed. Make this one again"
        if is_result
        else "Nothing is here. Go on"
    )
    return PlainTextResponse(f"{cause} on the project page, {request.base_url}", 404)


def _explain(request: Request, error: Exception) -> JSONResponse:
    message = str(error)
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        message = f"'{fault['loc'][-1]}': {fault['msg']}."
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400)
    return JSONResponse({"error": for_page(message)}, status)


# Serve a project on 127.0.0.1 until Ctrl-C.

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
        app = create_app(detectors, jobs, Path(scratch))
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
