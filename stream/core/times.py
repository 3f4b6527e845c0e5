"""Times as people type and read them, in a time zone. Without a zone, it is the machine's."""

import re
from datetime import date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from recognizer.errors import InputError

Zone = tzinfo | None


def zone_named(name: str | None) -> Zone:
    try:
        return ZoneInfo(name) if name else None
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise InputError(f"timezone: {name} is not a time zone such as Europe/Berlin or UTC") from None


def parse_time(text: str, zone: Zone, end_of_day: bool = False) -> float:
    """Unix time. A plain date stands for the start of that day, or for its end."""
    text = text.strip()
    try:
        if day := _day(text, zone):
            return day_start(day + timedelta(end_of_day), zone)
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    except ValueError, OverflowError:
        raise InputError(f"{text!r} is not a date or a time such as 2027-01-31 or 2027-01-31T08:30") from None


def day_start(day: date, zone: Zone) -> float:
    return datetime.combine(day, time(), zone).timestamp()


def local(seconds: float, zone: Zone) -> datetime:
    return datetime.fromtimestamp(seconds, zone or ZoneInfo("UTC")).astimezone(zone)


def _day(text: str, zone: Zone) -> date | None:
    if text.lower() in ("today", "yesterday"):
        return datetime.now(zone).date() - timedelta(text.lower() == "yesterday")
    if found := re.fullmatch(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)", text):
        return date(int(found[1]), int(found[3]), int(found[4]))
    if found := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})", text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if found[2] != "." and first != second and max(first, second) <= 12:
            raise InputError(f"{text} may have the day or the month first; write it like 2027-01-31")
        return date(year, first, second) if second > 12 else date(year, second, first)
    return date.fromisoformat(text) if re.fullmatch(r"\d{8}", text) else None
