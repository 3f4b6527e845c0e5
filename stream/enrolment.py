"""From photos and clips to portraits and their templates, on all cores."""

import dataclasses
import itertools
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from recognizer.errors import InputError
from recognizer.faces import Array
from recognizer.identity.templates import templates
from recognizer.photos import naming, read_photo
from recognizer.portraits import LEAST_WIDTH, Portrait, portrait_from_crop, portrait_from_photo
from recognizer.profiles import Profile
from stream.pipeline.inline import spotted
from stream.pipeline.messages import Shot
from stream.sources.feeds import VIDEO_SUFFIXES
from stream.sources.frames import Feed
from stream.spotting.spotter import Spotter
from stream.threads import usable_cores

ENOUGH_PIXELS = 1400  # a side: a phone's photo is decoded at half size, which leaves any portrait's face ample
CLIP_SHOTS = 4
MOST_THREADS = 8  # each loads the models
BATCH = 32  # photos in flight, in one transaction, and between two steps of a progress bar

Prepared = tuple[Portrait, Array]
Item = TypeVar("Item")
Result = TypeVar("Result")


def prepare(profile: Profile, source: Path | bytes, copies: int) -> list[Prepared]:
    """The portraits in a photo or a clip of one person, each with its templates."""
    if isinstance(source, Path) and source.suffix.lower() in VIDEO_SUFFIXES:
        portraits = _from_clip(profile, source)
    else:
        image = read_photo(source, ENOUGH_PIXELS)
        with naming(source):
            portraits = [portrait_from_photo(profile.detector, image)]
    return [(portrait, templates(profile, portrait, copies)) for portrait in portraits]


def in_batches(
    profile: Profile, work: Callable[[Profile, Item], Result], items: Iterable[Item]
) -> Iterator[list[tuple[Item, Result]]]:
    """Apply `work` to the items in order, on threads that each have their own copy of the profile's models."""
    local, spare = threading.local(), [profile]

    def apply(item: Item) -> tuple[Item, Result]:
        if not hasattr(local, "profile"):
            try:
                local.profile = spare.pop()
            except IndexError:
                local.profile = dataclasses.replace(profile)
        return item, work(local.profile, item)

    remaining = iter(items)
    with ThreadPoolExecutor(min(usable_cores(), MOST_THREADS)) as pool:
        while batch := list(itertools.islice(remaining, BATCH)):
            yield list(pool.map(apply, batch))


def _from_clip(profile: Profile, path: Path) -> list[Portrait]:
    feed, tracks = Feed(camera=path.stem, kind="file", location=str(path)), defaultdict(list)
    for shot in spotted(feed, Spotter(profile.detector), threading.Event()):
        if isinstance(shot, Shot) and shot.box[2] >= LEAST_WIDTH:
            tracks[shot.track].append(shot)
        if len(tracks) > 1:
            raise InputError(f"{path}: several faces found; use a clip in which one person stays in view")
    portraits = []
    for shot in sorted(itertools.chain(*tracks.values()), key=lambda shot: -shot.quality):
        with suppress(InputError):
            portraits.append(portrait_from_crop(shot.crop, shot.box[2]))
    if not portraits:
        raise InputError(f"{path}: no sharp face of at least {LEAST_WIDTH} px found")
    return portraits[:CLIP_SHOTS]
