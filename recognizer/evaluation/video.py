"""Score the events of any video against a CSV of its faces, visit by visit.

Every name counts, also one that a later event withdraws.
"""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from recognizer.core.tables import read_table
from recognizer.errors import InputError

COLUMNS = ("frame", "visit", "person", "x", "y", "w", "h")
SLACK = (0, -1, 1, -2, 2)  # frames
REACH = 0.6  # of a labelled box's size, between its centre and an event's

Box = tuple[float, float, float, float]


class Label(NamedTuple):
    frame: int
    visit: str
    person: str  # empty for a face that counts neither way, such as a reflection
    box: Box


class Event(Protocol):
    @property
    def type(self) -> str: ...
    @property
    def person(self) -> str | None: ...
    @property
    def frame(self) -> int: ...
    @property
    def box(self) -> Box: ...


@dataclass
class Outcome:
    largest: Label
    sightings: int = 0
    names: set[str] = field(default_factory=set)

    @property
    def wrong_names(self) -> list[str]:
        return sorted(self.names - {self.largest.person})

    @property
    def is_named(self) -> bool:
        return self.names == {self.largest.person}


def read_labels(path: Path) -> dict[int, list[Label]]:
    """By frame."""
    frames: dict[int, list[Label]] = {}
    people: dict[str, str] = {}
    for line, row in read_table(path):
        if missing := [name for name in COLUMNS if name not in row]:
            raise InputError(f"{path}: no column is headed {missing[0]}; it needs {', '.join(COLUMNS)}")
        try:
            frame, x, y, w, h = (float(row[name].replace(",", ".")) for name in ("frame", *COLUMNS[3:]))
            if not (frame.is_integer() and min(w, h) > 0 and math.isfinite(x + y + w + h)):
                raise ValueError
        except ValueError:
            raise InputError(f"{path}, line {line}: needs a whole frame number, and a box with a size") from None
        if row["person"] and people.setdefault(row["visit"], row["person"]) != row["person"]:
            raise InputError(f"{path}, line {line}: visit {row['visit']} is already {people[row['visit']]}'s")
        frames.setdefault(int(frame), []).append(Label(int(frame), row["visit"], row["person"], (x, y, w, h)))
    if not people:
        raise InputError(f"{path}: labels nobody")
    return frames


def outcomes(events: Iterable[Event], frames: dict[int, list[Label]]) -> tuple[list[Outcome], int]:
    """What became of each visit, and how many sightings lie on no label."""
    labels = sorted((label for own in frames.values() for label in own if label.person), key=lambda label: label.box[2])
    visits, unplaced = {label.visit: Outcome(label) for label in labels}, 0
    for event in (event for event in events if event.type in ("identified", "sighting")):
        if (label := _locate(event, frames)) is None:
            unplaced += event.type == "sighting"
        elif label.person:
            visits[label.visit].sightings += event.type == "sighting"
            visits[label.visit].names |= {event.person} if event.person else set()
    return sorted(visits.values(), key=lambda visit: visit.largest.frame), unplaced


def figures(visits: list[Outcome], unplaced: int, enrolled: Collection[str]) -> dict[str, float | None]:
    known, seen = (sum(v.largest.person in enrolled for v in visits), sum(v.sightings > 0 for v in visits))
    return {
        "visits": len(visits),
        "enrolled_visits": known,
        "seen": round(seen / len(visits), 3),
        "named": round(sum(visit.is_named for visit in visits) / known, 3) if known else None,
        "wrong": round(sum(bool(visit.wrong_names) for visit in visits) / len(visits), 3),
        "sightings_per_visit": round(sum(visit.sightings for visit in visits) / max(seen, 1), 2),
        "unplaced_sightings": unplaced,
    }


def _locate(event: Event, frames: dict[int, list[Label]]) -> Label | None:
    def gap(label: Label) -> float:
        ours, theirs = event.box, label.box
        return max(abs(theirs[n] + theirs[n + 2] / 2 - ours[n] - ours[n + 2] / 2) / theirs[n + 2] for n in (0, 1))

    for offset in SLACK:
        if near := [label for label in frames.get(event.frame + offset, []) if gap(label) < REACH]:
            return min(near, key=gap)
    return None
