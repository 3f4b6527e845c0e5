"""A copy of the video with boxes and names drawn on it."""

import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from recognizer.errors import InputError
from stream.core.threads import usable_cores
from stream.tracking.findings import Picture

MOST_WAITING = 240  # pictures held back, so that a name can be drawn from its track's first frame
NAMED, UNNAMED = "#2ecc71", "#c8c8c8"
MARK = "Annotated by farface"
TICKS = 1000  # time stamps count milliseconds
FONTS = ("DejaVuSans.ttf", "NotoSans-Regular.ttf", "Arial Unicode.ttf")  # Pillow's own has Latin letters only

Names = Callable[[Iterable[int]], dict[int, str | None]]  # of those tracks that have been decided


class AnnotatedVideo:
    def __init__(self, path: Path) -> None:
        self._path, self._draft = path, path.with_name(f".{path.name}.part")
        try:
            self._draft.touch(mode=0o600)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        self._container = av.open(f"file:{self._draft}", "w", format="mp4")
        self._container.metadata["comment"] = MARK
        self._stream: av.VideoStream | None = None
        self._waiting: deque[Picture] = deque()
        self._names: Names = lambda _: {}
        self._stamp = self._origin = 0

    def add(self, picture: Picture, names: Names) -> None:
        self._names = names
        self._waiting.append(picture)
        while self._waiting and (
            len(self._waiting) > MOST_WAITING or len(names(boxes := self._waiting[0].boxes)) == len(boxes)
        ):
            self._write(self._waiting.popleft())

    def close(self) -> None:
        while self._waiting:
            self._write(self._waiting.popleft())
        if self._stream:
            self._container.mux(self._stream.encode())
        self._container.close()
        if self._stream:
            self._draft.replace(self._path)
        else:
            self._draft.unlink()

    def _write(self, picture: Picture) -> None:
        image = PIL.Image.open(io.BytesIO(picture.jpeg)).convert("RGB")
        self._draw(image, picture)
        ticks = round(picture.time * TICKS)
        if self._stream is None:
            self._stream = self._container.add_stream("libx264", options={"preset": "veryfast", "crf": "22"})
            self._stream.cctx.width, self._stream.cctx.height = (side + side % 2 for side in image.size)
            self._stream.cctx.time_base = Fraction(1, TICKS)
            self._stream.cctx.thread_count = usable_cores()
            self._stamp, self._origin = -1, ticks
        frame = av.VideoFrame.from_image(image)
        self._origin = min(self._origin, ticks - self._stamp - 1)  # a new detector's clock may be behind the last's
        self._stamp = ticks - self._origin
        frame.pts, frame.time_base = self._stamp, Fraction(1, TICKS)
        self._container.mux(self._stream.encode(frame))

    def _draw(self, image: PIL.Image.Image, picture: Picture) -> None:
        canvas, font = PIL.ImageDraw.Draw(image), _font(max(image.height // 36, 11))
        for track, box in picture.boxes.items():
            x, y, width, height = (value * picture.scale for value in box)
            name = self._names([track]).get(track)
            canvas.rectangle((x, y, x + width, y + height), outline=NAMED if name else UNNAMED, width=2)
            if name:
                left, top, right, bottom = canvas.textbbox((0, 0), name, font, stroke_width=2)
                across = max(min(x + (width - right) / 2, image.width - right), -left)
                down = max(min(y + height + 3, image.height - bottom), -top)
                canvas.text((across, down), name, NAMED, font, stroke_width=2, stroke_fill="black")


def is_annotated(path: Path) -> bool:
    try:
        with av.open(f"file:{path}", format="mp4") as container:
            return container.metadata.get("comment") == MARK
    except av.FFmpegError:
        return False


def video_paths(path: Path | None, cameras: list[str]) -> dict[str, Path]:
    """One for each camera: `path` itself, or with several, OUT-1-door.mp4 and so on."""
    if path is None or len(cameras) == 1:
        return {cameras[0]: path} if path else {}
    labels = (re.sub(r"[^\w.-]+", "_", camera)[:50] for camera in cameras)
    paths = (path.with_stem(f"{path.stem}-{number}-{label}") for number, label in enumerate(labels, 1))
    return dict(zip(cameras, paths, strict=True))


@contextmanager
def open_videos(path: Path | None, cameras: list[str]) -> Iterator[dict[str, AnnotatedVideo]]:
    with ExitStack() as stack:
        targets = video_paths(path, cameras).items()
        yield {camera: stack.enter_context(closing(AnnotatedVideo(target))) for camera, target in targets}


@cache
def _font(size: int) -> PIL.ImageFont.FreeTypeFont | PIL.ImageFont.ImageFont:
    for name in FONTS:
        try:
            return PIL.ImageFont.truetype(name, size)
        except OSError:
            continue
    return PIL.ImageFont.load_default(size)
