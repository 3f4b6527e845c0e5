"""Bringing a data folder of format 1 up to date. The new file is built beside the old, and then takes its place."""

import logging
import os
import sqlite3
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import msgspec
import numpy as np

from recognizer.adaptation.records import CameraUpdate, Summary
from recognizer.enrolment.portraits import Portrait
from recognizer.errors import InputError
from recognizer.faces import Array
from stream.core.settings import Retention
from stream.storage.cameras import Cameras
from stream.storage.clock import DAY
from stream.storage.database import DRAFTS, FILE, FORMAT, Database, InUse, OldFormat, lock_folder, move_into_place
from stream.storage.faces import Faces, Features
from stream.storage.names import name_checksum
from stream.storage.people import photo_columns
from stream.storage.private import decode, pack

OTHERS_SECONDS = 5  # to wait for other processes that are opening the folder at the same moment
REGIONAL_COLUMNS = 13_824  # ended each row of the classic profile
EMBEDDING_COLUMNS = 128  # began each row of the neural one
UNLIMITED = 1e9

log = logging.getLogger(__name__)


def open_database(folder: Path, patience: float) -> Database:
    deadline = time.monotonic() + OTHERS_SECONDS
    while True:
        try:
            return Database(folder, patience)
        except OldFormat:
            try:
                _migrate(folder)
            except InUse:
                if time.monotonic() > deadline:
                    raise InputError(f"{folder} must be upgraded: stop the earlier farface that is using it") from None
                time.sleep(0.05)


def _migrate(folder: Path) -> None:
    lock = lock_folder(folder, alone=True)
    try:
        with tempfile.TemporaryDirectory(prefix=DRAFTS, dir=folder) as draft:
            with closing(sqlite3.connect(folder / FILE)) as old, closing(Database(Path(draft))) as new:
                if old.execute("PRAGMA user_version").fetchone()[0] == FORMAT:  # another process came first
                    return
                old.executescript("PRAGMA temp_store = MEMORY; PRAGMA wal_checkpoint(TRUNCATE)")
                new.connection.executescript("PRAGMA journal_mode = OFF")
                try:
                    with new.transaction():
                        _copy(old, new)
                except sqlite3.DatabaseError as error:
                    raise InputError(f"{folder / FILE}: cannot be upgraded ({new.cause(error)})") from None
                new.connection.executescript("PRAGMA journal_mode = WAL")
            move_into_place(Path(draft, FILE), folder / FILE)
    finally:
        os.close(lock)


def _copy(old: sqlite3.Connection, new: Database) -> None:
    _copy_people(old, new)
    _copy_sightings(old, new)
    for camera, summary in old.execute(
        "SELECT camera, summary FROM learnt"
    ):  # the SVMs are fitted anew from the visits
        with suppress(ValueError, msgspec.DecodeError):
            Cameras(new).save(camera, CameraUpdate([], msgspec.json.decode(summary, type=Summary)))
    for table in ("areas", "cursors", "audit", "revision", "sqlite_sequence"):
        new.execute(f"DELETE FROM {table}")
        for row in old.execute(f"SELECT *{', NULL' * (table == 'audit')} FROM {table}"):
            new.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
    new.execute(  # format 1 kept no time of enrolment for the erased, so all are known by their first line of history
        "INSERT INTO enrolments SELECT min(time), people.id FROM audit LEFT JOIN people ON people.id = person_id"
        " WHERE action = 'enrolled' GROUP BY person_id"
    )
    new.execute("INSERT OR IGNORE INTO erased SELECT subject FROM audit WHERE action = 'sighting erased'")
    last_used = new.value("SELECT max(time) FROM (SELECT time FROM audit UNION ALL SELECT max(stored) FROM sightings)")
    new.execute("UPDATE retention SET believed = ?, limits = ?", last_used, msgspec.json.encode(_limits(new)).decode())


def _copy_people(old: sqlite3.Connection, new: Database) -> None:
    for number, name, created in old.execute("SELECT * FROM people"):
        new.put("people", id=number, created=created, checksum=name_checksum(name), name=name)
    for number, person_id, _, geometry, jpeg in old.execute("SELECT * FROM photos"):
        if {"landmarks", "width"} <= (parts := _decoded(geometry) or {}).keys():
            portrait = Portrait(jpeg, parts["landmarks"], float(parts["width"]))
            new.put("photos", id=number, person_id=person_id, **photo_columns(portrait))
        else:  # kept as damaged, so that `doctor` says whose it is
            new.put("photos", id=number, person_id=person_id, checksum=0, content=jpeg)
    for photo_id, fingerprint, arrays in old.execute("SELECT * FROM templates"):
        if "rows" in (parts := _decoded(arrays) or {}):
            new.put("templates", photo_id=photo_id, fingerprint=fingerprint, content=pack(parts))


def _copy_sightings(old: sqlite3.Connection, new: Database) -> None:
    rows = old.execute(
        "SELECT sightings.*, 0, likely_id, remembered_by NOT NULL, NULL, NULL, NULL, NULL, NULL"
        " FROM sightings LEFT JOIN faces USING (seq)"
    )
    for row in rows:
        new.execute(f"INSERT INTO sightings VALUES ({', '.join('?' * len(row))})", *row)
    for seq, fingerprint, arrays, crop in old.execute("SELECT seq, fingerprint, evidence, crop FROM faces"):
        evidence = _decoded(arrays) or {}
        features = Features("", evidence, "", np.empty(0))  # to be computed again from the picture
        if {"row", "facts"} <= evidence.keys():
            row, width = evidence["row"], evidence["facts"][0]
            is_classic = len(row) > REGIONAL_COLUMNS
            columns = row[: -REGIONAL_COLUMNS if is_classic else EMBEDDING_COLUMNS]
            features = Features(fingerprint, evidence, fingerprint if is_classic else "sface", np.r_[width, columns])
        Faces(new).put(seq, crop, features)


def _limits(database: Database) -> Retention:
    """Format 1 did not store the limits. Where it holds more than a default allows, none applies until one is set."""
    usual = Retention()
    newest = database.value("SELECT max(stored) FROM sightings") or 0

    def days(default: float, condition: str) -> float:
        oldest = database.value(f"SELECT min(stored) FROM sightings WHERE {condition}") or newest
        return UNLIMITED if newest - oldest > (default + 1) * DAY else default

    megabytes = database.value("PRAGMA page_count") * database.value("PRAGMA page_size") / 1e6
    return Retention(
        days=days(usual.days, "1"),
        stranger_days=days(usual.stranger_days, "has_face AND person_id IS NULL AND review IS NULL"),
        megabytes=UNLIMITED if megabytes > usual.megabytes else usual.megabytes,
    )


def _decoded(data: bytes) -> dict[str, Array] | None:
    """Format 1 had no checksums, so damage shows only where a value cannot be read."""
    try:
        return decode(data)
    except ValueError, TypeError, SyntaxError:
        log.warning("a damaged value was found while upgrading; `farface doctor` says if anything must be done")
        return None
