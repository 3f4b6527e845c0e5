"""Finished visits: storing them, reading them back as events, and users' reviews of them."""

import json
import time
from dataclasses import dataclass
from typing import Any

from recognizer.errors import InputError
from recognizer.faces import Array
from stream.events import Event, seconds, timestamp
from stream.storage.arrays import pack
from stream.storage.database import Database

EVENT_COLUMNS = "sightings.id, camera, track, name, score, frame, box, start, finish, reason, position, file"
WITH_NAMES = "sightings LEFT JOIN people ON people.id = person_id"


class NoSuchSighting(InputError):
    pass


@dataclass(frozen=True)
class SeenFace:
    """The biometric part of a sighting."""

    crop: bytes  # the aligned best shot, as JPEG
    fingerprint: str
    evidence: dict[str, Array]
    likely_id: int | None
    remembered: bool


def as_event(row: tuple[Any, ...]) -> Event:
    """Build the event from a row of EVENT_COLUMNS."""
    identifier, camera, track, name, score, frame, box, start, finish, reason, position, file = row
    return Event(
        type="sighting",
        id=identifier,
        camera=camera,
        track=track,
        person=name,
        score=score,
        frame=frame,
        box=tuple(json.loads(box)),
        start=timestamp(start),
        end=timestamp(finish),
        reason=None if name else reason or "rejected",
        offset=position,
        file=file,
    )


class Sightings:
    def __init__(self, database: Database) -> None:
        self._db = database

    @property
    def last_seq(self) -> int:
        """The number of the newest sighting ever stored. It never falls."""
        return int(self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'sightings'") or 0)

    def add(self, event: Event, person_id: int | None, face: SeenFace | None) -> None:
        row = (
            *(event.id, event.camera, event.track, person_id, person_id, event.score, event.reason, event.frame),
            *(json.dumps(event.box), seconds(event.start), seconds(event.end), event.offset, event.file, time.time()),
        )
        with self._db.transaction():
            seq = self._db.value(
                "INSERT OR IGNORE INTO sightings VALUES (NULL, ?, ?, ?, ?, ?, NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
                " RETURNING seq",
                *row,
            )
            if seq and face:
                memory = event.camera if face.remembered else None
                values = (seq, face.likely_id, memory, face.fingerprint, pack(face.evidence), face.crop)
                self._db.execute("INSERT INTO faces VALUES (?, ?, ?, ?, ?, ?)", *values)

    def after(self, seq: int, limit: int) -> list[tuple[int, Event]]:
        """The sightings stored after number `seq`, oldest first, each with its number."""
        sql = f"SELECT seq, {EVENT_COLUMNS} FROM {WITH_NAMES} WHERE seq > ? ORDER BY seq LIMIT ?"
        return [(row[0], as_event(row[1:])) for row in self._db.execute(sql, seq, limit)]

    def best_shot(self, sighting_id: str) -> tuple[bytes, int]:
        """The aligned best shot as JPEG, and how wide the face was in the source."""
        row = self._db.execute(
            "SELECT crop, box FROM faces JOIN sightings USING (seq) WHERE id = ?", sighting_id
        ).fetchone()
        if row is None:
            raise NoSuchSighting("no such sighting, or its picture has expired")
        return row[0], json.loads(row[1])[2]

    def reviewed_with_other_features(self, fingerprint: str) -> list[str]:
        sql = "SELECT id FROM faces JOIN sightings USING (seq) WHERE remembered_by NOT NULL AND review NOT NULL"
        return [row[0] for row in self._db.execute(f"{sql} AND fingerprint != ?", fingerprint)]

    def set_evidence(self, sighting_id: str, fingerprint: str, evidence: dict[str, Array]) -> None:
        sql = "UPDATE faces SET fingerprint = ?, evidence = ? WHERE seq = (SELECT seq FROM sightings WHERE id = ?)"
        self._db.execute(sql, fingerprint, pack(evidence), sighting_id)

    def review(self, sighting_id: str, person_id: int | None) -> None:
        """Say who it really was, or with None that it was not the person named. The camera learns from it."""
        with self._db.transaction():
            named_id = self._named_id(sighting_id)
            if person_id is None and named_id is None:
                raise InputError("this sighting has no name to reject")
            review = "rejected" if person_id is None else "confirmed" if person_id == named_id else "corrected"
            self._db.execute(
                "UPDATE sightings SET person_id = ?, review = ? WHERE id = ?", person_id, review, sighting_id
            )
            self._db.execute(
                "UPDATE faces SET remembered_by = camera FROM sightings WHERE faces.seq = sightings.seq AND id = ?",
                sighting_id,
            )
            self._db.changed(review, person_id or named_id, sighting_id)

    def undo_review(self, sighting_id: str) -> None:
        with self._db.transaction():
            named_id = self._named_id(sighting_id)
            self._db.execute("UPDATE sightings SET person_id = named_id, review = NULL WHERE id = ?", sighting_id)
            self._db.changed("review undone", named_id, sighting_id)

    def erase(self, sighting_id: str) -> None:
        """Erase one sighting with its face, which also leaves its camera's memory."""
        with self._db.erasure():
            if not self._db.execute("DELETE FROM sightings WHERE id = ?", sighting_id).rowcount:
                raise NoSuchSighting("no such sighting")
            self._db.changed("sighting erased", subject=sighting_id)

    def _named_id(self, sighting_id: str) -> int | None:
        row = self._db.execute("SELECT named_id FROM sightings WHERE id = ?", sighting_id).fetchone()
        if row is None:
            raise NoSuchSighting("no such sighting")
        named_id: int | None = row[0]
        return named_id
