"""The checks that every request passes before it is routed, and the headers that every reply carries."""

import ipaddress
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stream.storage.database import ACTOR
from stream.web.access import GUESS_SECONDS, TOKEN_FILE
from stream.web.context import Context
from stream.web.problems import problem

STATIC = Path(__file__).parent / "static"
PUBLIC = frozenset({"/healthz", "/signin", "/static/signin.js", "/static/base.css", "/static/icon.svg"})
READING = frozenset({"GET", "HEAD"})
NOT_FOR_VIEWERS = ("/api/sightings.csv", "/api/tokens", "/api/added-cameras")
CHALLENGE = {"WWW-Authenticate": "Bearer"}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self';"
        " base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",  # an erased face must not live on in a browser's cache
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, context: Context) -> None:
        self._app, self._context = app, context
        options = context.settings.console
        self._names = {_host_name(host) for host in ("localhost", options.host, *options.allowed_hosts)} - {""}
        self._signin_page = (STATIC / "signin.html").read_bytes()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> Response | None:
        name = _host_name(request.headers.get("host", ""))
        if name not in self._names and not _is_address(name):  # DNS rebinding needs a name
            return problem(400, "unknown host name; if it is this machine's, add it to console.allowed_hosts")
        if request.method not in READING and _is_cross_site(request):
            return problem(403, "changes from other sites are refused")
        if request.method in READING and request.scope["path"] in PUBLIC:
            return None
        return self._without_credential(request)

    def _without_credential(self, request: Request) -> Response | None:
        access, session = self._context.access, request.cookies.get(self._context.cookie, "")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            address = request.client.host if request.client else ""
            if access.is_locked_out(address):
                return problem(429, "too many wrong tokens; wait a minute", {"Retry-After": str(GUESS_SECONDS)})
            holder, session = access.holder(token.strip(), address, request.scope["path"] == "/api/session"), ""
        else:
            holder = access.of_session(session)
        if holder:
            request.state.holder, request.state.session = holder, session
            ACTOR.set(holder.name)
            return (
                None if holder.role == "admin" or _is_for_viewers(request) else problem(403, "a viewer may only look")
            )
        if "text/html" in request.headers.get("accept", ""):
            return HTMLResponse(self._signin_page, 401, CHALLENGE)
        return problem(401, f"needs the token from {TOKEN_FILE} in the data folder", CHALLENGE)


def _is_for_viewers(request: Request) -> bool:
    path = request.scope["path"]
    return path == "/api/session" or (request.method in READING and not path.startswith(NOT_FOR_VIEWERS))


def _is_cross_site(request: Request) -> bool:
    """Browsers say where a request comes from: in Sec-Fetch-Site on secure origins, and in Origin always."""
    if site := request.headers.get("sec-fetch-site"):
        return site != "same-origin"
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers["host"]


def _host_name(host: str) -> str:
    try:
        return (urlsplit(f"//{host}").hostname or "").removesuffix(".")
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
