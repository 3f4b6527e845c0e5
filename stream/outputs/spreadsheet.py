"""Sightings as CSV that a spreadsheet reads as data, never as formulas."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from stream.storage.timeline import Entry

COLUMNS = ("id", "start", "end", "camera", "person", "score", "reason", "review", "named")
FORMULA_STARTS = tuple("=+-@＝＋－＠")
BYTE_ORDER_MARK = "\ufeff"  # without it, Excel garbles names that are not ASCII


def as_csv(pages: Iterable[list[Entry]]) -> Iterator[str]:
    yield BYTE_ORDER_MARK + _lines([COLUMNS])
    for entries in pages:
        yield _lines(map(_row, entries))


def _row(entry: Entry) -> Sequence[object]:
    event = entry.event
    camera, person, named = map(_as_text, (event.camera, event.person, entry.named))
    return event.id, event.start, event.end, camera, person, event.score, event.reason, entry.review, named


def _as_text(cell: str | None) -> str | None:
    return f"'{cell}" if cell and cell.lstrip().startswith(FORMULA_STARTS) else cell


def _lines(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()
