"""The time by which sightings are stamped and expire. It follows the system's, but waits before it follows a leap.

A box that starts with its clock a year ahead must not erase its history, and one that starts in 1970 must not stamp
sightings as ancient. A folder that really was left alone looks just the same, so a leap is believed once it has lasted.
"""

import time
from typing import NamedTuple

from stream.storage.database import Database

DAY = 86_400
LEAP = 30 * DAY
DOUBT = 3 * DAY  # a weekend, for someone to notice
SAVED_EVERY = 3600  # seconds


class Reading(NamedTuple):
    now: float
    system: float
    doubted: float | None  # since when, by the system's clock

    @property
    def warning(self) -> str:
        days = (self.system - self.now) / DAY
        return (
            f"the clock is {abs(days):.0f} days {'ahead of' if days > 0 else 'behind'} when this data was last used."
            f" If it is wrong, correct it: retention follows it once it has stood for {DOUBT // DAY} days"
        )


def read(database: Database) -> Reading:
    believed, doubted = database.execute("SELECT believed, doubted FROM retention").fetchone()
    system = time.time()
    if believed is None or abs(system - believed) <= LEAP or (doubted is not None and system - doubted > DOUBT):
        return Reading(system, system, None)
    doubted = min(doubted or system, system)
    return Reading(believed + system - doubted, system, doubted)


def advance(database: Database) -> Reading:
    """Read the clock, and remember the reading for the next time."""
    reading = read(database)
    believed, doubted = database.execute("SELECT believed, doubted FROM retention").fetchone()
    if reading.doubted is not None:
        if reading.doubted != doubted:
            database.execute("UPDATE retention SET doubted = ?", reading.doubted)
    elif believed is None or doubted is not None or abs(reading.now - believed) > SAVED_EVERY:
        database.execute("UPDATE retention SET believed = ?, doubted = NULL", reading.now)
    return reading
