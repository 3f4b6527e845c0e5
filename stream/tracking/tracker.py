"""One camera's detector stage: gate on motion, find and follow faces, and cut out the shots worth describing."""

import math
from dataclasses import dataclass

import numpy as np

from recognizer.alignment import align_later
from recognizer.detection.quality import quality
from recognizer.detection.search import CONTEXT, Region, distinct, is_part, look_closely, refined, same_face
from recognizer.detection.stills import MOST_FACES
from recognizer.faces import Detector, Face, Image
from stream.sources.frames import Frame
from stream.tracking.areas import Areas
from stream.tracking.findings import Shot, TrackEnd, TrackMessage, TrackPause
from stream.tracking.motion import CELL, MotionGate
from stream.tracking.scanning import Scanner
from stream.tracking.shots import ShotCandidate, ShotChooser
from stream.tracking.tracks import NEW_CONFIDENCE, Track, associate

LOOK_SECONDS = 0.095  # between looks at tracked faces: ten a second, whatever the frame rate
SCAN_SECONDS = 0.19  # between searches for new faces
CHEAP_PIXELS = 10_000  # this little motion may be a far face, and is cheap enough to search at every look
RESTING_SECONDS = 0.45  # between looks at a face that is not moving
RESTING_SPEED = 0.15  # face widths a second
RESTING_LOOKS = 30  # before a face may be taken to rest
TRAIL = 0.5  # face widths beyond a close look in which motion is put down to where the face just was
EASY_WIDTH = 34  # px: a face this wide needs few shots, so it gets half the looks
EASY_ERROR = 0.2  # face widths by which it may have been off its expected place


@dataclass(eq=False)
class FollowedFace:
    """A track, with what has been sent of it."""

    start: float  # Unix time
    end: float
    chooser: ShotChooser
    looked: float  # when it was last looked for, on the source's clock
    number: int | None = None  # given once the track is believed
    paused: bool = False


