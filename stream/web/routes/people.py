"""Enrolled people and their photos. People are addressed by number, since a name may be any text."""

from typing import Annotated

from fastapi import APIRouter, File, Form, Query, UploadFile
from pydantic import BaseModel, Field

from stream import api
from stream.api import Farface, InputError
from stream.events import timestamp
from stream.storage.people import NoSuchPerson, clean_name
from stream.web.context import Shared, Stored
from stream.web.fields import MOST_UPLOAD_BYTES, Jpeg, Named, Number, NumberInPath

MOST_PHOTOS = 50  # in one request

router = APIRouter(prefix="/people", tags=["people"])


class Person(BaseModel):
    id: int
    name: str
    photos: int = Field(description="How many are enrolled.")
    created: str

    @classmethod
    def of(cls, person: api.Person) -> "Person":
        return cls(id=person.id, name=person.name, photos=person.photos, created=timestamp(person.created))


class Refusal(BaseModel):
    file: str
    reason: str


class Enrolment(BaseModel):
    person: Person
    added: int
    duplicates: int = Field(description="Photos that this person had already.")
    refused: list[Refusal]


@router.get("")
def list_people(store: Stored) -> list[Person]:
    """Everyone enrolled, by name."""
    return [Person.of(person) for person in store.people.all()]


@router.post("", max_body_size=MOST_UPLOAD_BYTES)
async def enroll(
    context: Shared,
    name: Annotated[str, Form()],
    photos: Annotated[list[UploadFile], File(min_length=1, max_length=MOST_PHOTOS)],
) -> Enrolment:
    """Add photos of one person, who may be new. Each refused photo is listed; if all are, the answer is 422."""
    return await context.in_turn(lambda farface: _enroll_each(farface, clean_name(name), photos))


@router.get("/{person_id}")
def get_person(store: Stored, person_id: NumberInPath) -> Person:
    return Person.of(store.people.get(person_id))


@router.patch("/{person_id}")
def rename(store: Stored, person_id: NumberInPath, body: Named) -> Person:
    store.people.rename(person_id, body.name)
    return Person.of(store.people.get(person_id))


@router.delete("/{person_id}", status_code=204)
async def forget(context: Shared, person_id: NumberInPath) -> None:
    """Erase a person's photos, templates and sightings, and what was learnt from them. It can't be undone."""
    await context.in_turn(lambda farface: farface.forget(farface.store.people.get(person_id).name))


@router.get("/{person_id}/photos/{number}", response_class=Jpeg)
def get_photo(store: Stored, person_id: NumberInPath, number: NumberInPath) -> Jpeg:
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
    await context.in_turn(lambda farface: farface.store.people.erase_photo(person_id, number, of))


def _enroll_each(farface: Farface, name: str, photos: list[UploadFile]) -> Enrolment:
    duplicates, refused = 0, []
    for photo in photos:
        try:
            duplicates += farface.enroll(name, photo.file.read()).duplicates
        except InputError as error:
            refused.append(Refusal(file=photo.filename or "photo", reason=str(error)))
    if len(refused) == len(photos):
        raise InputError("; ".join(f"{each.file}: {each.reason}" for each in refused))
    person = Person.of(farface.store.people.get(farface.store.people.id_of(name)))
    return Enrolment(
        person=person, added=len(photos) - duplicates - len(refused), duplicates=duplicates, refused=refused
    )
