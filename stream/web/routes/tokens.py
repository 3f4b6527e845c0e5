"""Named tokens. Only an admin sees them."""

from fastapi import APIRouter
from pydantic import BaseModel

from stream.storage.tokens import Role
from stream.web.context import Stored
from stream.web.fields import Named

router = APIRouter(prefix="/tokens", tags=["tokens"])


class Token(Named):
    role: Role


class Secret(BaseModel):
    token: str


@router.get("")
def list_tokens(store: Stored) -> list[Token]:
    return [Token(name=holder.name, role=holder.role) for holder in store.tokens.all()]


@router.post("")
def add_token(store: Stored, body: Token) -> Secret:
    """The token is shown only this once. A viewer can change and export nothing."""
    return Secret(token=store.tokens.add(body.name, body.role))


@router.delete("", status_code=204)
def revoke_token(store: Stored, name: str) -> None:
    """Its sign-ins end with it."""
    store.tokens.revoke(name)
