"""Put the routes and the page together behind the guard."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from evenhand.claims.review.detectors import Detectors
from evenhand.claims.review.jobs import Jobs
from evenhand.claims.review.project import StorageError
from evenhand.claims.review.results import Results
from evenhand.claims.review.steps import ConflictError
from evenhand.claims.review.web.guard import Guard
from evenhand.claims.review.web.managing import project_routes
from evenhand.claims.review.web.reviewing import review_routes
from evenhand.claims.review.web.uploading import upload_routes
from evenhand.errors import EvenhandError

# Windows' registry may name others, and the browser is told not to guess.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_STATUSES = {ConflictError: 409, StorageError: 503}


def create_app(detectors: Detectors, jobs: Jobs, scratch: Path, port: int) -> FastAPI:
    """`scratch` is a temporary folder for uploads and results."""
    project, results = detectors.project, Results(detectors.project, scratch / "results")
    results.folder.mkdir()
    app = FastAPI(openapi_url=None, telemetry={"auto_configure": False})
    app.add_middleware(Guard, port=port, identity=project.setting("identity"))
    app.include_router(review_routes(project))
    app.include_router(project_routes(project, detectors, results, jobs))
    app.include_router(upload_routes(project, scratch / "uploads", jobs))
    app.mount("/results", StaticFiles(directory=results.folder))
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    for kind in (EvenhandError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    return app


def _explain(request: Request, error: Exception) -> JSONResponse:
    message = str(error)
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        message = f"'{fault['loc'][-1]}': {fault['msg']}."
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400)
    return JSONResponse({"error": message}, status)
