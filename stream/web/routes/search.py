"""Searching the stored sightings for a face, to list, export or erase them."""

import io
import zipfile
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Response, UploadFile
from pydantic import BaseModel, Field

from stream.api import Farface, SearchResult
from stream.tasks.export import exported_files
from stream.web.context import Shared, Stored
from stream.web.fields import MOST_UPLOAD_BYTES, Body, Number
from stream.web.routes.people import Count
from stream.web.routes.sightings import Sighting

router = APIRouter(prefix="/search", tags=["search"], max_body_size=MOST_UPLOAD_BYTES)


class FoundSighting(Sighting):
    likeness: float | None = Field(description="Up to 1. Null where only its name says whose it is.")


class Result(BaseModel):
    person: str | None = Field(description="The enrolled person whose face it is, if anyone's.")
    items: list[FoundSighting]


class Chosen(Body):
    ids: list[str] = Field(description="Of sightings, as a search gave them.")


class Zip(Response):
    media_type = "application/zip"


async def _search(
    photo: UploadFile | None = None, person_id: Annotated[Number | None, Form()] = None
) -> Callable[[Farface], SearchResult]:
    def search(farface: Farface) -> SearchResult:
        person = None if person_id is None else farface.store.people.get(person_id).name
        return farface.find(photo.file.read() if photo else None, person=person)

    return search


Wanted = Annotated[Callable[[Farface], SearchResult], Depends(_search)]


@router.post("")
async def find(context: Shared, search: Wanted) -> Result:
    """The sightings of the face in `photo`, or of the person `person_id`, oldest first. The history records it."""
    result = await context.in_turn(search)
    items = [FoundSighting(**dict(Sighting.of(each.entry)), likeness=each.likeness) for each in result.sightings]
    return Result(person=result.person, items=items)


@router.post(".zip", response_class=Zip)
async def export_found(context: Shared, search: Wanted) -> Zip:
    """The same, with their pictures, as for an access request."""

    def pack(farface: Farface) -> bytes:
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:  # in memory: no face may reach a temporary file
            for name, data in exported_files(farface.store, search(farface)):
                archive.writestr(name, data)
        return content.getvalue()

    return Zip(await context.in_turn(pack), headers={"Content-Disposition": 'attachment; filename="sightings.zip"'})


@router.post("/erasure")
def erase_found(store: Stored, body: Chosen) -> Count:
    """Erase these sightings with their faces. It can't be undone."""
    return Count(sightings=store.erase.sightings(body.ids))