class Tracker:
    def __init__(self, detector: Detector, areas: Areas | None = None, first_track: int = 1) -> None:
        self._detector = detector
        self._gate = MotionGate(areas or Areas())
        self._scanner = Scanner(detector)
        self._followed: dict[Track, FollowedFace] = {}
        self._next_number = first_track
        self._looked = self._scanned = -math.inf
        self._stirring = False

    def set_areas(self, areas: Areas) -> None:
        self._gate.areas = areas

    def wants(self, frame: Frame) -> bool:
        """Whether `process` would look at this frame at all."""
        return frame.time - self._looked >= (LOOK_SECONDS if self._followed or self._stirring else SCAN_SECONDS)

    def process(self, frame: Frame) -> list[TrackMessage]:
        if not self.wants(frame):
            return []
        previous, self._looked = self._looked, frame.time
        # A camera of one frame a second has not lost a face that it saw in its last frame.
        ends = self._end([track for track in self._followed if track.seen < previous and track.is_lost(frame.time)])
        regions = []
        if self._stirring or frame.time - self._scanned >= SCAN_SECONDS:
            self._scanned = frame.time
            regions = self._gate.regions(frame.pixels.grey(1 / CELL), frame.time)
            self._stirring = not self._followed and 0 < sum(w * h for _, _, w, h in regions) <= CHEAP_PIXELS
        due = [track for track in self._followed if self._is_due(track, frame.time)]
        resting = [
            track.expected(frame.time)
            for track, followed in self._followed.items()
            if track not in due and followed.looked <= track.seen
        ]
        for track in due:
            self._followed[track].looked = frame.time
        regions = [region for region in regions if not any(_covers(face, region) for face in resting)]
        if not regions and not due:
            return ends
        image = frame.pixels.bgr()
        faces = self._find(image, due, resting, regions, frame.time)
        pairs, new = associate(list(self._followed), faces, frame.time)
        for track, face in pairs:
            track.follow(face, frame.time)
        for face in new:
            if face.confidence >= NEW_CONFIDENCE and len(self._followed) < MOST_FACES:
                track = Track(face, frame.time)
                self._followed[track] = FollowedFace(frame.moment, frame.moment, ShotChooser(frame.time), frame.time)
                pairs.append((track, face))
        shots = [shot for track, _ in pairs for shot in self._shoot(track, frame, image)]
        return [*ends, *shots, *(message for track in due for message in self._pause(track, frame.time))]

    def finish(self) -> list[TrackMessage]:
        return self._end(list(self._followed))

    def boxes(self, time: float) -> dict[int, tuple[int, int, int, int]]:
        """Where each believed face is now, by track number."""
        return {
            followed.number: track.expected(time).whole_box
            for track, followed in self._followed.items()
            if followed.number is not None and time - track.seen <= (RESTING_SECONDS + LOOK_SECONDS)
        }

    def _is_due(self, track: Track, time: float) -> bool:
        looked = self._followed[track].looked
        if looked - track.seen >= SCAN_SECONDS:  # if it comes back moving, a scan will find it
            return time - looked >= RESTING_SECONDS
        speed = math.hypot(*track.velocity) / track.face.width
        if track.believed and speed < RESTING_SPEED and track.looks > RESTING_LOOKS:
            return time - track.seen >= RESTING_SECONDS
        easy = track.believed and track.width >= EASY_WIDTH and track.error < EASY_ERROR
        return not easy or time - track.seen >= SCAN_SECONDS

    def _find(
        self, image: Image, due: list[Track], resting: list[Face], regions: list[Region], time: float
    ) -> list[Face]:
        faces = distinct(face for track in due for face in look_closely(self._detector, image, track.expected(time)))
        known = faces + resting
        unexplained = [region for region in regions if not any(_covers(face, region) for face in faces)]
        for face in distinct(self._scanner.scan(image, unexplained, time))[:MOST_FACES]:
            if not any(same_face(face, other) for other in known) and (close := refined(self._detector, image, face)):
                faces.append(close)
        whole = [face for face in distinct(faces) if not any(is_part(face, other) for other in faces + resting)]
        return [face for face in whole if self._gate.areas.allow(face.centre, image.shape)]

    def _shoot(self, track: Track, frame: Frame, image: Image) -> list[Shot]:
        followed, face = self._followed[track], track.face
        followed.end, followed.paused = frame.moment, False
        if track.believed and followed.number is None:
            followed.number, self._next_number = self._next_number, self._next_number + 1
        worth, number, no_crop = quality(face, image), followed.number or 0, np.empty(0)
        shot = Shot(
            number, followed.start, frame.moment, frame.index, face.whole_box, worth, no_crop, frame.offset, frame.file
        )
        return followed.chooser.offer(
            ShotCandidate(shot, align_later(image, face.landmarks)), frame.time, may_send=track.believed
        )

    def _pause(self, track: Track, time: float) -> list[TrackMessage]:
        """Do not make a name wait until the track is lost. A small face in company is more likely just hidden."""
        followed = self._followed[track]
        gone = time - track.seen >= SCAN_SECONDS and (len(self._followed) == 1 or track.width >= EASY_WIDTH)
        if followed.number is None or followed.paused or not gone:
            return []
        followed.paused = True
        return [*followed.chooser.rest(followed.number), TrackPause(followed.number, followed.end)]

    def _end(self, tracks: list[Track]) -> list[TrackMessage]:
        findings: list[TrackMessage] = []
        for followed in map(self._followed.pop, tracks):
            if followed.number is not None:
                findings += [
                    *followed.chooser.rest(followed.number),
                    TrackEnd(followed.number, followed.end, followed.chooser.small_shots()),
                ]
        return findings


def _covers(face: Face, region: Region) -> bool:
    """Whether the close look at this face has already seen the whole region."""
    x, y, width, height = region
    reach = (CONTEXT / 2 + TRAIL) * face.width + 4 * CELL
    left, top = (face.centre - reach).tolist()
    return bool(left <= x and top <= y and x + width <= left + 2 * reach and y + height <= top + 2 * reach)
