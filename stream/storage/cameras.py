"""What each camera has learnt, and the areas drawn on it."""

import json
import logging
from dataclasses import replace

import msgspec
import numpy as np

from recognizer.adaptation.records import CameraUpdate, Remembered, Summary
from stream.core.settings import Camera, Polygon
from stream.storage.database import Database
from stream.storage.faces import evidence_in
from stream.storage.people import People
from stream.storage.private import is_intact, pack, unpack

MOST_SHARED = 96  # visits to other cameras that one learns from
MOST_DENIALS = 2000  # the latest, over all cameras

log = logging.getLogger(__name__)


class Cameras:
    def __init__(self, database: Database) -> None:
        self._db = database

    def memory(self, camera: str, fingerprint: str, until: int = 0) -> list[Remembered]:
        """The visits that a camera learns from, oldest first, with what users have said about them.

        They are its own, after the latest that other cameras had named or had reviewed by sighting number `until`.
        """
        theirs = "remembered AND camera != ?2 AND seq <= ?3 AND coalesce(person_id, review) IS NOT NULL"
        shared = self._visits(
            "sightings_in_memory", f"{theirs} ORDER BY seq DESC LIMIT {MOST_SHARED}", fingerprint, camera, until
        )
        own = self._visits("sightings_in_memory", "remembered AND camera = ?2 ORDER BY seq", fingerprint, camera)
        return [*reversed(shared), *(replace(each, elsewhere=None) for each in own)]

    def denials(self, fingerprint: str) -> list[Remembered]:
        """The visits on any camera from which a user has taken a name."""
        denied = "review IS NOT NULL AND review != 'confirmed' AND named_id IS NOT NULL ORDER BY seq DESC LIMIT ?2"
        return self._visits("sightings_reviewed", denied, fingerprint, MOST_DENIALS)

    def summary(self, camera: str) -> Summary:
        return self._learnt(camera)[0]

    def save(self, camera: str, update: CameraUpdate) -> None:
        summary, known = msgspec.json.encode(update.summary), np.array(update.known_from_afar, np.int64)
        self._db.put("learnt", camera=camera, content=pack({"summary": summary, "known": known}))
        sql = "UPDATE sightings SET remembered = 0, displaced_by = (SELECT max(seq) FROM sightings) WHERE id = ?"
        for key in update.dropped:
            self._db.execute(sql, key)

    def take_back(self, camera: str, seen: int, named: int) -> None:
        """Lower its counts by visits that are to be judged again."""
        summary, known = self._learnt(camera)
        seen, named = max(summary.seen - seen, 0), max(summary.named - named, 0)
        thanks = summary.named_by_learning * named // max(summary.named, 1)
        self.save(camera, CameraUpdate([], replace(summary, seen=seen, named=named, named_by_learning=thanks), known))

    def summaries(self) -> dict[str, Summary]:
        """What each camera has learnt, for people to read."""
        remembered = dict(self._db.execute("SELECT camera, count(*) FROM sightings WHERE remembered GROUP BY 1"))
        summaries, names = {}, People(self._db).names()
        for camera in sorted({*remembered, *self._db.column("SELECT camera FROM learnt")}):
            summary, known = self._learnt(camera)
            known_from_afar = sorted(names[person] for person in known if person in names)
            summaries[camera] = replace(summary, visits=remembered.get(camera, 0), known_from_afar=known_from_afar)
        return summaries

    def reset(self, camera: str) -> None:
        """Drop what a camera has learnt on its own. Its sightings and users' reviews stay."""
        with self._db.transaction():
            self._db.execute("DELETE FROM learnt WHERE camera = ?", camera)
            sql = "UPDATE sightings SET remembered = 0 WHERE remembered AND camera = ? AND review IS NULL"
            self._db.execute(sql, camera)
            self._db.execute("UPDATE sightings SET displaced_by = NULL WHERE displaced_by AND +camera = ?", camera)
            self._db.changed("camera reset", subject=camera)

    def areas(self, camera: str) -> tuple[list[Polygon], list[Polygon]] | None:
        """The zones and masks drawn in the console, if any were."""
        row = self._db.execute("SELECT zones, masks FROM areas WHERE camera = ?", camera).fetchone()
        return row and (json.loads(row[0]), json.loads(row[1]))

    def areas_in_force(self, name: str, camera: Camera | None) -> tuple[list[Polygon], list[Polygon]]:
        """Drawn zones replace the config's. Its masks always hold, as they may be what keeps a neighbour private."""
        zones, masks = self.areas(name) or (camera.zones if camera else [], [])
        drawn = [[tuple(corner) for corner in mask] for mask in masks]
        return zones, masks + [mask for mask in (camera.masks if camera else []) if mask not in drawn]

    def drop_areas(self, camera: str) -> None:
        with self._db.transaction():
            if self._db.execute("DELETE FROM areas WHERE camera = ?", camera).rowcount:
                self._db.changed("zones dropped", subject=camera)

    def set_areas(self, camera: str, zones: list[Polygon], masks: list[Polygon]) -> None:
        with self._db.transaction():
            self._db.execute("REPLACE INTO areas VALUES (?, ?, ?)", camera, json.dumps(zones), json.dumps(masks))
            self._db.changed("zones drawn", subject=camera)

    def _learnt(self, camera: str) -> tuple[Summary, list[int]]:
        content = self._db.value("SELECT content FROM learnt WHERE camera = ?", camera)
        if not is_intact(content):
            if content is not None:
                log.warning("the record of what %s has learnt is damaged, and starts afresh", camera)
            return Summary(), []
        parts = unpack(content)
        return msgspec.json.decode(parts["summary"].tobytes(), type=Summary), parts["known"].tolist()

    def _visits(self, index: str, condition: str, *values: object) -> list[Remembered]:
        """The first value is the fingerprint. The sightings are chosen first, so that only their faces are read."""
        rows = self._db.execute(
            f"SELECT id, camera, content, person_id, named_id, review FROM (SELECT * FROM sightings INDEXED BY {index}"
            f" WHERE {condition}) CROSS JOIN faces USING (seq) WHERE fingerprint = ?1",
            *values,
        )
        visits = []
        for key, camera, content, person, named, review in rows:
            if not is_intact(content):
                log.warning("the face of sighting %s is damaged, and is passed over", key)
                continue
            denied = named if review and named != person else None
            visits.append(Remembered(key, evidence_in(content), person if review else None, denied, camera))
        return visits
