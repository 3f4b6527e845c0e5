"""Who came in a span of time: enrolled people, and unnamed visitors."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from stream.api import Farface
from stream.core.events import timestamp
from stream.storage.timeline import Filter
from stream.web.context import Shared, Stored
from stream.web.fields import Body, Limit, NewName, Number
from stream.web.queries import Span
from stream.web.routes.people import Count, Person, refuse_if_known

router = APIRouter(tags=["visitors"])


class Presence(BaseModel):
    person_id: int
    person: str
    outside_id: str | None
    first: str
    last: str
    visits: int


class Visitor(BaseModel):
    id: str
    visits: int = Field(description="Those whose faces are still kept.")
    first: str
    last: str
    latest_sighting: str
    muted: bool


class Muting(Body):
    muted: Annotated[bool, Field(strict=True)]


class Identity(Body):
    person_id: Annotated[Number, Field(strict=True)]


@router.get("/presence")
def list_presence(store: Stored, span: Span) -> list[Presence]:
    """Each enrolled person who was seen in this time, first and last."""
    found = store.timeline.presence(Filter(since=span.since, until=span.until))
    return [Presence.model_validate(vars(p) | {"first": timestamp(p.first), "last": timestamp(p.last)}) for p in found]


@router.get("/visitors")
def list_visitors(store: Stored, span: Span, limit: Limit = 50) -> list[Visitor]:
    """The unnamed faces that came in this time, the latest first."""
    found = store.visitors.seen(span.since, span.until, limit)
    return [Visitor.model_validate(vars(v) | {"first": timestamp(v.first), "last": timestamp(v.last)}) for v in found]


@router.patch("/visitors/{visitor_id}", status_code=204)
def mute_visitor(store: Stored, visitor_id: str, body: Muting) -> None:
    """No `unknown` event is sent for a muted visitor, whose faces are kept as long as their sightings."""
    store.visitors.mute(visitor_id, body.muted)


@router.put("/visitors/{visitor_id}/review")
def review_visitor(store: Stored, visitor_id: str, body: Identity) -> Count:
    """File all their sightings under an enrolled person."""
    with store.database.transaction():
        ids, person = store.visitors.sightings(visitor_id), store.people.get(body.person_id)
        store.sightings.review_all(ids, person.id)
    return Count(sightings=len(ids))


@router.post("/visitors/{visitor_id}/enrolment")
async def enroll_visitor(context: Shared, visitor_id: str, body: NewName) -> Person:
    """Enrol their best shots, and file all their sightings under the name."""

    def enroll(farface: Farface) -> Person:
        refuse_if_known(farface, body)
        farface.enroll_visitor(body.name, visitor_id, insist=body.insist)
        return Person.of(farface.store.people.get(farface.store.people.id_of(body.name)))

    return await context.in_turn(enroll)


@router.delete("/visitors/{visitor_id}")
def erase_visitor(store: Stored, visitor_id: str) -> Count:
    """Erase their sightings and faces. It can't be undone."""
    return Count(sightings=store.erase.sightings(store.visitors.sightings(visitor_id)))
