"""Everything that farface keeps, in one SQLite file that only its owner can read."""

import logging
import sqlite3
from pathlib import Path
from typing import Self

from recognizer.errors import InputError
from stream.core.settings import Retention
from stream.storage.added_cameras import AddedCameras
from stream.storage.addresses import Addresses
from stream.storage.backlog import Backlog
from stream.storage.cameras import Cameras
from stream.storage.cursors import Cursors
from stream.storage.database import BUSY_SECONDS
from stream.storage.erasure import Erasure
from stream.storage.faces import Faces
from stream.storage.migration import open_database
from stream.storage.people import People
from stream.storage.recordings import Recordings
from stream.storage.retention import apply_retention
from stream.storage.sightings import Sightings
from stream.storage.timeline import Timeline
from stream.storage.tokens import Tokens
from stream.storage.visitors import Visitors

log = logging.getLogger(__name__)


class Store:
    """One connection to the data folder. Each thread opens its own."""

    def __init__(self, folder: Path, patience: float = BUSY_SECONDS) -> None:
        self.database = open_database(folder, patience)
        self.people = People(self.database)
        self.sightings = Sightings(self.database)
        self.faces = Faces(self.database)
        self.timeline = Timeline(self.database)
        self.cameras = Cameras(self.database)
        self.addresses = Addresses(self.database)
        self.recordings = Recordings(self.database)
        self.visitors = Visitors(self.database)
        self.added_cameras = AddedCameras(self.database)
        self.tokens = Tokens(self.database)
        self.cursors = Cursors(self.database)
        self.erase = Erasure(self.database)
        self.backlog = Backlog(self.database, self.people, self.sightings)

    def tidy(self, limits: Retention | None) -> Self:
        """Finish any erasure that was cut short, and apply retention. Every command does, as it opens the folder."""
        try:
            if self.erase.is_unfinished:
                log.warning("finishing an erasure that was begun earlier")
                self.erase.finish()
            apply_retention(self.database, limits)
        except (sqlite3.OperationalError, InputError) as error:
            log.warning("old data could not be erased yet: %s", error)
        return self

    def close(self) -> None:
        self.backlog.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
