"""Where a run may write. An output replaces only an earlier output of its kind, and never an input."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from recognizer.errors import InputError
from stream.core.addresses import is_live
from stream.core.settings import Camera
from stream.outputs.annotated import is_annotated

EVENT_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"type"\s*:\s*"(identified|sighting|unknown)"')


def check_outputs(events: Path | None, videos: Iterable[Path], cameras: Iterable[Camera], data: Path) -> None:
    inputs = [Path(camera.source).resolve() for camera in cameras if not is_live(camera.source)]
    for video in videos:
        if video.exists() and not video.is_file():
            raise InputError(f"{video}: " + ("is a folder" if video.is_dir() else "is not an ordinary file"))
        _check(video, "an annotated video from farface", is_annotated, inputs, data)
        inputs.append(video.resolve())
    if events:  # a log of events may lie beside the recordings, which it cannot be taken for
        _check(events, "a file of farface's events", _holds_events, [p for p in inputs if not p.is_dir()], data)


def _check(path: Path, kind: str, is_ours: Callable[[Path], bool], inputs: list[Path], data: Path) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path}: " + ("is a folder" if path.is_dir() else "its folder does not exist"))
    place = path.resolve()
    is_input = any(
        place == each or (place.exists() and each.exists() and (place.is_relative_to(each) or place.samefile(each)))
        for each in inputs
    )
    if is_input or (
        place.parent == data.resolve() and place.name.startswith(("farface.sqlite", "prior-", "calibration-"))
    ):
        raise InputError(f"{path}: this run already uses that file, and writing would destroy it")
    if path.is_file() and path.stat().st_size and not is_ours(path):
        raise InputError(f"{path}: exists and is not {kind}; choose another name, or delete it first")


def _holds_events(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(EVENT_START.match(file.read(100)))
