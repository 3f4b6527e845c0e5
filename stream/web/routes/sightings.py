"""The timeline of sightings, and users' reviews of them."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from stream.api import Farface
from stream.outputs.spreadsheet import as_csv
from stream.storage import Store
from stream.storage.timeline import Entry, Filter, Review
from stream.web.context import Shared, Stored
from stream.web.fields import Body, Box, Jpeg, Limit, NewName, Number, Version, refuse_if_stale
from stream.web.queries import Span
from stream.web.routes.people import Person, others_with_the_face, refuse_if_known

CURSOR = r"^-?[0-9]{1,16}(\.[0-9]{1,30})?(e-[0-9]{1,3})?_[0-9]{1,18}$"  # a Place

router = APIRouter(prefix="/sightings", tags=["sightings"])


class Sighting(BaseModel):
    """A `sighting` event as it stands after any review."""

    id: str
    camera: str
    track: str
    person: str | None
    person_id: int | None
    named: str | None = Field(description="Whom the recognizer named, before any review.")
    named_id: int | None
    review: Review | None
    score: float = Field(description="The recognizer's confidence in its own answer. A review does not change it.")
    reason: str | None = Field(description="Why there is no name.")
    start: str
    end: str
    frame: int
    box: Box
    offset: float | None
    file: str | None
    has_picture: bool = Field(description="False once the best shot has expired.")
    has_frame: bool
    outside_id: str | None
    visitor: str | None
    visits: int | None
    version: str = Field(description="Changes with its name and its review.")

    @classmethod
    def of(cls, entry: Entry) -> Sighting:
        version = f"{entry.person_id or 0}-{entry.review or ''}"
        return cls.model_validate(msgspec.structs.asdict(entry.event) | vars(entry) | {"version": version})


class EnrolledSighting(Sighting):
    lookalikes: list[Person] = Field(description="Others who seem to have the same face. It may get neither name.")
    earlier: list[str] = Field(description="The ids of other unnamed sightings that seem to be theirs.")


class SightingPage(BaseModel):
    items: list[Sighting]
    next: str | None


class Verdict(Body):
    person_id: Annotated[Number | None, Field(strict=True, description="Who it was; null for not the person named.")]


class Csv(StreamingResponse):
    media_type = "text/csv"


async def _filter(
    span: Span,
    person_id: Annotated[Number | None, Query()] = None,
    unnamed: Annotated[bool, Query(description="Only those without a name.")] = False,
    camera: str | None = None,
    visitor: str | None = None,
) -> Filter:
    return Filter(person_id, unnamed, camera, span.since, span.until, visitor)


Wanted = Annotated[Filter, Depends(_filter)]


@router.get("")
def list_sightings(
    store: Stored,
    wanted: Wanted,
    limit: Limit = 50,
    cursor: Annotated[str | None, Query(pattern=CURSOR, description="`next` from the page before.")] = None,
) -> SightingPage:
    """Sightings, newest first."""
    start, _, seq = (cursor or "").partition("_")
    found = store.timeline.page(wanted, limit + 1, (float(start), int(seq)) if cursor else None)
    following = "{!r}_{}".format(*found[limit - 1].place) if len(found) > limit else None
    return SightingPage(items=[Sighting.of(entry) for entry in found[:limit]], next=following)


@router.get(".csv", response_class=Csv)
def export_sightings(store: Stored, wanted: Wanted, span: Span) -> Csv:
    """Every sighting that passes the filters. Text that a spreadsheet would run as a formula gets a leading '."""
    rows = as_csv(store.timeline.pages(wanted), span.zone)
    return Csv(rows, headers={"Content-Disposition": 'attachment; filename="sightings.csv"'})


@router.get("/{sighting_id}")
def get_sighting(store: Stored, sighting_id: str) -> Sighting:
    return _find(store, sighting_id)


@router.delete("/{sighting_id}", status_code=204)
async def erase_sighting(context: Shared, sighting_id: str) -> None:
    """Erase a sighting, its picture and its features. It can't be undone."""
    await context.in_turn(lambda farface: farface.store.erase.sighting(sighting_id))


@router.get("/{sighting_id}/picture", response_class=Jpeg)
def get_picture(store: Stored, sighting_id: str) -> Jpeg:
    """The visit's best shot."""
    return Jpeg(store.faces.best_shot(sighting_id)[0])


@router.get("/{sighting_id}/frame", response_class=Jpeg)
def get_frame(store: Stored, sighting_id: str) -> Jpeg:
    """The whole picture, reduced, if `keep_frames` was on."""
    return Jpeg(store.faces.frame(sighting_id))


@router.put("/{sighting_id}/review")
def review(store: Stored, sighting_id: str, verdict: Verdict, version: Version = None) -> Sighting:
    """Confirm, correct or reject the name. The camera learns from it at once."""
    with store.database.transaction():
        refuse_if_stale(version, _find(store, sighting_id).version)
        person_id = verdict.person_id and store.people.get(verdict.person_id).id
        store.sightings.review(sighting_id, person_id)
    return _find(store, sighting_id)


@router.delete("/{sighting_id}/review")
def undo_review(store: Stored, sighting_id: str, version: Version = None) -> Sighting:
    """Go back to the recognizer's own answer."""
    with store.database.transaction():
        refuse_if_stale(version, (sighting := _find(store, sighting_id)).version)
        if sighting.review:
            store.sightings.undo_review(sighting_id)
    return _find(store, sighting_id)


@router.post("/{sighting_id}/enrolment")
async def enroll_sighting(
    context: Shared, sighting_id: str, body: NewName, version: Version = None
) -> EnrolledSighting:
    """Enrol the best shot under a new or known name, if it is large and sharp enough."""

    def enroll(farface: Farface) -> EnrolledSighting:
        refuse_if_stale(version, _find(farface.store, sighting_id).version)
        refuse_if_known(farface, body)
        result = farface.enroll_sighting(body.name, sighting_id, insist=body.insist)
        sighting = _find(farface.store, sighting_id)
        name = sighting.person or ""
        others, earlier = others_with_the_face(farface, result, name), result.earlier.get(name, [])
        return EnrolledSighting(**dict(sighting), lookalikes=others, earlier=earlier)

    return await context.in_turn(enroll)


def _find(store: Store, sighting_id: str) -> Sighting:
    return Sighting.of(store.timeline.one(sighting_id))
