"""Who was seen on which day, first and last."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from stream.core.times import Zone, day_start, local
from stream.storage import Store
from stream.storage.timeline import Filter, Presence


def presence_by_day(store: Store, wanted: Filter, zone: Zone) -> Iterator[tuple[date, Presence]]:
    """A visit counts for the day on which it began."""
    since = wanted.since
    while (start := store.timeline.next_start(since)) is not None and start < wanted.until:
        day = local(start, zone).date()
        end = min(day_start(day + timedelta(1), zone), wanted.until)
        yield from ((day, each) for each in store.timeline.presence(replace(wanted, since=since, until=end)))
        since = end
