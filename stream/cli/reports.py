"""Commands that list what has been seen."""

import math
import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from recognizer.errors import InputError
from stream.cli.options import Common
from stream.cli.progress import counted, printable
from stream.core.times import Zone, local, parse_time

if TYPE_CHECKING:
    from stream.api import Farface
    from stream.storage.timeline import Filter


def sightings(
    *,
    person: str | None = None,
    camera: str | None = None,
    since: str | None = None,
    until: str | None = None,
    csv: bool = False,
    json: bool = False,
    common: Common = Common(),
) -> None:
    """List the stored sightings, newest first, in local time.

    Args:
        person: Only this enrolled person's.
        camera: Only this camera's.
        since: From this date or time, such as 2027-01-31, 2027-01-31T08:30 or yesterday.
        until: Up to the end of this date, or to this time.
        csv: Print CSV, for a spreadsheet.
        json: Print one JSON line per sighting.
    """
    import msgspec

    from stream.core.events import seconds
    from stream.outputs.spreadsheet import as_csv, local_time

    with common.open() as farface:
        zone, pages = (
            farface.settings.zone,
            farface.store.timeline.pages(_filter(farface, person, camera, since, until)),
        )
        events = (entry.event for page in pages for entry in page)
        if _one_form(csv, json):
            sys.stdout.writelines(as_csv(pages, zone))
        elif json:
            for event in events:
                times = {key: local_time(seconds(getattr(event, key)), zone) for key in ("start", "end")}
                print(msgspec.json.encode(msgspec.structs.replace(event, **times)).decode())
        else:
            _table(
                ("start", "camera", "person", "file", "offset", "id"),
                (
                    (_shown(seconds(e.start), zone), e.camera, e.person or f"({e.reason})", e.file, e.offset, e.id)
                    for e in events
                ),
            )


def report(
    *,
    day: str | None = None,
    since: str | None = None,
    until: str | None = None,
    person: str | None = None,
    camera: str | None = None,
    csv: bool = False,
    json: bool = False,
    common: Common = Common(),
) -> None:
    """Say when each person was first and last seen on each day, in local time.

    Args:
        day: Only this date, such as 2027-01-31, today or yesterday.
        since: From this date or time.
        until: Up to the end of this date, or to this time.
        person: Only this enrolled person.
        camera: Only this camera.
        csv: Print CSV, for a spreadsheet.
        json: Print one JSON line per person and day.
    """
    import msgspec

    from stream.outputs.spreadsheet import BYTE_ORDER_MARK, csv_lines
    from stream.tasks.report import presence_by_day

    if day and (since or until):
        raise InputError("give either --day, or --since and --until")
    columns = "day", "person", "outside_id", "first", "last", "visits"
    with common.open() as farface:
        zone, wanted = farface.settings.zone, _filter(farface, person, camera, day or since, day or until)
        rows = [
            (str(date), p.person, p.outside_id, *(f"{local(t, zone):%H:%M:%S}" for t in (p.first, p.last)), p.visits)
            for date, p in presence_by_day(farface.store, wanted, zone)
        ]
    if _one_form(csv, json):
        print(BYTE_ORDER_MARK + csv_lines([columns, *rows]), end="")
    elif json:
        sys.stdout.writelines(msgspec.json.encode(dict(zip(columns, row, strict=True))).decode() + "\n" for row in rows)
    else:
        _table(columns, rows)


def visitors(
    *, mute: str | None = None, unmute: str | None = None, json: bool = False, common: Common = Common()
) -> None:
    """List the unnamed faces that are kept, with how often each came, or mute one.

    Args:
        mute: Send no `unknown` event for this visitor, and keep their faces as long as their sightings.
        unmute: Undo that.
        json: Print one JSON line per visitor.
    """
    import msgspec

    from stream.outputs.spreadsheet import local_time

    with common.open() as farface:
        if visitor := mute or unmute:
            farface.mute(visitor, muted=bool(mute))
            print(f"{'Muted' if mute else 'Unmuted'} {visitor}.")
            return
        zone, found = farface.settings.zone, farface.visitors()
    if not json:
        rows = ((v.id, counted(v.visits, "visit"), _shown(v.last, zone), "muted" * v.muted) for v in found)
        _table(("visitor", "came", "last", ""), rows)
    for each in found if json else ():
        times = {"first": local_time(each.first, zone), "last": local_time(each.last, zone)}
        print(msgspec.json.encode(vars(each) | times).decode())


def _filter(farface: Farface, person: str | None, camera: str | None, since: str | None, until: str | None) -> Filter:
    from stream.storage.timeline import Filter

    if camera is not None and camera not in (known := farface.store.timeline.cameras()):
        raise InputError(f"no sighting is from a camera named {camera}; there are {', '.join(known[:20]) or 'none'}")
    zone = farface.settings.zone
    start, end = parse_time(since, zone) if since else -math.inf, parse_time(until, zone, True) if until else math.inf
    if start >= end:
        raise InputError("that time ends before it begins; a whole day is given as a plain date")
    return Filter(None if person is None else farface.store.people.id_of(person), False, camera, start, end)


def _one_form(csv: bool, json: bool) -> bool:
    if csv and json:
        raise InputError("give either --csv or --json")
    return csv


def _shown(unix_time: float, zone: Zone) -> str:
    return f"{local(unix_time, zone):%Y-%m-%d %H:%M:%S}"


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A column widens as it must, so that a long list need not be held."""
    widths: list[int] = []
    texts = (["" if cell is None else printable(str(cell)) for cell in row] for row in rows)
    while batch := list(islice(texts, 1000)):
        batch = batch if widths else [list(headings), *batch]
        widths = [max(map(len, column)) for column in zip(*batch, [" " * n for n in widths] or headings, strict=True)]
        sys.stdout.writelines("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() + "\n" for row in batch)
    if not widths:
        print("Nothing was seen.", file=sys.stderr)
