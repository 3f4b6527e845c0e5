"""What every source yields, and how it is doing."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

import cv2
import msgspec

from recognizer.detection.search import resized
from recognizer.faces import Image

MOST_FRAME_PIXELS = 8192 * 4352  # 8K video
SKIP_AGE = 0.25  # seconds: a live frame older than this is decoded but not searched
DROP_AGE = 1.0  # seconds: past this, even decoding is behind, so frames are dropped up to the next key frame
TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}

Box = tuple[int, int, int, int]


class Feed(msgspec.Struct, kw_only=True):
    """A source, resolved and ready to open."""

    camera: str
    kind: Literal["file", "folder", "live"]
    location: str  # a path, or an address with its password
    realtime: bool = False
    fps: float = 30
    transport: str = "tcp"
    rotate: int = 0
    stretch: float = 1
    detail: Feed | None = None  # the same view, larger
    file: str | None = None  # a video's path under the folder that was given
    start: float | None = None  # Unix time at which a recording began
    content: str | None = None  # a recording's digest
    part: int = 0  # its place among its camera's recordings
    continues: bool = False  # whether the next of those goes on where this one ends
    keep: bool = True  # whether its sightings are stored
    host: str = ""  # and port, of an address
    pin: str | None = None  # the certificate that the host must show

    @property
    def label(self) -> str:
        """Tells it from the other feeds of a run."""
        return f"{self.camera}\0{self.part}" if self.part else self.camera

    @property
    def first_track(self) -> int:
        return self.part * 1_000_000 + 1

    @property
    def is_replayed(self) -> bool:
        """Whether it has taught its camera before."""
        return self.content is not None and not self.keep

    @property
    def lossy(self) -> bool:
        """Cameras drop frames to keep up, and so do files that play as cameras. Other files wait."""
        return self.kind == "live" or self.realtime

    @property
    def is_networked(self) -> bool:
        """Whether another host could open it."""
        return self.kind == "live" and not self.location.startswith("/dev/")

    def __repr__(self) -> str:
        return f"Feed({self.camera!r})"


class Pixels(ABC):
    """A frame's picture, converted only when it is asked for."""

    @property
    @abstractmethod
    def size(self) -> tuple[int, int]:
        """The width and height of `bgr()`."""

    @abstractmethod
    def bgr(self) -> Image:
        """Upright, with square pixels."""

    @abstractmethod
    def grey(self, scale: float) -> Image:
        """The brightness of `bgr()`, reduced."""

    def is_wanted_for(self, width: float) -> None:  # noqa: B027
        """Say how wide the narrowest face in view is, or 0 if one may be coming, before asking for `bgr()`."""

    def in_source(self, box: Box) -> Box:
        """A box of `bgr()` in the pixels of the stream that is watched."""
        return box


class Decoded(Pixels):
    def __init__(self, image: Image) -> None:
        self._image = image

    @property
    def size(self) -> tuple[int, int]:
        return self._image.shape[1], self._image.shape[0]

    def bgr(self) -> Image:
        return self._image

    def grey(self, scale: float) -> Image:
        return resized(self._image, scale)[..., 1].copy()


class Reshaped(Pixels):
    """Stretched in width, and then turned clockwise."""

    def __init__(self, pixels: Pixels, stretch: float, degrees: int) -> None:
        self._pixels, self._stretch, self._degrees = pixels, stretch, degrees
        self._bgr: Image | None = None

    @property
    def size(self) -> tuple[int, int]:
        width, height = round(self._pixels.size[0] * self._stretch), self._pixels.size[1]
        return (height, width) if self._degrees % 180 else (width, height)

    def bgr(self) -> Image:
        if self._bgr is None:
            self._bgr = self._reshaped(self._pixels.bgr())
        return self._bgr

    def grey(self, scale: float) -> Image:
        return self._reshaped(self._pixels.grey(scale))

    def is_wanted_for(self, width: float) -> None:
        self._pixels.is_wanted_for(width)

    def in_source(self, box: Box) -> Box:
        x, y, width, height = box
        if self._degrees % 180:
            y, x, height, width = self._pixels.in_source((y, x, height, width))
            return x, y, width, height
        return self._pixels.in_source(box)

    def _reshaped(self, image: Image) -> Image:
        if self._stretch != 1:
            image = cv2.resize(image, None, fx=self._stretch, fy=1, interpolation=cv2.INTER_CUBIC)
        return cv2.rotate(image, TURNS[self._degrees]) if self._degrees else image


@dataclass(frozen=True, slots=True)
class Frame:
    index: int
    time: float  # seconds on a steady clock that never jumps, for tracking
    moment: float  # Unix time at which it was recorded or, if live, arrived
    pixels: Pixels
    offset: float | None = None  # seconds into a file
    file: str | None = None
    arrived: float | None = None  # time.monotonic(), on lossy sources

    @property
    def is_stale(self) -> bool:
        return self.arrived is not None and time.monotonic() - self.arrived > SKIP_AGE
