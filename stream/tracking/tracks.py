"""Following faces from look to look, through crowds and brief occlusion."""

import math

import cv2
import lap
import numpy as np

from recognizer.faces import Array, Face

NEW_CONFIDENCE = 0.5  # to begin a track
NEUTRAL_CONFIDENCE = 0.45  # a look above this speaks for a face, and one below against
SURE_EVIDENCE = 0.45  # the sum of that, before a track is believed: two good looks, or more middling ones
SURE_LOOKS = 2  # looks that find it, before it is believed
LOST_SECONDS = 1.2  # a believed track outlasts an occlusion this long
DOUBTED_SECONDS = 0.35  # any other is dropped after this long unseen
COAST_SECONDS = 0.5  # a hidden face is expected to keep moving for this long
REACH = 0.7  # face widths between where a face was expected and where it is found
DRIFT = 0.8  # further face widths for each second unseen
FADING = 0.25  # confidence that a face may lose. Past that it must fit better, and at twice that it is something else
MOST_GROWTH = 1.6  # ratio of widths between two looks
PLACE_ERROR, FIRST_SPEED, ACCELERATION = 0.06, 3.0, 4.0  # standard deviations, in face widths and seconds
UNMATCHED = 3.5  # the cost of leaving a track and a face without each other


class Track:
    def __init__(self, face: Face, time: float, worth: float = 1) -> None:
        """A look is `worth` as many as a source with more frames would have given in its time."""
        self.face, self.seen = face, time  # as last found, and when, in seconds on the source's clock
        self.width, self.confidence = face.width, face.confidence  # running means
        self.error = 1.0  # face widths between where it was last expected and found
        self.roll = 0.0  # degrees
        self.looks = self._evidence = 0.0
        self.believed = False
        self._filter = cv2.KalmanFilter(4, 2, 0, cv2.CV_64F)  # of its place and velocity
        self._filter.measurementMatrix = np.eye(2, 4)
        self._filter.statePost = np.r_[face.centre, 0, 0][:, None]
        self._filter.errorCovPost = np.diag(np.repeat([PLACE_ERROR, FIRST_SPEED], 2) * face.width) ** 2
        self.velocity: Array = np.zeros(2)  # px a second
        self._count(face, worth)

    def expected(self, time: float) -> Face:
        scale = max(self.width / self.face.width, 1)
        x, y = self.velocity * min(time - self.seen, COAST_SECONDS) + self.face.centre * (1 - scale)
        return self.face.mapped(scale, x, y)

    def is_lost(self, time: float) -> bool:
        return time - self.seen > (LOST_SECONDS if self.believed else DOUBTED_SECONDS)

    def follow(self, face: Face, time: float, worth: float = 1) -> None:
        elapsed = max(time - self.seen, 1e-3)
        self.error = math.dist(face.centre, self.expected(time).centre) / face.width
        # A face that is sliding behind something loses confidence, and its box shrinks and lags.
        trust = 0.2 if face.confidence < self.confidence - FADING / 2 else 1
        push = np.vstack([np.eye(2) * elapsed**2 / 2, np.eye(2) * elapsed]) * ACCELERATION * self.width
        self._filter.transitionMatrix = np.eye(4) + np.eye(4, k=2) * elapsed
        self._filter.processNoiseCov = push @ push.T
        self._filter.measurementNoiseCov = np.eye(2) * (PLACE_ERROR * self.width / trust) ** 2
        self._filter.predict()
        self.velocity = np.array(self._filter.correct(face.centre[:, None].astype(float))).ravel()[2:]
        self.width += trust * 0.7 * (face.width - self.width)
        self.face, self.seen = face, time
        self._count(face, worth)

    def _count(self, face: Face, worth: float) -> None:
        self.looks += worth
        self.confidence += (face.confidence - self.confidence) * min(worth / min(self.looks, 4), 1)
        self._evidence += worth * (face.confidence - NEUTRAL_CONFIDENCE)
        self.believed |= self.looks >= SURE_LOOKS and self._evidence >= SURE_EVIDENCE


def associate(tracks: list[Track], faces: list[Face], time: float) -> tuple[list[tuple[Track, Face]], list[Face]]:
    """Pair tracks with faces at the least cost in all. Also return the faces left over."""
    if not tracks or not faces:
        return [], faces
    costs = np.array([_costs(track, faces, time) for track in tracks])
    _, face_of, track_of = lap.lapjv(costs, extend_cost=True, cost_limit=UNMATCHED)
    pairs = [(track, faces[index]) for track, index in zip(tracks, face_of, strict=True) if index >= 0]
    return pairs, [face for face, index in zip(faces, track_of, strict=True) if index < 0]


def _costs(track: Track, faces: list[Face], time: float) -> list[float]:
    expected, unseen, costs = track.expected(time), time - track.seen, []
    (x, y), width = expected.centre.tolist(), expected.width
    reach = REACH + DRIFT * unseen + (0.5 if track.looks == 1 else 0)  # a new track's velocity is unknown
    for face in faces:
        distance = math.dist((x, y), face.centre.tolist()) / max(width, face.width)
        growth = abs(math.log(face.width / width))
        doubt = max(track.confidence - face.confidence - FADING, 0) / FADING
        fits = distance < reach * (1 - doubt) and growth < math.log(MOST_GROWTH) * (1 - doubt)
        # A track that was just seen has the better claim than one that has been hidden.
        costs.append(distance + 2 * growth + unseen + doubt + 0.3 * (not track.believed) if fits else 2 * UNMATCHED)
    return costs
