"""Giving a visitor a name."""

from recognizer.errors import InputError
from recognizer.photos import read_photo
from recognizer.profiles import Profile
from stream.storage import Store
from stream.tasks.enrol import Enroller, Enrolment, Offer
from stream.tasks.portraits import Crop

PHOTOS = 3  # of their widest faces


def enrol_visitor(store: Store, profile: Profile, visitor: str, name: str, insist: bool) -> Enrolment:
    """Enrol their best shots, and file all their sightings under the name."""
    sightings, result = store.visitors.sightings(visitor), Enrolment()
    shots = (store.faces.best_shot(key) for key in sightings[:PHOTOS])
    profile.fetch_models()
    Enroller(store, profile, result, insist).enrol([Offer(name, Crop(read_photo(c), w), "a shot") for c, w in shots])
    if not result.people:
        raise InputError(f"no shot of this visitor can be enrolled: {result.refusals[0].reason}")
    store.sightings.review_all(sightings, store.people.id_of(name))
    return result
