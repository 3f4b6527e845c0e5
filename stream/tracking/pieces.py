"""A piece of a track: a stretch in which the face is surely one person's.

Position cannot tell who comes out from behind something, or who steps into someone's place. So a track is cut wherever
that may have happened, and the hub, which has the faces' features, joins the pieces of one person.
"""

import cv2
import numpy as np

from recognizer.alignment import align_later
from recognizer.detection.quality import quality
from recognizer.detection.search import resized
from recognizer.faces import Face, Image
from recognizer.photos import as_jpeg
from recognizer.priors.calibration import FAR_WIDTH
from stream.sources.frames import Frame
from stream.tracking.areas import Areas
from stream.tracking.findings import Shot, TrackEnd, TrackMessage, TrackPause
from stream.tracking.shots import ShotCandidate, ShotChooser

SCENE_SIDE = 640  # px
BETTER = 1.25  # times the quality, for which a whole picture is replaced
THUMBNAIL, SLACK = 24, 4  # px a side, and by which a face may have shifted in it
UNCHANGED = 0.6  # correlation between two looks at a near face, below which it may be another


class Piece:
    def __init__(self, frame: Frame, after: int | None = None) -> None:
        self.number: int | None = None  # given once its track is believed
        self.paused = False
        self.seen = frame.time
        self._scene: tuple[float, Image | None] = 0, None
        self._start = self._end = frame.moment
        self.after, self._chooser = after, ShotChooser(frame.time, is_sequel=after is not None)

    def shoot(self, face: Face, frame: Frame, areas: Areas | None) -> list[Shot]:
        """With `areas`, the whole picture of one of its best looks is kept too, with their masks blanked."""
        self.seen, self._end, self.paused, image = frame.time, frame.moment, False, frame.pixels.bgr()
        facts = frame.moment, frame.index, face.whole_box, quality(face, image), np.empty(0), frame.offset, frame.file
        shot = Shot(0, self._start, *facts, after=self.after, source_box=frame.pixels.in_source(face.whole_box))
        if areas and shot.quality > BETTER * self._scene[0]:
            self._scene = shot.quality, areas.blanked(resized(image, min(SCENE_SIDE / max(image.shape), 1)))
        candidate = ShotCandidate(shot, align_later(image, face.landmarks))
        return self._numbered(self._chooser.offer(candidate, frame.time, may_send=self.number is not None))

    def pause(self, is_cut: bool = False) -> list[TrackMessage]:
        if self.number is None or self.paused:
            return []
        self.paused = True
        return [*self._numbered(self._chooser.rest()), TrackPause(self.number, self._end, is_cut)]

    def end(self, at_seam: bool = False) -> list[TrackMessage]:
        if self.number is None:
            return []
        scene = None if self._scene[1] is None else as_jpeg(self._scene[1], 80)
        end = TrackEnd(self.number, self._end, self._chooser.small_shots(), at_seam, scene)
        return [*self._numbered(self._chooser.rest()), end]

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
