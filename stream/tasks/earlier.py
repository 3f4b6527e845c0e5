"""Putting someone's name on the sightings from before they were enrolled."""

from functools import partial
from itertools import groupby

from recognizer.adaptation.visits import Visit
from recognizer.decision.camera import CameraRecognizer
from recognizer.decision.denials import Denials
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
    gallery = Gallery(profile.calibration, *store.people.templates(fingerprint))
    denials, rate = Denials(profile.calibration, store.cameras.denials(fingerprint)), settings.false_name_rate
    recognizer, scores = partial(CameraRecognizer, gallery, rate, settings.adapt, denials=denials), []
    for camera, theirs in groupby(events, lambda event: event.camera):
        memory = store.cameras.memory(camera, fingerprint, store.sightings.last_seq)
        remembered, whole = {each.key for each in memory}, recognizer(memory)
        for event in theirs:
            if evidence := store.faces.evidence(event.id, fingerprint):
                # A visit must not vouch for itself.
                judge = recognizer([e for e in memory if e.key != event.id]) if event.id in remembered else whole
                verdict = judge.decide(Visit.from_arrays(evidence), {}, rate)
                scores += [(event.id, round(verdict.score, 4))] if verdict.person == person_id else []
    return store.sightings.name_later(person_id, scores)
