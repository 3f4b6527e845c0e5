"""Every error is JSON with one line of text in `detail`."""

import logging
import sqlite3
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from recognizer.errors import InputError
from stream.storage.faces import NoSuchSighting
from stream.storage.people import NoSuchPerson

SCHEMA = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
DESCRIBED: dict[int | str, dict[str, Any]] = {
    status: {"description": meaning, "content": {"application/json": {"schema": SCHEMA}}}
    for status, meaning in {
        "401": "The token is missing or wrong",
        "404": "No such person, sighting or camera",
        "409": "It has been changed since the `version` that was given",
        "422": "The input is refused",
        "4XX": "Malformed, too large, from another site, not for a viewer, or after too many wrong tokens",
        "503": "The database is full or busy",
    }.items()
}

log = logging.getLogger(__name__)


def problem(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)


async def refused(_: Request, error: InputError) -> JSONResponse:
    return problem(404 if isinstance(error, NoSuchPerson | NoSuchSighting) else 422, str(error))


async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
    first = error.errors()[0]
    return problem(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}")


async def store_failed(_: Request, error: sqlite3.OperationalError) -> JSONResponse:
    log.warning("the database failed: %s", error)
    return problem(503, f"the database failed: {error}")
