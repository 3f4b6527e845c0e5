"""Everything that farface keeps, in one SQLite file that only its owner can read."""

from pathlib import Path
from typing import Self

from stream.storage.backlog import Backlog
from stream.storage.cameras import Cameras
from stream.storage.cursors import Cursors
from stream.storage.database import Database
from stream.storage.people import People
from stream.storage.sightings import Sightings


class Store:
    """One connection to the data folder. Each thread opens its own."""

    def __init__(self, folder: Path) -> None:
        self.database = Database(folder)
        self.people = People(self.database)
        self.sightings = Sightings(self.database)
        self.cameras = Cameras(self.database)
        self.cursors = Cursors(self.database)
        self.backlog = Backlog(self.database, self.people, self.sightings)

    def close(self) -> None:
        self.backlog.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
