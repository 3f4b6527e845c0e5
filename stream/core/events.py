"""What farface tells the world: the `identified` and `sighting` events."""

from datetime import UTC, datetime
from typing import Literal

import msgspec


class Event(msgspec.Struct, kw_only=True, omit_defaults=True):
    type: Literal["identified", "sighting"]
    id: str  # a visit's two events share it
    camera: str
    track: str
    person: str | None
    score: float
    frame: int
    box: tuple[int, int, int, int]
    start: str
    end: str
    reason: str | None = None  # why there is no name
    offset: float | None = None  # seconds into a file, of the best shot
    file: str | None = None  # the best shot's file name, in a folder of frames

    def json(self) -> bytes:
        return msgspec.json.encode(self)


def timestamp(seconds: float) -> str:
    """Write Unix time as UTC with milliseconds."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def seconds(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()
