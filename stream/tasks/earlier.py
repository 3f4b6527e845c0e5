"""Putting someone's name on the sightings from before they were enrolled."""

from itertools import groupby

from recognizer.adaptation.visits import Visit
from recognizer.decision.camera import CameraRecognizer
from recognizer.enrolment.gallery import Gallery
from recognizer.profiles import Profile
from stream.core.settings import Settings
from stream.storage import Store
from stream.tasks.find import Found
from stream.tasks.refresh import refresh_evidence


def name_earlier(store: Store, profile: Profile, settings: Settings, person_id: int, found: list[Found]) -> int:
    """A search lets more strangers through than a name may, so each sighting is judged as its camera now would."""
    fingerprint, events = profile.fingerprint, sorted((each.event for each in found), key=lambda event: event.camera)
    refresh_evidence(store, profile, [event.id for event in events if not store.faces.evidence(event.id, fingerprint)])
    gallery, denials = (
        Gallery(profile.statistics, *store.people.templates(fingerprint)),
        store.cameras.denials(fingerprint),
    )
    scores = []
    for camera, theirs in groupby(events, lambda event: event.camera):
        memory, state = store.cameras.memory(camera, fingerprint), store.cameras.state(camera, fingerprint)
        recognizer = CameraRecognizer(gallery, settings.false_name_rate, settings.adapt, memory, state, denials)
        for event in theirs:
            if evidence := store.faces.evidence(event.id, fingerprint):
                verdict = recognizer.judge_again(event.id, Visit.from_arrays(evidence))
                scores += [(event.id, round(verdict.score, 4))] if verdict.person == person_id else []
    return store.sightings.name_later(person_id, scores)
