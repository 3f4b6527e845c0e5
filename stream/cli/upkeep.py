"""Commands that look after an installation."""

import sys
from pathlib import Path

from recognizer.errors import InputError
from stream.cli.options import Common


def doctor(sources: list[str] | None = None, /, *, seconds: float = 15, common: Common = Common()) -> None:
    """Check the models, storage, outputs and cameras, and say what to fix.

    Args:
        sources: Videos or camera addresses. Without any, the config's cameras.
        seconds: How long to watch each. Walk past meanwhile, to have the size of faces checked.
    """
    from stream.core.logs import hide_logins

    hide_logins()
    from stream.core.settings import Camera
    from stream.tasks.cameras import configured_cameras
    from stream.tasks.doctor import examine

    if not 0 < seconds < float("inf"):
        raise InputError("--seconds must be a number above 0")
    settings = common.settings()
    cameras = [(None, Camera(source=source)) for source in sources] if sources else configured_cameras(settings)
    failed = False
    for finding in examine(settings, cameras, seconds):
        print(f"{finding.level:5}{finding.subject}: {finding.text}", flush=True)
        failed |= finding.level == "FIX"
    if failed:
        sys.exit(1)


def backup(file: Path, /, *, common: Common = Common()) -> None:
    """Write people, sightings and what was learnt to one file, even while farface runs."""
    from stream.storage.backup import back_up

    settings = common.settings()
    back_up(settings.data, file, settings.retention)
    print(f"Wrote {file}. It holds faces, and `forget` does not reach it.")


def restore(file: Path, /, *, replace: bool = False, common: Common = Common()) -> None:
    """Fill the data folder from a backup.

    Args:
        file: What `farface backup` wrote.
        replace: Erase the people and sightings that the data folder holds now.
    """
    from stream.storage import backup

    settings = common.settings()
    backup.restore(file, settings.data, replace, settings.retention)
    print(f"Restored {settings.data} from {file}.")
