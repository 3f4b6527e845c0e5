"""Score the events of a ChokePoint replay against its XML, visit by visit.

A visit is one person's pass through the portal. Every name counts, also one that a later event withdraws.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from recognizer.datasets.chokepoint import SEQUENCE, Label
from recognizer.errors import InputError
from recognizer.evaluation.metrics import rate
from recognizer.evaluation.report import with_interval
from recognizer.evaluation.summary import Summary

VISIT_GAP = 150  # frames: five seconds without a label end a visit
SLACK = 15  # frames: the best shot may fall just outside the labelled ones
RATES = ("seen", "named", "wrong")


class Event(msgspec.Struct):
    type: str
    camera: str = ""
    person: str | None = None
    frame: int = 0
    box: tuple[float, float, float, float] = (0, 0, 0, 0)
    file: str | None = None  # ChokePoint's frame numbers have gaps, so its file names say more than `frame`


class LabelledVisit(NamedTuple):
    sequence: str
    person: str
    start: int


def read_events(path: Path) -> list[Event]:
    try:
        events = msgspec.json.Decoder(Event).decode_lines(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is not a readable file of events: {error}") from error
    return [event for event in events if event.type in ("identified", "sighting")]


def score_replay(events: list[Event], truth: dict[str, list[Label]], enrolled: Iterable[str]) -> Summary:
    """Only the sequences that events name are scored, unless `truth` holds just one. "ID0003" is person 0003."""
    if not events and len(truth) > 1:
        raise InputError("there are no sightings to tell which sequence was replayed: give its XML file")
    sequences = [_sequence(event, truth) for event in events]
    labels = {name: _visits(name, truth[name]) for name in (truth if len(truth) == 1 else set(sequences))}
    visits = sorted({visit for own in labels.values() for _, visit in own})
    known = np.isin([_subject(visit.person) for visit in visits], [_subject(name) for name in enrolled])
    if not known.any():
        raise InputError("no enrolled person is in the ground truth of these events: name people by ID, such as 0003")
    seen, right, wrong, unplaced = set[LabelledVisit](), set[LabelledVisit](), set[LabelledVisit](), 0
    for event, sequence in zip(events, sequences, strict=True):
        if (visit := _locate(event, labels[sequence])) is None:
            unplaced += event.type == "sighting"
            continue
        seen.add(visit)
        if event.person:
            (right if _subject(event.person) == _subject(visit.person) else wrong).add(visit)
    people = np.array([visit.person for visit in visits])
    hits = np.array([[visit in seen, visit in right and visit not in wrong, visit in wrong] for visit in visits]).T
    rates = {
        "seen": rate(hits[0], people),
        "named": rate(hits[1, known], people[known]),
        "wrong": rate(hits[2], people),
    }
    return {
        "visits": len(visits),
        "enrolled_visits": int(known.sum()),
        "unlabelled_sightings": unplaced,
        **{name: figure.value for name, figure in rates.items()},
        "intervals": {name: [figure.low, figure.high] for name, figure in rates.items()},
    }


def replay_table(summary: Summary) -> str:
    counts = "{visits} visits, {enrolled_visits} by enrolled people; {unlabelled_sightings} sightings match no label"
    return "\n".join([counts.format(**summary), *(f"{name:6}{with_interval(summary, name)}" for name in RATES)])


def _subject(name: str) -> str:
    return re.sub(r"^(ID)?0*(?=\d+$)", "", name, flags=re.IGNORECASE)


def _sequence(event: Event, truth: dict[str, list[Label]]) -> str:
    names = SEQUENCE.findall(f"{event.camera}/{event.file}")
    if names and names[-1] in truth:
        return str(names[-1])
    if len(truth) == 1:
        return next(iter(truth))
    raise InputError(
        f"no ground truth is named like the camera {event.camera!r}: give its XML file instead of a folder"
    )


def _visits(sequence: str, labels: list[Label]) -> list[tuple[Label, LabelledVisit]]:
    latest: dict[str, tuple[Label, LabelledVisit]] = {}
    placed = []
    for label in sorted(labels, key=lambda label: label.frame):
        before = latest.get(label.person)
        goes_on = before and label.frame - before[0].frame <= VISIT_GAP
        latest[label.person] = (
            label,
            before[1] if before and goes_on else LabelledVisit(sequence, label.person, label.frame),
        )
        placed.append(latest[label.person])
    return placed


def _locate(event: Event, labels: list[tuple[Label, LabelledVisit]]) -> LabelledVisit | None:
    """The visit whose eyes lie in the event's box, at the nearest labelled frame."""
    stem = Path(event.file or "").stem
    frame = int(stem) if stem.isdecimal() else event.frame
    corner, size = np.array(event.box[:2]), np.array(event.box[2:])
    near = [
        (abs(label.frame - frame), visit)
        for label, visit in labels
        if abs(label.frame - frame) <= SLACK and (np.abs(label.eyes.mean(0) - corner - size / 2) <= size / 2).all()
    ]
    return min(near)[1] if near else None
