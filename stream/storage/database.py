"""Opening the SQLite file, its format version, and transactions."""

import fcntl
import logging
import os
import shutil
import sqlite3
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from recognizer.errors import InputError

FILE = "farface.sqlite"
FORMAT = 1
APPLICATION = 0x46415246  # "FARF"
BUSY_SECONDS = 30
LOW_DISK_BYTES = 50_000_000  # erasing needs room for its log too, so warn before the last byte

log = logging.getLogger(__name__)


def lock_folder(folder: Path, alone: bool) -> int:
    """Return a descriptor that holds the data folder's lock. Connections share it, and a restore needs it alone."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
    except BlockingIOError:
        os.close(descriptor)
        raise InputError(f"{folder} is in use: stop `farface run` and `farface serve` first") from None
    return descriptor


class Database:
    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE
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
        except (sqlite3.DatabaseError, InputError) as error:
            self.close()
            cause = error if isinstance(error, InputError) else f"cannot be opened ({self.cause(error)})"
            raise InputError(f"{self.path}: {cause}") from None

    def _prepare(self) -> None:
        if not self.value("SELECT count(*) FROM sqlite_schema"):
            self._create()
        if self.value("PRAGMA application_id") != APPLICATION:
            raise InputError("not a farface database")
        if (found := self.value("PRAGMA user_version")) > FORMAT:
            raise InputError(f"has format {found}, from a newer farface than this one (format {FORMAT})")
        self.connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = FULL")

    def _create(self) -> None:
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self.connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:  # for a change of journal, SQLite does not wait its turn
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        with self.transaction():
            if not self.value("SELECT count(*) FROM sqlite_schema"):  # another process may have come first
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

    def changed(self, action: str, person_id: int | None = None, subject: str | None = None) -> None:
        """Record a user's change in the audit trail, and let it take effect."""
        self.execute("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?)", time.time(), action, person_id, subject)
        self.revise()

    @contextmanager
    def erasure(self) -> Iterator[None]:
        """A transaction after which no piece of what it deleted is left in the files."""
        with self.transaction():
            yield
        self._rewrite()
        self.scrub()

    def _rewrite(self) -> None:
        """Build the file anew. secure_delete misses the rare pieces of rows that splitting a page leaves behind."""
        try:
            self.execute("VACUUM")
        except sqlite3.OperationalError as error:
            log.warning("erased, but pieces may stay in the file until the next erasure (%s)", self.cause(error))

    def scrub(self, patience: float = BUSY_SECONDS) -> None:
        """Give back the pages of deleted rows, which secure_delete has zeroed, and empty the log of older copies."""
        self.connection.executescript("PRAGMA incremental_vacuum")
        self.execute(f"PRAGMA busy_timeout = {patience * 1000:.0f}")
        blocked = self.value("PRAGMA wal_checkpoint(TRUNCATE)")
        self.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
        if blocked:
            raise InputError(f"{self.path}: another program is reading it, so deleted data stays in its log for now")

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
