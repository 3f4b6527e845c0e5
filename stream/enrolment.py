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
from recognizer.photos import read_photo
from recognizer.portraits import LEAST_WIDTH, Portrait, portrait_from_crop, portrait_from_photo
from recognizer.profiles import Profile
from stream.pipeline.messages import Shot
from stream.sources.feeds import VIDEO_SUFFIXES, read_feed
from stream.sources.frames import Feed, Health
from stream.spotting.spotter import Spotter
from stream.threads import usable_cores

ENOUGH_PIXELS = 1400  # a side: a phone's photo is decoded at half size, which leaves any portrait's face ample
CLIP_SHOTS = 4
MOST_THREADS = 8  # each loads the models
BATCH = 64  # photos in flight, and in one transaction

Prepared = tuple[Portrait, Array]
Item = TypeVar("Item")
Result = TypeVar("Result")


def prepare(profile: Profile, source: Path | bytes, copies: int) -> list[Prepared]:
    """The portraits in a photo or a clip of one person, each with its templates."""
    if isinstance(source, Path) and source.suffix.lower() in VIDEO_SUFFIXES:
        portraits = _from_clip(profile, source)
    else:
        image = read_photo(source, ENOUGH_PIXELS)
        try:
            portraits = [portrait_from_photo(profile.detector, image)]
        except InputError as error:
            raise InputError(f"{source}: {error}" if isinstance(source, Path) else str(error)) from None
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
    spotter, tracks = Spotter(profile.detector), defaultdict(list)
    for frame in read_feed(Feed(camera=path.stem, kind="file", location=str(path)), Health(), threading.Event()):
        for shot in spotter.process(frame) if frame else []:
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
