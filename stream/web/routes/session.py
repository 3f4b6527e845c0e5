"""Trading the token for a browser's cookie."""

from fastapi import APIRouter, Request, Response

from stream.web.access import SESSION_SECONDS
from stream.web.context import Shared

router = APIRouter(prefix="/session", tags=["session"])


@router.post("", status_code=204)
async def sign_in(context: Shared, request: Request, response: Response) -> None:
    """Get a cookie that stands in for the token, for 30 days or until the server stops."""
    # Behind a proxy that ends TLS, only the origin shows that the browser uses it.
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    session = request.state.session or context.access.open_session()
    response.set_cookie(context.cookie, session, SESSION_SECONDS, secure=secure, httponly=True, samesite="strict")


@router.delete("", status_code=204)
async def sign_out(context: Shared, request: Request, response: Response) -> None:
    """End the cookie's session."""
    context.access.end_session(request.cookies.get(context.cookie, ""))
    response.delete_cookie(context.cookie)
