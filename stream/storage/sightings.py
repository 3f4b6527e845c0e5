"""Finished visits: storing them, reading them back as events, and users' reviews of them."""

import json
from collections.abc import Iterable
from typing import Any

from recognizer.errors import InputError
from stream.core.events import Event, seconds, timestamp
from stream.storage import clock
from stream.storage.database import Database
from stream.storage.faces import Faces, NoSuchSighting, SeenFace

EVENT_COLUMNS = (
    "sightings.id, camera, track, name, score, frame, box, start, finish, reason, position, file,"
    " outside_id, sightings.visitor, visits, sightings.visitor IN muted"
)
WITH_NAMES = "sightings LEFT JOIN people ON people.id = person_id"


def as_event(row: tuple[Any, ...]) -> Event:
    """Build the event from a row of EVENT_COLUMNS."""
    identifier, camera, track, name, score, frame, box, start, finish, reason, position, file = row[:12]
    outside_id, visitor, visits, muted = row[12:]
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
        outside_id=outside_id,
        visitor=None if name else visitor,
        visits=None if name else visits,
        muted=bool(muted) and not name,
    )


class Sightings:
    def __init__(self, database: Database) -> None:
        self._db = database

    @property
    def last_seq(self) -> int:
        """The number of the newest sighting ever stored. It never falls."""
        return int(self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'sightings'") or 0)

    def add(self, event: Event, person_id: int | None, face: SeenFace | None) -> bool:
        """Return whether it is new. One of a recording that is judged again may have been reviewed or erased."""
        row = {
            **{key: getattr(event, key) for key in ("id", "camera", "track", "score", "reason", "frame", "file")},
            **{"person_id": person_id, "named_id": person_id, "box": json.dumps(event.box), "position": event.offset},
            **{"start": seconds(event.start), "finish": seconds(event.end), "stored": clock.read(self._db).now},
        }
        if face:
            row |= {"likely_id": face.likely_id, "remembered": face.remembered, "recording": face.recording}
            row |= {"visitor": event.visitor, "visits": event.visits, "width": face.width}
        sql = f"INSERT OR IGNORE INTO sightings ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        with self._db.transaction():
            if face and face.recording and self._was_dealt_with(event, face.recording):
                return False
            added = self._db.execute(sql, *row.values())
            if added.rowcount and added.lastrowid and face:
                Faces(self._db).add(added.lastrowid, face)
        return bool(added.rowcount)

    def of_recording(self, content: str, camera: str) -> list[Event]:
        sql = f"SELECT {EVENT_COLUMNS} FROM {WITH_NAMES} WHERE recording = ? AND +camera = ? ORDER BY seq"
        return [as_event(row) for row in self._db.execute(sql, content, camera)]

    def after(self, seq: int, limit: int) -> list[tuple[int, Event]]:
        """The sightings stored after number `seq`, oldest first, each with its number."""
        sql = f"SELECT seq, {EVENT_COLUMNS} FROM {WITH_NAMES} WHERE seq > ? ORDER BY seq LIMIT ?"
        return [(row[0], as_event(row[1:])) for row in self._db.execute(sql, seq, limit)]

    def review(self, sighting_id: str, person_id: int | None) -> None:
        """Say who it really was, or with None that it was not the person named. The camera learns from it."""
        with self._db.transaction():
            named_id = self._named_id(sighting_id)
            if person_id is None and named_id is None:
                raise InputError("this sighting has no name to reject")
            review = "rejected" if person_id is None else "confirmed" if person_id == named_id else "corrected"
            sql = "UPDATE sightings SET person_id = ?, review = ?, remembered = has_face WHERE id = ?"
            self._db.execute(sql, person_id, review, sighting_id)
            self._db.changed(review, person_id or named_id, sighting_id)

    def review_all(self, sighting_ids: Iterable[str], person_id: int) -> None:
        with self._db.transaction():
            for sighting_id in sighting_ids:
                self.review(sighting_id, person_id)

    def undo_review(self, sighting_id: str) -> None:
        with self._db.transaction():
            named_id = self._named_id(sighting_id)
            self._db.execute("UPDATE sightings SET person_id = named_id, review = NULL WHERE id = ?", sighting_id)
            self._db.changed("review undone", named_id, sighting_id)

    def name_later(self, person_id: int, scores: Iterable[tuple[str, float]]) -> int:
        """Give the recognizer's name to sightings that have neither a name nor a review. Return how many got it."""
        sql = (
            "UPDATE sightings SET person_id = ?1, named_id = ?1, likely_id = ?1, reason = NULL, score = ?2"
            " WHERE id = ?3 AND person_id IS NULL AND review IS NULL"
        )
        with self._db.transaction():
            count = sum(self._db.execute(sql, person_id, score, key).rowcount for key, score in scores)
            if count:
                self._db.changed("earlier sightings named", person_id, str(count))
        return count

    def _was_dealt_with(self, event: Event, recording: str) -> bool:
        """A reviewed sighting stays as it is, but takes the recording's new time."""
        if self._db.value("SELECT 1 FROM erased WHERE key IN (?1, 'face ' || ?1)", event.id):
            return True
        sql = "SELECT id, position, box FROM sightings WHERE recording = ? AND +camera = ? AND +review IS NOT NULL"
        for key, position, box in self._db.execute(sql, recording, event.camera).fetchall():
            x, y, width, _ = json.loads(box)
            is_near = max(abs(x - event.box[0]), abs(y - event.box[1])) < width / 2
            if key == event.id or (is_near and abs(position - event.offset) < 0.5):
                times = seconds(event.start), seconds(event.end)
                self._db.execute("UPDATE sightings SET start = ?, finish = ? WHERE id = ?", *times, key)
                return True
        return False

    def _named_id(self, sighting_id: str) -> int | None:
        row = self._db.execute("SELECT named_id FROM sightings WHERE id = ?", sighting_id).fetchone()
        if row is None:
            raise NoSuchSighting("no such sighting")
        named_id: int | None = row[0]
        return named_id
