"""The recorder as one web application."""

import sqlite3
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from ccfqa.errors import CcfqaError
from ccfqa.recorder import joining, recording
from ccfqa.stages.build import Build
from ccfqa.stages.takes import Refused

MAX_FORM_BYTES = 20_000


def create(build: Build) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.include_router(joining.routes(build))
    app.include_router(recording.routes(build))
    app.mount("/static", StaticFiles(packages=[("ccfqa.recorder", "static")]))
    studio = urlsplit(build.workspace.studio_public_url)
    headers = {
        "Content-Security-Policy": "default-src 'self'; media-src 'self' blob:; base-uri 'none'; "
        f"frame-ancestors {studio.scheme}://{studio.netloc}",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }

    @app.middleware("http")
    async def guard(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        is_form = request.method == "POST" and not request.url.path.endswith("/takes")
        if is_form and int(request.headers.get("content-length", MAX_FORM_BYTES + 1)) > MAX_FORM_BYTES:
            return JSONResponse({"detail": f"A form is limited to {MAX_FORM_BYTES} bytes."}, 413)
        response = await call_next(request)
        response.headers.update(headers)
        return response

    @app.get("/health")
    def health() -> str:
        return build.id

    @app.exception_handler(Refused)
    def refused(_: Request, error: Refused) -> Response:
        return JSONResponse(
            {"phrase": error.phrase, "detail": str(error)}, recording.STATUS.get(error.phrase, 409)
        )

    # The page keeps a take until it is acknowledged, so a full disk or a broken setting loses nothing.
    @app.exception_handler(CcfqaError)
    @app.exception_handler(OSError)
    @app.exception_handler(sqlite3.OperationalError)
    def unavailable(_: Request, error: Exception) -> Response:
        recording.log.error("Cannot serve a request: %s", error)
        return JSONResponse(
            {"phrase": "offline", "detail": "The recorder cannot work now. Tell the team."}, 503
        )

    return app
