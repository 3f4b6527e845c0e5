"""What each camera has learnt, and the areas drawn on it."""

import json

import msgspec

from recognizer.faces import Array
from recognizer.identity.records import Lesson, Remembered, Summary
from stream.config import Polygon
from stream.storage.arrays import pack, unpack
from stream.storage.database import Database


class Cameras:
    def __init__(self, database: Database) -> None:
        self._db = database

    def memory(self, camera: str, fingerprint: str) -> list[Remembered]:
        """The visits that a camera remembers, oldest first, with what users have said about them."""
        rows = self._db.execute(
            "SELECT id, evidence, person_id, named_id, review FROM faces JOIN sightings USING (seq)"
            " WHERE remembered_by = ? AND fingerprint = ? ORDER BY seq",
            camera,
            fingerprint,
        )
        return [
            Remembered(key, unpack(evidence), person if review else None, named if review and named != person else None)
            for key, evidence, person, named, review in rows
        ]

    def state(self, camera: str, fingerprint: str) -> dict[str, Array]:
        data = self._db.value("SELECT arrays FROM learnt WHERE camera = ? AND fingerprint = ?", camera, fingerprint)
        return unpack(data) if data else {}

    def save(self, camera: str, fingerprint: str, lesson: Lesson) -> None:
        summary = msgspec.json.encode(lesson.summary).decode()
        self._db.execute("REPLACE INTO learnt VALUES (?, ?, ?, ?)", camera, fingerprint, summary, pack(lesson.state))
        for key in lesson.dropped:
            self._db.execute(
                "UPDATE faces SET remembered_by = NULL WHERE seq = (SELECT seq FROM sightings WHERE id = ?)", key
            )

    def summaries(self, fingerprint: str) -> dict[str, Summary]:
        """What each camera has learnt, for people to read."""
        rows = self._db.execute("SELECT camera, summary FROM learnt WHERE fingerprint = ?", fingerprint)
        learnt = {camera: msgspec.json.decode(summary, type=Summary) for camera, summary in rows}
        remembered = dict(
            self._db.execute(
                "SELECT remembered_by, count(*) FROM faces"
                " WHERE remembered_by IS NOT NULL AND fingerprint = ? GROUP BY 1",
                fingerprint,
            )
        )
        summaries = {camera: learnt.get(camera, Summary()) for camera in sorted({*learnt, *remembered})}
        for camera, summary in summaries.items():
            summary.visits = remembered.get(camera, 0)
        return summaries

    def reset(self, camera: str) -> None:
        """Drop what a camera has learnt on its own. Its sightings and users' reviews stay."""
        with self._db.transaction():
            self._db.execute("DELETE FROM learnt WHERE camera = ?", camera)
            self._db.execute(
                "UPDATE faces SET remembered_by = NULL FROM sightings"
                " WHERE faces.seq = sightings.seq AND remembered_by = ? AND review IS NULL",
                camera,
            )
            self._db.changed("camera reset", subject=camera)

    def areas(self, camera: str) -> tuple[list[Polygon], list[Polygon]] | None:
        """The zones and masks drawn in the console, if any were."""
        row = self._db.execute("SELECT zones, masks FROM areas WHERE camera = ?", camera).fetchone()
        return row and (json.loads(row[0]), json.loads(row[1]))

    def set_areas(self, camera: str, zones: list[Polygon], masks: list[Polygon]) -> None:
        with self._db.transaction():
            self._db.execute("REPLACE INTO areas VALUES (?, ?, ?)", camera, json.dumps(zones), json.dumps(masks))
            self._db.changed("zones drawn", subject=camera)
