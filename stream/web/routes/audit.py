"""The record of who was enrolled, corrected or erased, and when."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from stream.storage.audit import Change, changes
from stream.web.context import Stored
from stream.web.fields import Limit, Number

router = APIRouter(tags=["audit"])


class ChangePage(BaseModel):
    items: list[Change]
    next: int | None


@router.get("/audit")
def list_changes(
    store: Stored,
    limit: Limit = 50,
    cursor: Annotated[Number | None, Query(description="`next` from the page before.")] = None,
) -> ChangePage:
    """Changes made here, by the command line or from Python, newest first. Erased people appear by number alone."""
    found = changes(store.database, limit + 1, cursor)
    return ChangePage(items=found[:limit], next=found[limit - 1].id if len(found) > limit else None)
