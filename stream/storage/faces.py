"""The biometric part of each sighting: its best shot, its features, and the signature that a search compares."""

import json
import sqlite3
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recognizer.errors import InputError
from recognizer.faces import Array
from stream.storage.database import Database
from stream.storage.private import pack, unpack

PAGE_OF_SIGNATURES = 10_000  # in one read, which must be short so as not to hold up an erasure


class NoSuchSighting(InputError):
    pass


@dataclass(frozen=True)
class Features:
    fingerprint: str  # of the profile that gave the evidence
    evidence: dict[str, Array]
    signature_kind: str
    signature: Array


@dataclass(frozen=True)
class SeenFace:
    crop: bytes  # the aligned best shot, as JPEG
    features: Features
    likely_id: int | None = None
    remembered: bool = False
    recording: str | None = None  # the digest of the file that it is from
    width: int | None = None  # px, in the picture that the crop is from
    frame: bytes | None = None  # the whole picture, as JPEG


class Signatures(NamedTuple):
    seqs: Array  # (n,) the sightings' numbers
    vectors: Array  # (n, d)


def evidence_in(content: bytes) -> dict[str, Array]:
    return {name: array for name, array in unpack(content).items() if name != "crop"}


class Faces:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, seq: int, face: SeenFace) -> None:
        self.put(seq, face.crop, face.features)
        if face.frame:
            self._db.put("frames", seq=seq, content=pack({"jpeg": face.frame}))

    def frame(self, sighting_id: str) -> bytes:
        sql = "SELECT content FROM sightings JOIN frames USING (seq) WHERE id = ?"
        if (content := self._db.value(sql, sighting_id)) is None:
            raise NoSuchSighting("no such sighting, or no frame of it is kept")
        return unpack(content)["jpeg"].tobytes()

    def put(self, seq: int, crop: bytes, features: Features) -> None:
        self._db.put(
            "faces",
            seq=seq,
            fingerprint=features.fingerprint,
            signature_kind=features.signature_kind,
            signature=features.signature.astype(np.float16).tobytes(),
            content=pack(features.evidence | {"crop": crop}),
        )

    def set_evidence(self, sighting_id: str, fingerprint: str, evidence: dict[str, Array]) -> None:
        if row := self._read("seq, content, signature_kind, signature", sighting_id):
            features = Features(fingerprint, evidence, row[2], np.frombuffer(row[3], np.float16))
            self.put(row[0], unpack(row[1])["crop"].tobytes(), features)

    def set_signature(self, sighting_id: str, kind: str, signature: Array) -> None:
        if row := self._read("seq, fingerprint, content", sighting_id):
            raw = signature.astype(np.float16).tobytes()
            self._db.put("faces", seq=row[0], fingerprint=row[1], signature_kind=kind, signature=raw, content=row[2])

    def best_shot(self, sighting_id: str) -> tuple[bytes, int]:
        """The aligned best shot as JPEG, and how wide the face was in the source."""
        if not (row := self._read("content, box, width", sighting_id)):
            raise NoSuchSighting("no such sighting, or its picture has expired")
        return unpack(row[0])["crop"].tobytes(), row[2] or json.loads(row[1])[2]

    def evidence(self, sighting_id: str, fingerprint: str) -> dict[str, Array] | None:
        row = self._read("fingerprint, content", sighting_id)
        return evidence_in(row[1]) if row and row[0] == fingerprint else None

    def signatures(self, kind: str, size: int, after: int = 0) -> Iterator[Signatures]:
        """Those of one kind, of `size` numbers each, from the sightings stored after number `after`."""
        sql = "SELECT seq, signature FROM faces WHERE signature_kind = ? AND seq > ? ORDER BY seq LIMIT ?"
        while rows := self._db.execute(sql, kind, after, PAGE_OF_SIGNATURES).fetchall():
            after, rows = rows[-1][0], [row for row in rows if len(row[1]) == 2 * size]
            vectors = np.frombuffer(b"".join(row[1] for row in rows), np.float16).reshape(-1, size)
            yield Signatures(np.array([row[0] for row in rows], np.int64), vectors)

    def with_other_signatures(self, kind: str) -> list[str]:
        sql = "SELECT id FROM faces CROSS JOIN sightings USING (seq) WHERE signature_kind < ?1 OR signature_kind > ?1"
        return self._db.column(sql, kind)

    def has_signatures(self, kind: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM faces WHERE signature_kind = ?", kind))

    def with_other_evidence(self, fingerprint: str, cameras: Collection[str]) -> list[str]:
        """Those that users have reviewed, and those that these cameras remember."""
        sql = (
            "SELECT id, camera, review FROM sightings INDEXED BY sightings_in_memory CROSS JOIN faces USING (seq)"
            " WHERE remembered AND fingerprint != ?"
        )
        return [key for key, camera, review in self._db.execute(sql, fingerprint) if review or camera in cameras]

    def _read(self, columns: str, sighting_id: str) -> sqlite3.Row | None:
        sql = f"SELECT {columns} FROM sightings JOIN faces USING (seq) WHERE id = ?"
        row: sqlite3.Row | None = self._db.execute(sql, sighting_id).fetchone()
        return row
