"""Opening the SQLite file, its format version, and transactions."""

import sqlite3
import time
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


class Database:
    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():  # touching an open file would drop this process's SQLite locks
                self.path.touch(mode=0o600)  # SQLite gives its side files the same mode
            self.connection = sqlite3.connect(self.path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            self._prepare()
        except OSError as error:
            raise InputError(f"{folder}: cannot be used as the data folder ({error.strerror})") from None
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path}: cannot be opened ({error})") from None

    def _prepare(self) -> None:
        if not self.value("SELECT count(*) FROM sqlite_schema"):
            self._create()
        if self.value("PRAGMA application_id") != APPLICATION:
            raise InputError(f"{self.path}: not a farface database")
        if (found := self.value("PRAGMA user_version")) > FORMAT:
            raise InputError(f"{self.path}: has format {found}, from a newer farface than this one (format {FORMAT})")
        self.connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = FULL")

    def _create(self) -> None:
        self.connection.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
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

    def scrub(self) -> None:
        """Leave no trace of deleted rows: secure_delete zeroes their pages, and this empties the log of older ones."""
        self.execute("PRAGMA incremental_vacuum").fetchall()
        if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise InputError(f"{self.path}: another program is reading it, so deleted data stays in its log for now")

    def close(self) -> None:
        self.connection.close()
