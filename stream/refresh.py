"""After a change of profile or prior, compute stored features again from the pictures that they came from."""

from collections.abc import Callable

from recognizer.identity.stills import as_track
from recognizer.identity.templates import copies_for, templates
from recognizer.identity.visits import summarise
from recognizer.photos import read_photo
from recognizer.profiles import Profile
from stream.enrolment import in_batches
from stream.storage import Store


def bring_up_to_date(store: Store, profile: Profile, progress: Callable[[int, int], None] | None) -> None:
    _photos(store, profile, progress)
    _reviews(store, profile)


def _photos(store: Store, profile: Profile, progress: Callable[[int, int], None] | None) -> None:
    missing = store.people.photos_without_templates(profile.fingerprint)
    portraits = ((photo, portrait) for photo in missing if (portrait := store.people.portrait(photo)))
    done, copies = 0, copies_for(len(missing))
    for batch in in_batches(profile, lambda parts, item: templates(parts, item[1], copies), portraits):
        with store.database.transaction():
            for (photo, _), rows in batch:
                store.people.set_templates(photo, profile.fingerprint, rows)
            store.database.revise()
        done += len(batch)
        if progress:
            progress(done, len(missing))


def _reviews(store: Store, profile: Profile) -> None:
    """A camera learns the rest anew, but what a user has said must go on counting."""
    for sighting in store.sightings.reviewed_with_other_features(profile.fingerprint):
        crop, width = store.sightings.best_shot(sighting)
        visit, _ = summarise(as_track(profile, read_photo(crop), width), profile.identity_prior)
        store.sightings.set_evidence(sighting, profile.fingerprint, visit.to_arrays())
