"""What is remembered about cameras' addresses: the name that each was given, and the certificate that it showed."""

import hashlib
import itertools
import logging
import re

from stream.storage.database import Database

LOGIN_IN_PATH = re.compile(r"(?i)\b(?:user(?:name)?|usr|pass(?:word|wd)?|pwd|token)=[^&;_]*")  # may change

log = logging.getLogger(__name__)


class Addresses:
    def __init__(self, database: Database) -> None:
        self._db = database

    def name(self, host: str, path: str) -> str:
        """The first path on a host is named for the host, and each other gets the next number, for good."""
        stable = LOGIN_IN_PATH.sub("", path).encode(errors="replace")
        digest = hashlib.scrypt(stable, salt=host.encode(errors="replace"), n=2**14, r=8, p=1).hex()
        with self._db.transaction():
            if name := self._db.value("SELECT camera FROM addresses WHERE digest = ?", digest):
                return str(name)
            taken = set(self._db.column("SELECT camera FROM addresses"))
            names = itertools.chain([host], (f"{host}-{number}" for number in itertools.count(2)))
            name = next(name for name in names if name not in taken)
            self._db.execute("INSERT INTO addresses VALUES (?, ?)", digest, name)
        if name != host:
            log.warning("a new address on %s is named %s, and has its own zones, masks and memory", host, name)
        return name

    def pin(self, host: str) -> str | None:
        pin: str | None = self._db.value("SELECT pin FROM certificates WHERE host = ?", host)
        return pin

    def set_pin(self, host: str, pin: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO certificates VALUES (?, ?)", host, pin)

    def drop_pin(self, host: str) -> bool:
        with self._db.transaction():
            if had := bool(self._db.execute("DELETE FROM certificates WHERE host = ?", host).rowcount):
                self._db.changed("certificate dropped", subject=host)
        return had
