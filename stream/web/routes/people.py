"""Enrolled people and their photos. People are addressed by number, since a name may be any text."""

from itertools import islice
from typing import Annotated

from fastapi import APIRouter, File, Form, Query, UploadFile
from pydantic import BaseModel, Field

from recognizer.errors import InputError
from stream import api
from stream.api import Farface
from stream.core.events import timestamp
from stream.storage.names import clean_name, plain
from stream.storage.people import NoSuchPerson
from stream.tasks.enrol import Offer
from stream.web.context import Shared, Stored
from stream.web.fields import MOST_UPLOAD_BYTES, Body, Jpeg, Named, NewName, Number, NumberInPath

MOST_PHOTOS = 50  # in one request

router = APIRouter(prefix="/people", tags=["people"])


class Person(BaseModel):
    id: int
    name: str
    photos: int = Field(description="How many are enrolled.")
    created: str
    outside_id: str | None
    consent_ends: str | None = Field(description="When they will be forgotten.")

    @classmethod
    def of(cls, person: api.Person) -> Person:
        ends = person.consent_ends and timestamp(person.consent_ends)
        return cls.model_validate(vars(person) | {"created": timestamp(person.created), "consent_ends": ends})


class Refusal(BaseModel):
    file: str
    reason: str


class Enrolment(BaseModel):
    person: Person
    added: int
    duplicates: int = Field(description="Photos that this person had already.")
    refused: list[Refusal]
    lookalikes: list[Person] = Field(description="Others who seem to have the same face. It may get neither name.")
    earlier: list[str] = Field(description="The ids of unnamed sightings that seem to be theirs.")


class Merger(Body):
    into: Annotated[Number, Field(strict=True, description="The person who stays.")]


class Count(BaseModel):
    sightings: int


@router.get("")
def list_people(
    context: Shared,
    store: Stored,
    search: Annotated[str, Query(max_length=200, description="Words of the name, in any order and spelling.")] = "",
    limit: Number | None = None,
) -> list[Person]:
    """Everyone enrolled, by name."""
    words = plain(search).split()
    found = (person for name, person in context.people(store) if all(word in name for word in words))
    return [Person.of(person) for person in islice(found, limit)]


@router.post("", max_body_size=MOST_UPLOAD_BYTES)
async def enroll(
    context: Shared,
    name: Annotated[str, Form()],
    photos: Annotated[list[UploadFile], File(min_length=1, max_length=MOST_PHOTOS)],
    insist: Annotated[bool, Form(description="Also take photos that seem to show someone else.")] = False,
) -> Enrolment:
    """Add photos of one person, who may be new. Each refused photo is listed; if all are, the answer is 422."""

    def work(farface: Farface) -> Enrolment:
        offers = [Offer(clean_name(name), photo.file.read(), photo.filename or "photo") for photo in photos]
        result = farface.enroll_offers(offers, api.Enrolment(), insist)
        person = farface.store.people.get(farface.store.people.id_of(name))
        return Enrolment(
            person=Person.of(person),
            added=sum(result.added.values()),
            duplicates=result.duplicates,
            refused=[Refusal(file=file, reason=reason) for file, reason in result.refusals],
            lookalikes=others_with_the_face(farface, result, person.name),
            earlier=result.earlier.get(person.name, []),
        )

    return await context.in_turn(work)


@router.get("/{person_id}")
def get_person(store: Stored, person_id: NumberInPath) -> Person:
    return Person.of(store.people.get(person_id))


@router.patch("/{person_id}")
def rename(store: Stored, person_id: NumberInPath, body: Named) -> Person:
    store.people.rename(person_id, body.name)
    return Person.of(store.people.get(person_id))


@router.post("/{person_id}/merger")
def merge(store: Stored, person_id: NumberInPath, body: Merger) -> Person:
    """Give this person's photos and sightings to another, and drop this name."""
    store.people.merge(person_id, body.into)
    return Person.of(store.people.get(body.into))


@router.post("/{person_id}/earlier")
async def name_earlier(context: Shared, person_id: NumberInPath) -> Count:
    """Put the name on their unnamed sightings, where the recognizer would now."""
    count = await context.in_turn(lambda farface: farface.name_earlier(farface.store.people.get(person_id).name))
    return Count(sightings=count)


@router.delete("/{person_id}", status_code=204)
async def forget(context: Shared, person_id: NumberInPath) -> None:
    """Erase a person's photos, templates and sightings, and what was learnt from them. It can't be undone."""
    await context.in_turn(lambda farface: farface.forget(farface.store.people.get(person_id).name))


@router.get("/{person_id}/photos/{number}", response_class=Jpeg)
def get_photo(
    store: Stored,
    person_id: NumberInPath,
    number: NumberInPath,
    version: Annotated[int, Query(description="Ignored. It makes a page fetch the photo again.")] = 0,
) -> Jpeg:
    """The face kept from one of a person's photos. They count from 1, oldest first."""
    photo_ids = store.people.photo_ids(person_id)
    if number > len(photo_ids) or not (portrait := store.people.portrait(photo_ids[number - 1])):
        raise NoSuchPerson("no such person or photo")
    return Jpeg(portrait.jpeg)


@router.delete("/{person_id}/photos/{number}", status_code=204)
async def erase_photo(
    context: Shared,
    person_id: NumberInPath,
    number: NumberInPath,
    of: Annotated[Number, Query(description="How many photos they have, so that a repeat erases no other.")],
) -> None:
    """Erase one photo, but not a person's last. Later ones move up a number."""
    await context.in_turn(lambda farface: farface.store.erase.photo(person_id, number, of))


def others_with_the_face(farface: Farface, result: api.Enrolment, name: str) -> list[Person]:
    people, others = farface.store.people, {other for pair in result.lookalikes for other in pair} - {name}
    return [Person.of(people.get(people.id_of(other))) for other in sorted(others)]


def refuse_if_known(farface: Farface, body: NewName) -> None:
    if body.new and (person := farface.store.people.named(clean_name(body.name))):
        raise InputError(f"{person.name} is enrolled already: pick them, or type another name")
