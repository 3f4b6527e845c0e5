"""One camera's detector stage: gate on motion, find and follow faces, and cut out the shots worth describing."""

import math
from dataclasses import dataclass

import numpy as np

from recognizer.detection.roll import may_be_rolled, upright
from recognizer.detection.search import CONTEXT, Region, distinct, is_part, look_closely, refined, same_face
from recognizer.detection.stills import MOST_FACES
from recognizer.faces import Detector, Face, Image
from stream.sources.frames import Box, Frame
from stream.tracking.areas import Areas
from stream.tracking.findings import Shot, TrackMessage
from stream.tracking.motion import CELL, MotionGate
from stream.tracking.pieces import Piece, has_changed, thumbnail
from stream.tracking.scanning import Scanner
from stream.tracking.tracks import NEW_CONFIDENCE, Track, associate

LOOK_SECONDS = 0.095  # between looks at tracked faces: ten a second, whatever the frame rate
SCAN_SECONDS = 0.19  # between searches for new faces
CHEAP_PIXELS = 10_000  # this little motion may be a far face, and is cheap enough to search at every look
RESTING_SECONDS = 0.28  # between looks at a face that is not moving: too short for another to take its place unseen
RESTING_SPEED = 0.15  # face widths a second
RESTING_LOOKS = 30  # before a face may be taken to rest
TRAIL = 0.5  # face widths beyond a close look in which motion is put down to where the face just was
EASY_WIDTH = 34  # px: a face this wide needs few shots, so it gets half the looks
EASY_ERROR = 0.2  # face widths by which it may have been off its expected place
SPARSE_SECONDS = 0.3  # with frames this far apart, or a face hidden this long, position says too little
LINGER_SECONDS = 3.3  # for which a piece stays open after it was last seen, so that the hub can join the next to it
FRUITLESS_SECONDS = 4  # of movement without a face, after which a large stream is only glanced at
ROLL_SECONDS = 0.4  # between tries of a doubtful face at other rolls, if the last helped or it has lost confidence,
LONGEST_ROLL_SECONDS = 3  # and otherwise
ROLL_DOUBT = 0.04  # confidence that a head loses as it rolls


@dataclass(eq=False)
class FollowedFace:
    piece: Piece
    looked: float  # when it was last looked for, on the source's clock
    roll_tried: float = -math.inf
    roll_confidence: float = math.inf  # that it had when a try last did not help
    thumbnail: Image | None = None


