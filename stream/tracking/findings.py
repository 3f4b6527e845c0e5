"""What tracking finds in a video. These are also messages from a detector to the hub."""

import msgspec
import numpy as np

from stream.sources.frames import Box


class Message(msgspec.Struct, tag=True, array_like=True):
    pass


class Shot(Message):
    track: int
    start: float  # Unix time of the track's first frame
    moment: float
    frame: int
    box: Box
    quality: float
    crop: np.ndarray
    offset: float | None = None
    file: str | None = None
    mirrored: bool = False  # whether it is to be described as seen in a mirror
    held: bool = False  # more of its track follows at once, so there is no need to decide yet
    after: int | None = None  # the first track in whose place this one follows
    source_box: Box | None = None  # in the stream that is watched, where `box` is in a larger one


class TrackPause(Message):
    """The face is out of sight and has probably gone, so all its shots have been sent."""

    track: int
    end: float
    is_cut: bool = False  # it is still in sight, but may be another, and goes on as a new track


class TrackEnd(Message):
    track: int
    end: float
    small: tuple[tuple[np.ndarray, int], ...] = ()  # crops and widths from when a near face was still far
    at_seam: bool = False  # it ends only because its recording does
    scene: bytes | None = None  # a reduced whole picture, as JPEG


class Picture(Message):
    time: float
    jpeg: bytes
    scale: float  # of the JPEG to the frame
    boxes: dict[int, Box]  # by track, in the frame's pixels


TrackMessage = Shot | TrackPause | TrackEnd
