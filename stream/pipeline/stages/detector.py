"""The detector stage: reads its cameras, each on a thread, and sends on only the chosen shots."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterable

import msgspec

from recognizer.detection.search import resized, warm_up
from recognizer.errors import InputError
from recognizer.faces import Detector, Face, Image
from recognizer.photos import as_jpeg
from recognizer.profiles import Profile
from stream.core.health import Health
from stream.pipeline.transport import messages
from stream.pipeline.transport.stage import Stage
from stream.sources.feeds import read_feed
from stream.sources.frames import Frame
from stream.tracking.areas import Areas
from stream.tracking.findings import Message, Picture
from stream.tracking.tracker import Tracker

STUCK_SECONDS = 5  # in one call of the detector
RESTART_SECONDS = 3  # before a live camera is tried again after a fault of ours
PREVIEW_SECONDS = 0.15
PREVIEW_WIDTH = 960  # px
ANNOTATED_WIDTH = 1920  # px

Send = Callable[[Message], None]
log = logging.getLogger(__name__)


class SharedDetector:
    """One network for all the cameras of a process."""

    def __init__(self, detector: Detector) -> None:
        self.smallest, self.comfortable = detector.smallest, detector.comfortable
        self._detector, self._lock = detector, threading.Lock()
        self.busy_since = math.inf

    def detect(self, image: Image) -> list[Face]:
        with self._lock:
            self.busy_since = time.monotonic()
            try:
                return self._detector.detect(image)
            finally:
                self.busy_since = math.inf


class CameraReader(threading.Thread):
    """Plays one feed. A file is played from its start every time, which gives the same findings in the same order,
    so after a crash those that the hub already has are simply not sent."""

    def __init__(self, order: messages.Watch, detector: Detector, send: Send) -> None:
        super().__init__(daemon=True)
        self.health = Health()
        self.shown = False
        self.tracker = Tracker(
            detector, Areas(order.areas.zones, order.areas.masks), order.first_track, order.keep_frames
        )
        self._order, self._send = order, send
        self._seq = order.first_seq if order.feed.lossy else 0
        self._credit, self._credit_came = order.credit, threading.Condition()
        self._finish = threading.Event()
        self._previewed = 0.0

    def allow(self, until: int) -> None:
        with self._credit_came:
            self._credit = until
            self._credit_came.notify()

    def finish(self, silently: bool = False) -> None:
        if silently:
            self._send = lambda _: None
        self._finish.set()
        self.allow(self._credit)

    def run(self) -> None:
        self._play(self._order.frames_played)
        while self._order.feed.kind == "live" and not self._finish.wait(RESTART_SECONDS):
            self._play(self.health.frames)
        self._seq = max(self._seq, self._order.first_seq)  # stopped while catching up
        self._emit([messages.FeedEnd(self.health)])

    def _play(self, played: int) -> None:
        try:
            for frame in read_feed(self._order.feed, self.health, self._finish, played):
                self._emit(self._see(frame) if frame else self.tracker.finish())
            self.health.state = "finished"
        except InputError as error:
            self.health.state, self.health.problem = "failed", str(error)
        except Exception as error:  # a fault of ours on one camera must not stop the others
            log.exception("%s failed", self._order.feed.camera)
            self.health.state, self.health.problem = "failed", f"internal error ({type(error).__name__})"
        self._emit(self.tracker.finish(self._order.feed.continues and self.health.is_whole))

    def _see(self, frame: Frame) -> list[messages.Finding]:
        self.health.state = "running"
        findings: list[messages.Finding] = []
        if self.tracker.wants(frame):
            if not self._may_search(frame):
                self.health.shed += 1
                return []
            findings += self.tracker.process(frame)
            if frame.arrived:
                self.health.age = time.monotonic() - frame.arrived
        self.health.width, self.health.height = frame.pixels.in_source((0, 0, *frame.pixels.size))[2:]
        if self._order.pictures and self._may_search(frame):
            findings.append(self._picture(frame, ANNOTATED_WIDTH, quality=92))
        if self.shown and time.monotonic() - self._previewed >= PREVIEW_SECONDS:
            self._previewed = time.monotonic()
            self._send(messages.Preview(self._order.feed.label, self._picture(frame, PREVIEW_WIDTH, quality=75)))
        return findings

    def _may_search(self, frame: Frame) -> bool:
        if frame.arrived is not None:
            return self._seq < self._credit and not frame.is_stale
        if self._seq >= self._credit:
            with self._credit_came:
                self._credit_came.wait_for(lambda: self._seq < self._credit or self._finish.is_set())
        return True

    def _picture(self, frame: Frame, width: int, quality: int) -> Picture:
        image = frame.pixels.bgr()
        scale = min(width / image.shape[1], 1)
        return Picture(frame.time, as_jpeg(resized(image, scale), quality), scale, self.tracker.boxes(frame.time))

    def _emit(self, findings: Iterable[messages.Finding]) -> None:
        for finding in findings:
            if self._seq >= self._order.first_seq:
                self._send(messages.Found(self._order.feed.label, self._seq, finding))
            self._seq += 1


class Detection(Stage):
    def __init__(self, profile: Profile, send: Send) -> None:
        warm_up(profile.detector)
        self._detector, self._send = SharedDetector(profile.detector), send
        self._readers: dict[str, CameraReader] = {}

    def handle(self, message: Message) -> None:
        match message:
            case messages.Watch(feed):
                self._readers[feed.label] = CameraReader(message, self._detector, self._send)
                self._readers[feed.label].start()
            case messages.Credit(camera, until) if camera in self._readers:
                self._readers[camera].allow(until)
            case messages.SetAreas(camera, zones, masks) if camera in self._readers:
                self._readers[camera].tracker.set_areas(Areas(zones, masks))
            case messages.Release(camera) if camera in self._readers:
                self._readers.pop(camera).finish(silently=True)
            case messages.Show(cameras):
                for camera, reader in self._readers.items():
                    reader.shown = camera in cameras
            case messages.Finish():
                for reader in self._readers.values():
                    reader.finish()

    def beat(self) -> messages.Beat | None:
        if time.monotonic() - self._detector.busy_since > STUCK_SECONDS:
            return None
        self._readers = {camera: reader for camera, reader in self._readers.items() if reader.is_alive()}
        return messages.Beat(
            {camera: msgspec.structs.replace(reader.health) for camera, reader in self._readers.items()}
        )

    def close(self) -> None:
        for reader in self._readers.values():
            reader.finish(silently=True)
