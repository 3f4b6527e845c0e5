"""Two streams of one camera as one: motion is watched in the small one, and faces are found in the large one."""

import statistics
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np

from recognizer.faces import Array, Image
from stream.core.health import Health
from stream.sources.frames import Box, Feed, Frame, Pixels
from stream.sources.large_stream import LargeStream

AMPLE_WIDTH = 80  # px in the small stream, from which a face needs no more
MOST_LAG = 1.5  # seconds between the streams
THUMBNAIL = (48, 32)
SAMPLE_SECONDS = 0.25  # between large frames that are compared with the small stream
DISTINCT = 0.6  # share of the usual difference below which two thumbnails show one moment


class Lag:
    """By how many seconds the large stream shows a moment later than the small one. Only movement can tell."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._small: deque[tuple[float, Array]] = deque()
        self._large: deque[tuple[float, Array]] = deque()
        self._found: deque[float] = deque(maxlen=9)
        self._sampled = -np.inf

    def see_small(self, frame: Frame) -> None:
        self._small.append((frame.time, _thumbnail(frame.pixels)))
        while self._small[0][0] < frame.time - 3 * MOST_LAG:
            self._small.popleft()
        while self._large and self._large[0][0] < frame.time - MOST_LAG:
            moment, large = self._large.popleft()
            times, thumbnails = zip(*self._small, strict=True)
            differences = (np.array(thumbnails) - large).var(axis=(1, 2))
            if differences.min() < DISTINCT * np.median(differences):
                self._found.append(moment - times[differences.argmin()])
                self.seconds = float(np.clip(statistics.median(self._found), -MOST_LAG, MOST_LAG))

    def see_large(self, moment: float, pixels: Pixels) -> None:
        if moment - self._sampled >= SAMPLE_SECONDS:
            self._large.append((moment, _thumbnail(pixels)))
            self._sampled = moment


class Detailed(Pixels):
    """It has the large stream's size and shape. Where that is not needed or not there, the small one is enlarged."""

    def __init__(self, frame: Frame, large: LargeStream, lag: Lag) -> None:
        self._small, self._time, self._large, self._lag = frame.pixels, frame.time, large, lag
        self._size = large.size if large.size[0] else frame.pixels.size
        self._is_needed = False
        self._bgr: Image | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self._size

    def is_wanted_for(self, width: float) -> None:
        self._is_needed = width * self._small.size[0] / self._size[0] < AMPLE_WIDTH

    def bgr(self) -> Image:
        if self._bgr is None:
            if found := self._large.picture(self._time + self._lag.seconds, keys_only=not self._is_needed):
                self._lag.see_large(*found)
            image = (found[1] if found else self._small).bgr()
            self._bgr = image if image.shape[1::-1] == self._size else cv2.resize(image, self._size)
        return self._bgr

    def grey(self, scale: float) -> Image:
        size = [max(round(side * scale), 1) for side in self._size]
        return cv2.resize(self._small.grey(min(size[0] / self._small.size[0], 1)), size)

    def in_source(self, box: Box) -> Box:
        x, y, width, height = np.round(np.tile(np.divide(self._small.size, self._size), 2) * box).astype(int).tolist()
        return x, y, max(width, 1), max(height, 1)


def with_detail(frames: Iterator[Frame | None], detail: Feed, health: Health) -> Iterator[Frame | None]:
    """A camera's small frames wait for a large stream that is behind them."""
    lag, waiting = Lag(), deque[Frame]()
    with closing(LargeStream(detail)) as large:
        for frame in frames:
            if frame is None:
                waiting.clear()
                yield None
                continue
            lag.see_small(frame)
            waiting.append(frame)
            while waiting and (
                large.has_reached(waiting[0].time + lag.seconds) or frame.time - waiting[0].time > MOST_LAG
            ):
                first = waiting.popleft()
                arrived = frame.arrived if first is frame or not first.arrived else time.monotonic()
                yield replace(first, pixels=Detailed(first, large, lag), arrived=arrived)
            health.detail_problem = large.health.problem


def _thumbnail(pixels: Pixels) -> Array:
    grey = pixels.grey(min(2 * THUMBNAIL[0] / pixels.size[0], 1))
    return cv2.resize(grey, THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.float32)
