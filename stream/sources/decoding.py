"""Turn a video stream's packets into numbered, timed, upright frames."""

import time
from collections.abc import Iterator
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from recognizer.detection.search import resized
from recognizer.errors import InputError
from recognizer.faces import Image
from stream.core.health import Health
from stream.core.threads import usable_cores
from stream.sources.frames import DROP_AGE, MOST_FRAME_PIXELS, Pixels, Reshaped

LONGEST_STEP = 5.0  # seconds: a longer step between time stamps is a jump of the clock, not a slow frame
LEAST_SIDE = 16  # px
USUAL_RATE = 25  # frames a second, for streams that state none
ONE_THREAD_PIXELS = 2560 * 1440  # above this, one core may not decode in real time
PIXEL_LIMIT = {"max_pixels": str(MOST_FRAME_PIXELS)}  # FFmpeg checks it before it allocates a frame
LUMA_FIRST = frozenset({"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "nv12", "gray"})
CONVERTIBLE, UNSPECIFIED, YCGCO = frozenset({0, 1, 2, 4, 5, 6, 7, 9}), 2, 8  # colour matrices, as H.273 numbers them
BGR_FROM_YCGCO = np.array([[1.0, -1, -1, 256], [1, 1, 0, -128], [1, -1, 1, 0]])
NOT_VIDEO = frozenset({"ansi", "bintext", "xbin", "idf"})  # FFmpeg would render a text file as video


class VideoPixels(Pixels):
    def __init__(self, frame: av.VideoFrame, converter: VideoReformatter) -> None:
        self._frame, self._converter = frame, converter
        self._bgr: Image | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self._frame.width, self._frame.height

    def bgr(self) -> Image:
        if self._bgr is None:
            image = self._converted()
            if self._frame.interlaced_frame:  # the two fields show different moments, so keep one
                image = cv2.resize(image[::2], image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
            self._bgr = image
        return self._bgr

    def grey(self, scale: float) -> Image:
        if self._frame.format.name not in LUMA_FIRST:
            return resized(self.bgr(), scale)[..., 1].copy()
        plane = self._frame.planes[0]
        luma = np.ndarray((plane.height, plane.width), np.uint8, plane, strides=(plane.line_size, 1))
        return resized(luma, scale)

    def _converted(self) -> Image:
        space = self._frame.colorspace
        if space not in CONVERTIBLE:
            self._frame.colorspace = UNSPECIFIED
        if space != YCGCO or not self._frame.format.name.startswith("yuv"):
            return self._converter.reformat(self._frame, format="bgr24", threads=1).to_ndarray()
        planes = self._converter.reformat(self._frame, format="yuv444p", threads=1).to_ndarray()
        return cv2.transform(cv2.merge(list(planes)), BGR_FROM_YCGCO)


class Clock:
    """A steady clock from time stamps that may be missing, start late or jump."""

    def __init__(self, start: float = 0) -> None:
        self.time, self.offset = start, 0.0
        self._last: float | None = None
        self._started = False

    def advance(self, stamp: float | None, usual_step: float) -> None:
        step = None if stamp is None or self._last is None else stamp - self._last
        if self._started:
            self.time += step if step is not None and 0 < step <= LONGEST_STEP else usual_step
            self.offset += step if step is not None and step > 0 else usual_step
        self._last, self._started = stamp, True


class Decoder:
    def __init__(self, stream: av.VideoStream, health: Health, clock: Clock) -> None:
        stream.cctx.thread_type = "AUTO"
        stream.cctx.thread_count = (
            1 if stream.cctx.width * stream.cctx.height <= ONE_THREAD_PIXELS else min(usable_cores(), 4)
        )
        stream.cctx.options = dict(PIXEL_LIMIT)
        self.step = 1 / float(stream.guessed_rate or USUAL_RATE)
        self._stretch = stretch_of(stream)
        self._converter = VideoReformatter()
        self._health, self._clock = health, clock
        self._dropping = False
        self._in_stored_order = stream.container.format.name == "avi"

    def decode(self, packet: Any, arrived: float | None = None) -> Iterator[Pixels]:
        """Yield a packet's pictures. As each is yielded, the clock and the frame count have reached it."""
        if arrived is not None and self._is_dropped(packet, time.monotonic() - arrived):
            self._health.frames += 1
            self._health.shed += 1
            self._clock.advance(None, self.step)
            return
        try:
            frames = packet.decode()
        except av.FFmpegError:
            self._health.damaged += 1
            return
        for frame in frames:
            self._health.frames += 1
            self._clock.advance(self._stamp(frame), self.step)
            if frame.is_corrupt:  # concealed damage smears faces
                self._health.damaged += 1
            else:
                yield as_shown(frame, self._converter, self._stretch)

    def _stamp(self, frame: av.VideoFrame) -> float | None:
        if not self._in_stored_order:
            return frame.time
        # AVI has no times for showing frames, and those that FFmpeg makes up are shuffled where there are B-frames.
        return None if frame.dts is None or frame.time_base is None else float(frame.dts * frame.time_base)

    def _is_dropped(self, packet: Any, age: float) -> bool:
        self._dropping = age > DROP_AGE or (self._dropping and not packet.is_keyframe)
        return self._dropping


def as_shown(frame: av.VideoFrame, converter: VideoReformatter, stretch: float) -> Pixels:
    """Upright, and with square pixels."""
    return Reshaped(VideoPixels(frame, converter), stretch, -round(frame.rotation / 90) % 4 * 90)


def stretch_of(stream: av.VideoStream) -> float:
    return min(max(float(stream.sample_aspect_ratio or 1), 0.25), 4)


def demux(container: InputContainer, *streams: av.VideoStream) -> Iterator[Any]:
    """PyAV fails at a stream that appears midway, such as audio, and at the end of a file that had one."""
    while True:
        count = 0
        try:
            for count, packet in enumerate(container.demux(*streams), 1):  # noqa: B007
                yield packet
        except IndexError:
            if count and packet.size:
                continue
        return


def video_stream(container: InputContainer) -> av.VideoStream:
    """The first stream of moving pictures, as opposed to cover art."""
    stream = next((each for each in container.streams.video if not each.disposition & Disposition.attached_pic), None)
    if stream is None or stream.cctx is None or stream.cctx.name in NOT_VIDEO:
        raise InputError("holds no video")
    if stream.cctx.width * stream.cctx.height > MOST_FRAME_PIXELS:
        raise InputError(
            f"frames of {stream.cctx.width}x{stream.cctx.height} are larger than the limit, which is 8K video"
        )
    if 0 < min(stream.cctx.width, stream.cctx.height) < LEAST_SIDE:
        raise InputError(f"frames of {stream.cctx.width}x{stream.cctx.height} are too small to show a face")
    return stream
