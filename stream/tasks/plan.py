"""Which recordings a run plays, in what order, and when each began."""

import hashlib
import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from recognizer.errors import InputError
from stream.core.events import Event
from stream.core.settings import Camera
from stream.core.times import Zone
from stream.sources.dating import named_start
from stream.sources.folder import frame_files, length_in_seconds
from stream.sources.frames import Feed
from stream.sources.video import probe
from stream.storage import Store
from stream.storage.recordings import Known

SAMPLE_BYTES = 1 << 16  # from a file's start, middle and end, which with its size tell it from any other
SEAM_SECONDS = 3  # by which one recording may miss the end of the last, and still go on from it

Finished = Literal["recall", "replay", "again"]
"""What becomes of a finished recording: its stored events are given, or it is played unstored, or judged afresh."""

log = logging.getLogger(__name__)


@dataclass
class Recording:
    feed: Feed
    seconds: float
    start: float
    is_stated: bool
    known: Known | None


@dataclass
class Plan:
    cameras: list[tuple[list[Feed], Camera]] = field(default_factory=list)
    recalled: list[Event] = field(default_factory=list)  # of the recordings that are passed over
    unreadable: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    opening: int = 0
    fresh: list[Known] = field(default_factory=list)  # the recordings that are to be stored

    def begin(self, store: Store) -> None:
        for note in self.notes:
            log.warning("%s", note)
        if self.fresh:
            store.recordings.begin(each._replace(opening=self.opening) for each in self.fresh)


def plan(
    store: Store, sources: list[tuple[Feed, Camera]], named: bool, zone: Zone, start: float | None, finished: Finished
) -> Plan:
    """Unless its camera was `named`, a recording is known whatever camera it was taken for."""
    result, cameras = Plan(opening=store.sightings.last_seq), dict[str, tuple[list[Recording], Camera]]()
    seen, contents, passed, guessed = set(), set(), 0, []
    for feed, camera in sources:
        if feed.lossy:
            turns = cameras.setdefault(feed.camera, ([], camera))[0]
            feed.part = len(turns)
            turns.append(Recording(feed, 0, 0, True, None))
            continue
        try:
            feed.content = _digest(Path(feed.location))
            # A file that was only found in a folder may be a stray copy.
            is_own_camera = named or feed.kind == "folder" or feed.location == str(Path(camera.source).absolute())
            if (key := (feed.content, is_own_camera and feed.camera)) in seen:
                result.notes.append(f"passed over {feed.location}, which is a copy of another of these recordings")
                continue
            seen.add(key)
            known = store.recordings.known(feed.content, feed.camera)
            if not known and not named and not (is_own_camera and feed.content in contents):
                known = store.recordings.known(feed.content, None)
            contents.add(feed.content)
            recording = _dated(feed, known, zone, finished)
        except (InputError, OSError) as error:
            result.unreadable.append(str(error))
            continue
        feed.camera = known.camera if known else feed.camera
        cameras.setdefault(feed.camera, ([], camera))[0].append(recording)
    for recordings, camera in cameras.values():
        feeds = []
        for recording in recordings if recordings[0].feed.lossy else _in_order(recordings, start):
            feed, known = recording.feed, recording.known
            if known and known.sightings is not None and finished != "again":
                stored, feed.keep, passed = store.sightings.of_recording(known.content, known.camera), False, passed + 1
                if finished == "recall" and len(stored) >= known.sightings:
                    result.recalled += stored
                    continue
            elif feed.content:
                result.fresh.append(Known(feed.content, feed.camera, recording.start, recording.seconds, 0))
                guessed += [] if recording.is_stated else [feed.location]
                if known and known.sightings is None:
                    result.opening = min(result.opening, known.opening)
            feeds.append(feed)
        result.cameras += [(feeds, camera)] if feeds else []
    if passed:
        result.notes.append(f"passed over {passed} of these recordings, as stored before; --again judges them afresh")
    if guessed:
        more = f" and {len(guessed) - 1} more" if guessed[1:] else ""
        result.notes.append(f"the time of {guessed[0]}{more} is a guess, from its last change; see --start")
    return result


def _dated(feed: Feed, known: Known | None, zone: Zone, finished: Finished) -> Recording:
    """A name outranks the container's tag, which may be the time of an export."""
    path = Path(feed.location)
    if known and finished != "again":
        return Recording(feed, known.seconds, known.start, True, known)
    if feed.kind == "folder":
        files = frame_files(path)
        tagged, seconds, guess = None, length_in_seconds(files, feed.fps), files[0].stat().st_mtime
    else:
        tagged, seconds = probe(path)
        guess = path.stat().st_mtime - seconds
    stated = named_start(path, zone) or tagged
    return Recording(feed, seconds, stated or guess, bool(stated), known)


def _in_order(recordings: list[Recording], start: float | None) -> list[Recording]:
    """From `start` they follow one another. Otherwise only a guess is moved, so that it overlaps no earlier one."""
    by_name = start is not None and not any(each.is_stated for each in recordings)
    ordered, end = recordings if by_name else sorted(recordings, key=lambda each: each.start), start
    for number, each in enumerate(ordered):
        if end is not None and (start is not None or not each.is_stated):
            each.start = end if start is not None else max(end, each.start)
        each.is_stated |= start is not None
        if number and end is not None and each.is_stated:
            ordered[number - 1].feed.continues = abs(each.start - end) < SEAM_SECONDS
        each.feed.start, each.feed.part, end = each.start, number, each.start + each.seconds
    return ordered


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    files = frame_files(path) if path.is_dir() else [path]
    for file in dict.fromkeys((files[0], files[len(files) // 2], files[-1])):
        size = file.stat().st_size
        digest.update(f"{len(files)} {size}".encode())
        with file.open("rb") as opened:
            for place in (0, size // 2, max(size - SAMPLE_BYTES, 0)):
                opened.seek(place)
                digest.update(opened.read(SAMPLE_BYTES))
    return digest.hexdigest()[:32]
