"""The application: the API's routes, the console's pages and the health check, all behind the guard."""

import sqlite3
from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from recognizer.errors import InputError
from stream.web import problems
from stream.web.context import Context, Shared
from stream.web.guard import STATIC, Guard
from stream.web.queries import refuse_unknown_parameters
from stream.web.routes import (
    added_cameras,
    audit,
    cameras,
    events,
    identify,
    people,
    search,
    session,
    sightings,
    tokens,
    visitors,
)

MOST_JSON_BYTES = 256_000


pages = APIRouter(include_in_schema=False)


def create_app(context: Context) -> FastAPI:
    app = FastAPI(
        title="farface",
        version=version("farface"),
        summary="Enrol people, read and review sightings, and follow cameras.",
        openapi_url="/api/openapi.json",
        docs_url=None,  # both viewers load scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,
        max_body_size=MOST_JSON_BYTES,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={
            InputError: problems.refused,
            RequestValidationError: problems.invalid,
            sqlite3.OperationalError: problems.store_failed,
        },
    )
    app.state.context = context
    app.add_middleware(Guard, context=context)
    checks = [Depends(HTTPBearer(auto_error=False)), Depends(refuse_unknown_parameters)]  # the first only describes
    for resource in (
        people,
        identify,
        search,
        sightings,
        visitors,
        events,
        cameras,
        added_cameras,
        audit,
        session,
        tokens,
    ):
        app.include_router(resource.router, prefix="/api", dependencies=checks, responses=problems.DESCRIBED)
    app.include_router(pages)
    app.mount("/static", StaticFiles(directory=STATIC))
    return app


@pages.get("/")
async def index() -> FileResponse:
    return FileResponse(STATIC / "index.html")


@pages.get("/signin")
async def signin() -> FileResponse:
    return FileResponse(STATIC / "signin.html")


@pages.api_route("/healthz", methods=["GET", "HEAD"])
async def health(context: Shared) -> JSONResponse:
    if context.monitor and context.monitor.is_stalled:
        return JSONResponse({"status": "stalled"}, 503)
    return JSONResponse({"status": "ok"})
