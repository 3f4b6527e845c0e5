"""A run's view of the store: who is enrolled, and what cameras have learnt."""

from recognizer.enrolment.same_face import SameFace
from recognizer.profiles import Profile
from stream.core.settings import Camera
from stream.pipeline.transport.messages import Enrolled, LoadCamera, SetAreas
from stream.sources.frames import Feed
from stream.storage import Store


class RunStore:
    def __init__(self, store: Store, profile: Profile, opening: int | None = None) -> None:
        """`opening` is the last sighting before this run, or before the one that it goes on with."""
        self.store, self.fingerprint, self.same_face = (
            store,
            profile.fingerprint,
            SameFace(profile.calibration, profile.fingerprint),
        )
        self.opening_seq = store.sightings.last_seq if opening is None else opening
        self.reload()

    def is_stale(self) -> bool:
        """Whether someone has enrolled, forgotten, reviewed or reset since the last reload."""
        return self.store.database.revision != self.revision

    def reload(self) -> None:
        self.revision = self.store.database.revision  # read first: a change that slips in makes us stale again
        self._names, self._outside_ids = self.store.people.names(), self.store.people.outside_ids()

    def name(self, person_id: int | None) -> str | None:
        return None if person_id is None else self._names.get(person_id)

    def outside_id(self, person_id: int | None) -> str | None:
        return None if person_id is None else self._outside_ids.get(person_id)

    def may_know(self, person_id: int) -> bool:
        """Someone unheard of may have been enrolled just now, in which case the track is asked about again."""
        return person_id in self._names or self.is_stale()

    def enrolled(self) -> Enrolled:
        return Enrolled(*self.store.people.templates(self.fingerprint), self.store.cameras.denials(self.fingerprint))

    def load_camera(self, camera: str, is_live: bool) -> LoadCamera:
        """A recording learns from other cameras only what they had seen when the run began."""
        cameras, until = self.store.cameras, self.store.sightings.last_seq if is_live else self.opening_seq
        return LoadCamera(camera, cameras.memory(camera, self.fingerprint, until), cameras.summary(camera))

    def areas(self, feed: Feed, camera: Camera) -> SetAreas:
        return SetAreas(feed.label, *self.store.cameras.areas_in_force(feed.camera, camera))