class Tracker:
    def __init__(
        self, detector: Detector, areas: Areas | None = None, first_track: int = 1, keep_frames: bool = False
    ) -> None:
        self._detector, self._keep_frames = detector, keep_frames
        self._moving_since = self._moved = -math.inf
        self._gate = MotionGate(areas or Areas())
        self._scanner = Scanner(detector)
        self._followed: dict[Track, FollowedFace] = {}
        self._next_number = first_track
        self._looked = self._scanned = -math.inf
        self._stirring = False
        self._lingering: list[Piece] = []
        self._frame_time, self._frame_step = math.inf, 0.0

    def set_areas(self, areas: Areas) -> None:
        self._gate.areas = areas

    def wants(self, frame: Frame) -> bool:
        """Whether `process` would look at this frame at all."""
        if frame.time != self._frame_time:
            self._frame_time, self._frame_step = frame.time, max(frame.time - self._frame_time, 0)
        return frame.time - self._looked >= (LOOK_SECONDS if self._followed or self._stirring else SCAN_SECONDS)

    def process(self, frame: Frame) -> list[TrackMessage]:
        if not self.wants(frame):
            return []
        previous, self._looked = self._looked, frame.time
        # A camera of one frame a second has not lost a face that it saw in its last frame.
        gone = self._drop([track for track in self._followed if track.seen < previous and track.is_lost(frame.time)])
        found = self._look(frame)
        ended = [piece for piece in self._lingering if frame.time - piece.seen > LINGER_SECONDS]
        self._lingering = [piece for piece in self._lingering if piece not in ended]
        return [*gone, *found, *(message for piece in ended for message in piece.end())]

    def finish(self, at_seam: bool = False) -> list[TrackMessage]:
        """At a seam, the next recording goes on from here, so its first tracks may be pieces of these."""
        pieces = [*self._lingering, *(followed.piece for followed in self._followed.values())]
        self._lingering, self._followed = [], {}
        paused = [message for piece in pieces for message in piece.pause(is_cut=True)] if at_seam else []
        return paused + [message for piece in pieces for message in piece.end(at_seam)]

    def boxes(self, time: float) -> dict[int, Box]:
        """Where each face is now that was there when it was last looked for, by track number."""
        return {
            followed.piece.number: track.expected(time).whole_box
            for track, followed in self._followed.items()
            if followed.piece.number is not None and followed.looked <= track.seen
        }

    def _look(self, frame: Frame) -> list[TrackMessage]:
        time, regions = frame.time, []
        if self._stirring or time - self._scanned >= SCAN_SECONDS:
            self._scanned = time
            regions = self._gate.regions(frame.pixels.grey(1 / CELL), time)
            self._stirring = not self._followed and 0 < sum(w * h for _, _, w, h in regions) <= CHEAP_PIXELS
        due = [track for track in self._followed if self._is_due(track, time, regions)]
        missed = {track for track, followed in self._followed.items() if followed.looked > track.seen}
        resting = [track.expected(time) for track in self._followed if track not in due and track not in missed]
        for track in due:
            self._followed[track].looked = time
        regions = [region for region in regions if not any(_covers(face, region) for face in resting)]
        if not regions and not due:
            return []
        frame.pixels.is_wanted_for(self._narrowest(time))
        image, is_sparse = frame.pixels.bgr(), self._frame_step >= SPARSE_SECONDS
        pairs, new = associate(list(self._followed), self._find(image, due, resting, regions, time), time)
        worth, messages = min(max(self._frame_step / SCAN_SECONDS, 1), 3), list[TrackMessage]()
        for track, face in pairs:
            is_doubtful = (is_sparse or track in missed) and time - track.seen >= SPARSE_SECONDS
            face = self._upright(track, face, image, time)
            track.follow(face, time, worth)
            messages += self._cut_if(is_doubtful, track, frame, image)
        for face in [face for face in new if face.confidence >= NEW_CONFIDENCE][: MOST_FACES - len(self._followed)]:
            track = Track(face, time, worth)
            self._followed[track] = FollowedFace(Piece(frame), time)
            track.face = self._upright(track, face, image, time)
        for track in due:
            # Do not make a name wait until the track is lost. A small face in company is more likely just hidden.
            is_plain = is_sparse or len(self._followed) == 1 or track.width >= EASY_WIDTH
            messages += self._followed[track].piece.pause() if is_plain and time - track.seen >= SCAN_SECONDS else []
        return messages + [shot for track in self._followed if track.seen == time for shot in self._shoot(track, frame)]

    def _narrowest(self, time: float) -> float:
        """Of the faces in view. 0 while one may be coming, and infinite once movement has long shown none."""
        if self._followed or time - self._moved > FRUITLESS_SECONDS:
            self._moving_since = time
        self._moved = time
        hoped_for = 0 if time - self._moving_since < FRUITLESS_SECONDS else math.inf
        return min((track.width for track in self._followed), default=hoped_for)

    def _upright(self, track: Track, face: Face, image: Image, time: float) -> Face:
        followed = self._followed[track]
        wait = ROLL_SECONDS if face.confidence < followed.roll_confidence - ROLL_DOUBT else LONGEST_ROLL_SECONDS
        if not may_be_rolled(face) or time - followed.roll_tried < wait:
            return face
        face, roll = upright(self._detector, image, face, track.roll)
        followed.roll_confidence = face.confidence if roll == track.roll else math.inf
        followed.roll_tried, track.roll = time, roll
        return face

    def _cut_if(self, is_doubtful: bool, track: Track, frame: Frame, image: Image) -> list[TrackMessage]:
        followed = self._followed[track]
        piece, before, followed.thumbnail = followed.piece, followed.thumbnail, thumbnail(track.face, image)
        if piece.number is None or not (is_doubtful or has_changed(before, followed.thumbnail)):
            return []
        followed.piece = Piece(frame, after=piece.after or piece.number)
        self._lingering.append(piece)
        return piece.pause(is_cut=True)

    def _is_due(self, track: Track, time: float, moving: list[Region]) -> bool:
        looked = self._followed[track].looked
        is_slow = math.hypot(*track.velocity) < RESTING_SPEED * track.face.width
        if looked - track.seen >= SCAN_SECONDS:  # a face that was moving does not come back without a change of pixels
            is_possible = is_slow or any(_touches(track.expected(time), region) for region in moving)
            return is_possible and time - looked >= RESTING_SECONDS
        if track.believed and is_slow and track.looks > RESTING_LOOKS:
            return time - track.seen >= RESTING_SECONDS
        easy = track.believed and track.width >= EASY_WIDTH and track.error < EASY_ERROR
        return not easy or time - track.seen >= SCAN_SECONDS

    def _find(
        self, image: Image, due: list[Track], resting: list[Face], regions: list[Region], time: float
    ) -> list[Face]:
        expected = {track: track.expected(time) for track in due}
        faces = distinct(
            face for track in due for face in look_closely(self._detector, image, expected[track], track.roll)
        )
        known = faces + resting
        searched = [*faces, *expected.values()]
        unexplained = [region for region in regions if not any(_covers(face, region) for face in searched)]
        for face in distinct(self._scanner.scan(image, unexplained, time))[:MOST_FACES]:
            if not any(same_face(face, other) for other in known) and (close := refined(self._detector, image, face)):
                faces.append(close)
        whole = [face for face in distinct(faces) if not any(is_part(face, other) for other in faces + resting)]
        return [face for face in whole if self._gate.areas.allow(face.centre, image.shape)]

    def _shoot(self, track: Track, frame: Frame) -> list[Shot]:
        piece = self._followed[track].piece
        if track.believed and piece.number is None:
            piece.number, self._next_number = self._next_number, self._next_number + 1
        return piece.shoot(track.face, frame, self._gate.areas if self._keep_frames else None)

    def _drop(self, tracks: list[Track]) -> list[TrackMessage]:
        pieces = [self._followed.pop(track).piece for track in tracks]
        self._lingering += pieces
        return [message for piece in pieces for message in piece.pause()]


def _covers(face: Face, region: Region) -> bool:
    """Whether the close look at this face has already seen the whole region."""
    x, y, width, height = region
    reach = (CONTEXT / 2 + TRAIL) * face.width + 4 * CELL
    left, top = (face.centre - reach).tolist()
    return bool(left <= x and top <= y and x + width <= left + 2 * reach and y + height <= top + 2 * reach)


def _touches(face: Face, region: Region) -> bool:
    x, y, width, height = region
    return bool(
        (abs(face.centre - (x + width / 2, y + height / 2)) < np.add(face.box[2:], (width / 2, height / 2))).all()
    )
