"""When a recording began, by the names that recorders give their files and folders."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from stream.core.times import Zone

DATE = r"(?<!\d)(20\d\d)[-_./]?(\d\d)[-_./]?(\d\d)"
CLOCK = r"(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)"
FRIGATE = r"(20\d\d)-(\d\d)-(\d\d)/(\d\d)/[^/]+/(\d\d)\.(\d\d)$"  # in UTC
IN_NAME = (
    rf"{DATE}(?:[ T_.-]*| at ){CLOCK}(?:\d{{3}})?(?!\d)",  # gate_2026-12-27_08-00-00, ch01_20261227080000
    rf"{DATE}[ T_-](\d\d)[-_.:h]?(\d\d)$",
)
IN_FOLDERS = (
    rf"{DATE}/(?:[^/]+/)*(?:[^/]*[^/\d])??{CLOCK}(?!\d)[^/]*$",  # 2026-12-27/001/dav/08/08.00.00-08.05.00[M]
    rf"{DATE}/?(\d\d)/(\d\d)(?:M(\d\d)S[^/]*)?$",  # 20261227/08/05, 2026122708/05M12S
)
UNIX_TIME = r"(?<!\d)(1[3-9]\d{8})(?:\d{3})?(?!\d)"


def named_start(path: Path, zone: Zone) -> float | None:
    return _first(IN_NAME, path.stem, zone) or _unix_time(path.stem) or _by_folders(path, zone)


def _by_folders(path: Path, zone: Zone) -> float | None:
    text = "/".join(path.with_suffix("").parts[-7:])
    return _first((FRIGATE,), text, UTC) or _first(IN_FOLDERS, text, zone)


def _first(patterns: tuple[str, ...], text: str, zone: Zone) -> float | None:
    for found in (found for pattern in patterns for found in re.finditer(pattern, text)):
        with suppress(ValueError):  # some other number
            year, month, day, hour, minute, second, *_ = (int(part or 0) for part in (*found.groups(), 0))
            is_utc = re.match(r"Z\b|Z_|[ _-]?UTC", text[found.end() :])
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC if is_utc else zone).timestamp()
    return None


def _unix_time(name: str) -> float | None:
    found = re.search(UNIX_TIME, name)
    return float(found[1]) if found and int(found[1]) < datetime.now().timestamp() else None
