"""A run's view of the store: who is enrolled, and what cameras have learnt."""

from recognizer.profiles import Profile
from stream.config import Camera
from stream.pipeline.messages import Draw, Enrolled, Recall
from stream.storage import Store


class Books:
    def __init__(self, store: Store, profile: Profile) -> None:
        self.store, self.fingerprint, self.same_face = store, profile.fingerprint, profile.same_face
        self.opening_seq = store.sightings.last_seq
        self.reload()

    def is_stale(self) -> bool:
        """Whether someone has enrolled, forgotten, reviewed or reset since the last reload."""
        return self.store.database.revision != self.revision

    def reload(self) -> None:
        self.revision = self.store.database.revision  # read first: a change that slips in makes us stale again
        self._names = self.store.people.names()

    def name(self, person_id: int | None) -> str | None:
        return None if person_id is None else self._names.get(person_id)

    def enrolled(self) -> Enrolled:
        return Enrolled(*self.store.people.templates(self.fingerprint), self.store.cameras.denials(self.fingerprint))

    def recall(self, camera: str) -> Recall:
        cameras = self.store.cameras
        return Recall(camera, cameras.memory(camera, self.fingerprint), cameras.state(camera, self.fingerprint))

    def areas(self, name: str, camera: Camera) -> Draw:
        return Draw(name, *(self.store.cameras.areas(name) or (camera.zones, camera.masks)))
