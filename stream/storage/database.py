"""Opening the SQLite file, its format version, and transactions."""

import fcntl
import os
import shutil
import sqlite3
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.resources import files
from pathlib import Path
from typing import Any

from recognizer.errors import InputError
from stream.storage.private import PAGE, padding

FILE = "farface.sqlite"
FORMAT = 2
APPLICATION = 0x46415246  # "FARF"
OLDEST_SQLITE = (3, 31)
BUSY_SECONDS = 30
WRITER_SECONDS = 0.05  # for which emptying the log may keep others from writing, at each try
LOW_DISK_BYTES = 50_000_000  # erasing needs room for its log too, so warn before the last byte
DRAFTS = ".draft-"  # starts the name of a folder in which a restore or a migration builds the next database
ACTOR: ContextVar[str | None] = ContextVar("actor", default=None)  # the token that a request came with


class InUse(InputError):
    pass


class OldFormat(InputError):
    pass


def lock_folder(folder: Path, alone: bool) -> int:
    """Return a descriptor that holds the data folder's lock. Connections share it, and a restore needs it alone."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
    except BlockingIOError:
        os.close(descriptor)
        raise InUse(f"{folder} is in use: stop `farface run` and `farface serve` first") from None
    for draft in (*folder.glob(f"{DRAFTS}*"), *folder.glob(".restoring-*")):  # their maker was killed, and left faces
        shutil.rmtree(draft, ignore_errors=True)
    return descriptor


def move_into_place(file: Path, target: Path) -> None:
    with file.open("rb") as opened:
        os.fsync(opened.fileno())
    file.replace(target)


@contextmanager
def taking_turns() -> Iterator[None]:
    """Around one write of many. SQLite has no queue of writers, so the others are then given as long as it took."""
    began = time.monotonic()
    yield
    time.sleep(time.monotonic() - began)


class Database:
    def __init__(self, folder: Path, patience: float = BUSY_SECONDS) -> None:
        """A write waits `patience` seconds for another to end."""
        self.path, self._patience = folder / FILE, patience
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            needed = ".".join(map(str, OLDEST_SQLITE))
            raise InputError(f"this Python has SQLite {sqlite3.sqlite_version}, and farface needs {needed} or later")
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._unlock = weakref.finalize(self, os.close, lock_folder(folder, alone=False))
            if not self.path.exists():  # touching an open file would drop this process's SQLite locks
                self.path.touch(mode=0o600)  # SQLite gives its side files the same mode
            self.connection = sqlite3.connect(
                self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        except OSError as error:
            raise InputError(f"{folder}: cannot be used as the data folder ({error.strerror})") from None
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path}: cannot be opened ({error})") from None
        try:
            self._prepare()
        except sqlite3.DatabaseError as error:
            self.close()
            raise InputError(f"{self.path}: cannot be opened ({self.cause(error)})") from None
        except InputError:
            self.close()
            raise

    def _prepare(self) -> None:
        if not self.value("SELECT count(*) FROM sqlite_master"):
            self._create()
        if self.value("PRAGMA application_id") != APPLICATION:
            raise InputError(f"{self.path}: not a farface database")
        if (found := self.value("PRAGMA user_version")) > FORMAT:
            raise InputError(f"{self.path}: has format {found}, from a newer farface than this one (format {FORMAT})")
        if found < FORMAT:
            raise OldFormat(f"{self.path}: has format {found}")
        self.connection.executescript(  # temporary tables and sorts would otherwise spill outside the data folder
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY"
        )
        self.wait_for_locks(self._patience)

    def _create(self) -> None:
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self.connection.executescript(
                    f"PRAGMA page_size = {PAGE}; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL"
                )
                break
            except sqlite3.OperationalError as error:  # for a change of journal, SQLite does not wait its turn
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        with self.transaction():
            if not self.value("SELECT count(*) FROM sqlite_master"):  # another process may have come first
                for statement in files(__package__).joinpath("schema.sql").read_text("utf-8").split(";\n"):
                    self.execute(statement)
                self.execute(f"PRAGMA application_id = {APPLICATION}")
                self.execute(f"PRAGMA user_version = {FORMAT}")

    def execute(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self.connection.execute(sql, values)

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, *values).fetchone()
        return row and row[0]

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.execute(sql, *values)]

    def put(self, table: str, **columns: object) -> int:
        """Insert or replace a row of a table that has padding, and return its number."""
        sql = f"REPLACE INTO {table} (padding, {', '.join(columns)}) VALUES (?{', ?' * len(columns)})"
        return self.execute(sql, padding(*columns.values()), *columns.values()).lastrowid or 0

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Write all of it or none. An inner transaction joins the outer one."""
        if self.connection.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE")
        with self.connection:
            yield

    @property
    def revision(self) -> int:
        return int(self.value("SELECT number FROM revision"))

    def revise(self) -> None:
        """Make a running pipeline reload people, reviews, zones and what cameras have learnt."""
        self.execute("UPDATE revision SET number = number + 1")

    def note(self, action: str, person_id: int | None = None, subject: str | None = None) -> int:
        """Record what a user did in the history, and return the entry's number."""
        values = time.time(), action, person_id, subject, ACTOR.get()
        return self.execute("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)", *values).lastrowid or 0

    def changed(self, action: str, person_id: int | None = None, subject: str | None = None) -> None:
        """Record a user's change, and let it take effect."""
        self.note(action, person_id, subject)
        self.revise()

    def empty_log(self, patience: float = 0) -> bool:
        """Drop the write-ahead log, which holds older copies of pages. Return False if it stayed in use that long."""
        deadline = time.monotonic() + patience
        self.wait_for_locks(WRITER_SECONDS)
        try:
            while True:
                self.value("PRAGMA wal_checkpoint(PASSIVE)")  # does the copying, and holds up nobody
                if not self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                    return True
                if time.monotonic() > deadline:
                    return False
                time.sleep(4 * WRITER_SECONDS)
        finally:
            self.wait_for_locks(self._patience)

    def check(self) -> None:
        """Read the whole file, and raise if its structure is damaged."""
        try:
            sound = self.value("PRAGMA integrity_check(1)") == "ok"
        except sqlite3.DatabaseError:
            sound = False
        if not sound:
            raise InputError(f"{self.path}: is damaged; restore a sound backup with `farface restore`")

    def cause(self, error: sqlite3.Error) -> str:
        """SQLite reports some writes to a full disk as I/O errors."""
        is_full = isinstance(error, sqlite3.OperationalError) and shutil.disk_usage(self.path.parent).free < 1_000_000
        return "the disk is full" if is_full else str(error)

    def close(self) -> None:
        self.connection.close()
        self._unlock()

    def wait_for_locks(self, seconds: float) -> None:
        self.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
