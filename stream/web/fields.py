"""The kinds of input and output that several routes share, with their limits."""

from typing import Annotated

from fastapi import HTTPException, Path, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from stream.storage.names import LONGEST_NAME

MOST_UPLOAD_BYTES = 50_000_000  # in one request; holds any phone's photo
LARGEST_NUMBER = 2**53 - 1  # that JavaScript holds exactly

Number = Annotated[int, Field(ge=1, le=LARGEST_NUMBER)]
NumberInPath = Annotated[int, Path(ge=1, le=LARGEST_NUMBER)]
# Lists and not tuples, which many OpenAPI tools cannot read.
Box = Annotated[list[int], Field(min_length=4, max_length=4, description="x, y, width and height in pixels.")]
Limit = Annotated[int, Query(ge=1, le=200, description="The most entries in a page.")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Named(Body):
    name: Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]


class NewName(Named):
    insist: Annotated[bool, Field(strict=True, description="Also if the shot seems to show someone else.")] = False
    new: Annotated[bool, Field(strict=True, description="Refuse a name that is enrolled already.")] = False


Version = Annotated[str | None, Query(description="As last read. If it has changed since, the answer is 409.")]


def refuse_if_stale(given: str | None, present: str) -> None:
    if given not in (None, present):
        raise HTTPException(409, "someone has changed this meanwhile; look at it again")


class Jpeg(Response):
    media_type = "image/jpeg"
