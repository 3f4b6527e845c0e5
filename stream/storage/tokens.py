"""The console's named tokens, and the sign-ins that have been ended."""

import hashlib
import secrets
import time
from typing import Literal, NamedTuple

from recognizer.errors import InputError
from stream.storage.database import Database
from stream.storage.names import clean_name, name_key

OWNER = "owner"  # the name of the token in the data folder's file

Role = Literal["admin", "viewer"]


class Holder(NamedTuple):
    name: str
    role: Role
    digest: str


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Tokens:
    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self) -> list[Holder]:
        return [Holder(*row) for row in self._db.execute("SELECT * FROM tokens ORDER BY name")]

    def add(self, name: str, role: Role) -> str:
        name, token = clean_name(name), secrets.token_urlsafe()
        with self._db.transaction():
            if name_key(name) in {OWNER, *(name_key(holder.name) for holder in self.all())}:
                raise InputError(f"there is already a token named {name}")
            self._db.execute("INSERT INTO tokens VALUES (?, ?, ?)", name, role, digest_of(token))
            self._db.note("token added", subject=f"{name}, {role}")
        return token

    def revoke(self, name: str) -> None:
        with self._db.transaction():
            if not (holder := next((each for each in self.all() if name_key(each.name) == name_key(name)), None)):
                raise InputError(f"there is no token named {name} that can be revoked")
            self._db.execute("DELETE FROM tokens WHERE name = ?", holder.name)
            self._db.note("token revoked", subject=holder.name)

    def sign_out(self, session: str, ends: float) -> None:
        self._db.execute("DELETE FROM signed_out WHERE ends < ?", time.time())
        self._db.execute("REPLACE INTO signed_out VALUES (?, ?)", session, ends)

    def is_signed_out(self, session: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM signed_out WHERE session = ?", session))
