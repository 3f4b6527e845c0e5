"""From a photo, a clip or a sighting's best shot to the portraits that may be enrolled."""

import itertools
import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recognizer.enrolment.human import humanness
from recognizer.enrolment.portraits import LEAST_WIDTH, Portrait, portrait_from_crop, portrait_from_photo
from recognizer.enrolment.subject import find_subject
from recognizer.errors import InputError
from recognizer.faces import Image
from recognizer.photos import naming, read_photo
from recognizer.profiles import Profile
from stream.core.health import Health
from stream.pipeline.inline import tracked
from stream.sources.feeds import VIDEO_SUFFIXES
from stream.sources.frames import Feed
from stream.tracking.findings import Shot
from stream.tracking.tracker import Tracker

ENOUGH_PIXELS = 1400  # a side: a phone's photo is decoded at half size, which leaves any portrait's face ample
CLIP_SHOTS = 4
INSIST = "insist (--insist)"


class Crop(NamedTuple):
    image: Image  # aligned
    width: float  # px of the face in the source


Source = Path | bytes | Crop


def portraits(profile: Profile, source: Source, insist: bool) -> list[Portrait]:
    if isinstance(source, Crop):
        return [_from_crop(profile, source, insist)]
    if isinstance(source, Path) and source.suffix.lower() in VIDEO_SUFFIXES:
        return _from_clip(profile, source, insist)
    image = read_photo(source, ENOUGH_PIXELS)
    with naming(source):
        subject = find_subject(profile, image)
        portrait = portrait_from_photo(subject.image, subject.face)
        _require_human(subject.is_human or insist)
    return [portrait]


def _from_crop(profile: Profile, crop: Crop, insist: bool) -> Portrait:
    portrait = portrait_from_crop(*crop)
    _require_human(insist or humanness(profile, [crop.image], [1])[0] > 0)
    return portrait


def _require_human(is_human: bool) -> None:
    if not is_human:
        raise InputError(f"does not look like a person's face from the front; if it is one, {INSIST}")


def _from_clip(profile: Profile, path: Path, insist: bool) -> list[Portrait]:
    feed, tracks = Feed(camera=path.stem, kind="file", location=str(path)), defaultdict(list)
    for shot in tracked(feed, Tracker(profile.detector), Health(), threading.Event()):
        if isinstance(shot, Shot) and shot.box[2] >= LEAST_WIDTH:
            tracks[shot.after or shot.track].append(shot)
        if len(tracks) > 1:
            raise InputError(f"{path}: several faces found; use a clip in which one person stays in view")
    found = []
    for shot in sorted(itertools.chain(*tracks.values()), key=lambda shot: -shot.quality):
        with suppress(InputError):
            found.append(_from_crop(profile, Crop(shot.crop, shot.box[2]), insist))
    if not found:
        raise InputError(f"{path}: no sharp face of at least {LEAST_WIDTH} px found")
    return found[:CLIP_SHOTS]
