"""What every source yields, and how it is doing."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

import msgspec

from recognizer.detection.search import resized
from recognizer.faces import Image

MOST_FRAME_PIXELS = 8192 * 4352  # 8K video
SKIP_AGE = 0.25  # seconds: a live frame older than this is decoded but not searched
DROP_AGE = 1.0  # seconds: past this, even decoding is behind, so frames are dropped up to the next key frame


class Feed(msgspec.Struct, kw_only=True):
    """A source, resolved and ready to open."""

    camera: str
    kind: Literal["file", "folder", "live"]
    location: str  # a path, or an address with its password
    realtime: bool = False
    fps: float = 30
    transport: str = "tcp"
    later: list["Feed"] = []  # further recordings of the same camera, played in turn
    host: str = ""  # and port, of an address
    pin: str | None = None  # the certificate that the host must show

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
