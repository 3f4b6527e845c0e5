"""Naming the faces in a photo."""

from fastapi import APIRouter, UploadFile
from pydantic import BaseModel, Field

from stream.web.context import Shared
from stream.web.fields import MOST_UPLOAD_BYTES, Box

router = APIRouter(tags=["people"], max_body_size=MOST_UPLOAD_BYTES)


class Match(BaseModel, from_attributes=True):
    person: str | None
    score: float
    box: Box
    reason: str | None = Field(description="Why there is no name.")


@router.post("/identify")
async def identify(context: Shared, photo: UploadFile) -> list[Match]:
    """Name the faces in a photo, widest first. Nothing is stored."""
    matches = await context.in_turn(lambda farface: farface.identify(photo.file.read()))
    return [Match.model_validate(match) for match in matches]
