"""What each camera has learnt, and the areas drawn on it."""

import json
import logging

import msgspec

from recognizer.adaptation.records import CameraUpdate, Remembered, Summary
from recognizer.faces import Array
from stream.core.settings import Polygon
from stream.storage.database import Database
from stream.storage.faces import evidence_in
from stream.storage.private import is_intact, pack, unpack

MOST_DENIALS = 2000  # the latest, over all cameras

log = logging.getLogger(__name__)


class Cameras:
    def __init__(self, database: Database) -> None:
        self._db = database

    def memory(self, camera: str, fingerprint: str) -> list[Remembered]:
        """The visits that a camera remembers, oldest first, with what users have said about them."""
        return self._visits("sightings_in_memory", "remembered AND camera = ? ORDER BY seq", fingerprint, camera)

    def denials(self, fingerprint: str) -> list[Remembered]:
        """The visits on any camera from which a user has taken a name."""
        denied = "review IS NOT NULL AND review != 'confirmed' AND named_id IS NOT NULL ORDER BY seq DESC LIMIT ?"
        return self._visits("sightings_reviewed", denied, fingerprint, MOST_DENIALS)

    def state(self, camera: str, fingerprint: str) -> dict[str, Array]:
        content = self._db.value("SELECT content FROM learnt WHERE camera = ? AND fingerprint = ?", camera, fingerprint)
        if content is not None and not is_intact(content):
            log.warning("what %s had learnt is damaged, so it learns afresh", camera)
        return unpack(content) if is_intact(content) else {}

    def save(self, camera: str, fingerprint: str, update: CameraUpdate) -> None:
        content = pack(update.state | {"summary": msgspec.json.encode(update.summary)})
        self._db.put("learnt", camera=camera, fingerprint=fingerprint, content=content)
        for key in update.dropped:
            self._db.execute("UPDATE sightings SET remembered = 0 WHERE id = ?", key)

    def summaries(self, fingerprint: str) -> dict[str, Summary]:
        """What each camera has learnt, for people to read."""
        remembered = dict(self._db.execute("SELECT camera, count(*) FROM sightings WHERE remembered GROUP BY 1"))
        summaries = {}
        for camera in sorted({*remembered, *self._db.column("SELECT camera FROM learnt")}):
            stored = self.state(camera, fingerprint).get("summary")
            summaries[camera] = Summary() if stored is None else msgspec.json.decode(stored.tobytes(), type=Summary)
            summaries[camera].visits = remembered.get(camera, 0)
        return summaries

    def reset(self, camera: str) -> None:
        """Drop what a camera has learnt on its own. Its sightings and users' reviews stay."""
        with self._db.transaction():
            self._db.execute("DELETE FROM learnt WHERE camera = ?", camera)
            sql = "UPDATE sightings SET remembered = 0 WHERE remembered AND camera = ? AND review IS NULL"
            self._db.execute(sql, camera)
            self._db.changed("camera reset", subject=camera)

    def areas(self, camera: str) -> tuple[list[Polygon], list[Polygon]] | None:
        """The zones and masks drawn in the console, if any were."""
        row = self._db.execute("SELECT zones, masks FROM areas WHERE camera = ?", camera).fetchone()
        return row and (json.loads(row[0]), json.loads(row[1]))

    def set_areas(self, camera: str, zones: list[Polygon], masks: list[Polygon]) -> None:
        with self._db.transaction():
            self._db.execute("REPLACE INTO areas VALUES (?, ?, ?)", camera, json.dumps(zones), json.dumps(masks))
            self._db.changed("zones drawn", subject=camera)

    def _visits(self, index: str, condition: str, fingerprint: str, value: object) -> list[Remembered]:
        rows = self._db.execute(
            f"SELECT id, content, person_id, named_id, review FROM sightings INDEXED BY {index}"
            f" CROSS JOIN faces USING (seq) WHERE fingerprint = ? AND {condition}",
            fingerprint,
            value,
        )
        visits = []
        for key, content, person, named, review in rows:
            if not is_intact(content):
                log.warning("the face of sighting %s is damaged, and is passed over", key)
                continue
            denied = named if review and named != person else None
            visits.append(Remembered(key, evidence_in(content), person if review else None, denied))
        return visits
