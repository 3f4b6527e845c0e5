"""What farface tells the world: the `identified`, `unknown` and `sighting` events."""

from datetime import UTC, datetime
from typing import Literal

import msgspec


class Event(msgspec.Struct, kw_only=True, omit_defaults=True):
    type: Literal["identified", "unknown", "sighting"]
    id: str  # a visit's events share it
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
    file: str | None = None  # of the best shot: a recording's path under the folder that was given, or a frame's name
    outside_id: str | None = None  # the person's, in another system
    visitor: str | None = None  # the same for each visit of an unnamed face
    visits: int | None = None  # of that visitor so far, with this one
    muted: bool = False

    def json(self) -> bytes:
        return msgspec.json.encode(self)


def timestamp(seconds: float) -> str:
    """Write Unix time as UTC with milliseconds."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def seconds(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()
