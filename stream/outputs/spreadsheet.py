"""Sightings as CSV that a spreadsheet reads as data, never as formulas."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from stream.core.events import seconds
from stream.core.times import Zone, local
from stream.storage.timeline import Entry

COLUMNS = (
    "id",
    "start",
    "end",
    "camera",
    "person",
    "score",
    "reason",
    "review",
    "named",
    "outside_id",
    "visitor",
    "file",
    "offset",
)
FORMULA_STARTS = tuple("=+-@＝＋－＠")
BYTE_ORDER_MARK = "\ufeff"  # without it, Excel garbles names that are not ASCII


def as_csv(pages: Iterable[list[Entry]], zone: Zone = None) -> Iterator[str]:
    yield BYTE_ORDER_MARK + csv_lines([COLUMNS])
    for entries in pages:
        yield csv_lines(_row(entry, zone) for entry in entries)


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([_as_text(cell) for cell in row] for row in rows)
    return text.getvalue()


def local_time(unix_time: float, zone: Zone) -> str:
    """With its offset, so that the hour that autumn repeats is not in doubt."""
    return local(unix_time, zone).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _row(entry: Entry, zone: Zone) -> Sequence[object]:
    event = entry.event
    times = (local_time(seconds(stamp), zone) for stamp in (event.start, event.end))
    score = None if entry.review == "corrected" else event.score  # it was another name's
    facts = event.camera, event.person, score, event.reason, entry.review, entry.named
    return event.id, *times, *facts, event.outside_id, event.visitor, event.file, event.offset


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell
