"""Trading a token for a browser's cookie, and what a page must know of the server."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from stream.storage.tokens import Role
from stream.web.access import SESSION_SECONDS, ends_of
from stream.web.context import Shared, Stored

router = APIRouter(prefix="/session", tags=["session"])


class Session(BaseModel):
    name: str = Field(description="Of the token.")
    role: Role
    adapt: bool = Field(description="Whether cameras learn.")
    starts_cameras: bool = Field(description="Whether a camera that is added here starts at once.")
    changes: int = Field(description="Rises with each change that a user makes, from anywhere.")
    sightings: int = Field(description="Rises with each new sighting.")


@router.get("")
def get_session(context: Shared, store: Stored, request: Request) -> Session:
    """Who you are, and two counters by which a page knows when to read again."""
    changes = store.database.revision + (store.database.value("SELECT max(id) FROM audit") or 0)
    return Session(
        name=request.state.holder.name,
        role=request.state.holder.role,
        adapt=context.settings.adapt,
        starts_cameras=bool(context.monitor and context.monitor.is_reloadable),
        changes=changes,
        sightings=store.sightings.last_seq,
    )


@router.post("", status_code=204)
async def sign_in(context: Shared, request: Request, response: Response) -> None:
    """Get a cookie that stands in for the token, for 30 days or until the token is revoked."""
    # Behind a proxy that ends TLS, only the origin shows that the browser uses it.
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    session = request.state.session or context.access.open_session(request.state.holder)
    response.set_cookie(context.cookie, session, SESSION_SECONDS, secure=secure, httponly=True, samesite="strict")


@router.delete("", status_code=204)
def sign_out(context: Shared, store: Stored, request: Request, response: Response) -> None:
    """End the cookie's session."""
    if session := request.state.session:
        store.tokens.sign_out(session.rpartition(".")[0], ends_of(session))
    response.delete_cookie(context.cookie)
