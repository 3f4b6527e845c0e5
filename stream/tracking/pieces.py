"""A piece of a track: a stretch in which the face is surely one person's.

Position cannot tell who comes out from behind something, or who steps into someone's place. So a track is cut wherever
that may have happened, and the hub, which has the faces' features, joins the pieces of one person.
"""

import cv2
import numpy as np

from recognizer.alignment import align_later
from recognizer.detection.quality import quality
from recognizer.faces import Face, Image
from recognizer.priors.calibration import FAR_WIDTH
from stream.sources.frames import Frame
from stream.tracking.findings import Shot, TrackEnd, TrackMessage, TrackPause
from stream.tracking.shots import ShotCandidate, ShotChooser

THUMBNAIL, SLACK = 24, 4  # px a side, and by which a face may have shifted in it
UNCHANGED = 0.6  # correlation between two looks at a near face, below which it may be another


class Piece:
    def __init__(self, frame: Frame, after: int | None = None) -> None:
        self.number: int | None = None  # given once its track is believed
        self.paused = False
        self.seen = frame.time
        self._start = self._end = frame.moment
        self.after, self._chooser = after, ShotChooser(frame.time, is_urgent=after is not None)

    def shoot(self, face: Face, frame: Frame, image: Image) -> list[Shot]:
        self.seen, self._end, self.paused = frame.time, frame.moment, False
        facts = frame.moment, frame.index, face.whole_box, quality(face, image), np.empty(0), frame.offset, frame.file
        candidate = ShotCandidate(Shot(0, self._start, *facts, after=self.after), align_later(image, face.landmarks))
        return self._numbered(self._chooser.offer(candidate, frame.time, may_send=self.number is not None))

    def pause(self, is_cut: bool = False) -> list[TrackMessage]:
        if self.number is None or self.paused:
            return []
        self.paused = True
        return [*self._numbered(self._chooser.rest()), TrackPause(self.number, self._end, is_cut)]

    def end(self) -> list[TrackMessage]:
        if self.number is None:
            return []
        return [*self._numbered(self._chooser.rest()), TrackEnd(self.number, self._end, self._chooser.small_shots())]

    def _numbered(self, shots: list[Shot]) -> list[Shot]:
        for shot in shots:
            shot.track = self.number or 0
        return shots


def thumbnail(face: Face, image: Image) -> Image | None:
    if face.width < FAR_WIDTH:
        return None
    part = cv2.getRectSubPix(image, (round(1.2 * face.width),) * 2, face.centre.tolist())
    return cv2.resize(part, (THUMBNAIL,) * 2, interpolation=cv2.INTER_AREA)


def has_changed(before: Image | None, now: Image | None) -> bool:
    if before is None or now is None:
        return False
    return float(cv2.matchTemplate(now, before[SLACK:-SLACK, SLACK:-SLACK], cv2.TM_CCOEFF_NORMED).max()) < UNCHANGED
