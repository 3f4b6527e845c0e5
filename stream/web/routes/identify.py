"""Naming the faces in a photo."""

from fastapi import APIRouter, UploadFile

from stream.api import Match
from stream.web.context import Shared
from stream.web.fields import MOST_UPLOAD_BYTES

router = APIRouter(tags=["people"], max_body_size=MOST_UPLOAD_BYTES)


@router.post("/identify")
async def identify(context: Shared, photo: UploadFile) -> list[Match]:
    """Name the faces in a photo, widest first. Nothing is stored."""
    return await context.in_turn(lambda farface: farface.identify(photo.file.read()))
