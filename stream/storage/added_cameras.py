"""The cameras that were added in the console, with their passwords."""

import msgspec

from stream.core.settings import Camera
from stream.storage.database import Database
from stream.storage.private import pack, unpack


class AddedCameras:
    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self) -> dict[str, Camera]:
        rows = self._db.execute("SELECT name, content FROM added_cameras ORDER BY name")
        return {name: msgspec.json.decode(unpack(content)["json"].tobytes(), type=Camera) for name, content in rows}

    def put(self, name: str, camera: Camera) -> None:
        with self._db.transaction():
            action = "camera changed" if name in self.all() else "camera added"
            self._db.put("added_cameras", name=name, content=pack({"json": msgspec.json.encode(camera)}))
            self._db.note(action, subject=name)

    def remove(self, name: str) -> bool:
        """Its sightings stay. Return whether there was such a camera."""
        with self._db.transaction():
            if found := self._db.execute("DELETE FROM added_cameras WHERE name = ?", name).rowcount:
                self._db.note("camera removed", subject=name)
        return bool(found)
