"""Following faces from look to look, through crowds and brief occlusion."""

import math

import numpy as np

from recognizer.faces import Array, Face

NEW_CONFIDENCE = 0.5  # to begin a track
NEUTRAL_CONFIDENCE = 0.45  # a look above this speaks for a face, and one below against
SURE_EVIDENCE = 0.5  # the sum of that, before a track is believed: three good looks, or more middling ones
SURE_LOOKS = 3  # looks that find it, before it is believed
LOST_SECONDS = 1.2  # a believed track outlasts an occlusion this long
DOUBTED_SECONDS = 0.35  # any other is dropped after this long unseen
COAST_SECONDS = 0.5  # a hidden face is expected to keep moving for this long
REACH = 0.7  # face widths between where a face was expected and where it is found
DRIFT = 0.8  # further face widths for each second unseen
FADING = 0.25  # confidence that a face may lose. Past that it must fit better, and at twice that it is something else
MOST_GROWTH = 1.6  # ratio of widths between two looks


class Track:
    def __init__(self, face: Face, time: float) -> None:
        self.face, self.seen = face, time  # as last found, and when, in seconds on the source's clock
        self.velocity: Array = np.zeros(2)  # px a second
        self.width, self.confidence = face.width, face.confidence  # running means
        self.error = 1.0  # face widths between where it was last expected and found
        self.looks = 1
        self.believed = False
        self._evidence = face.confidence - NEUTRAL_CONFIDENCE

    def expected(self, time: float) -> Face:
        scale = max(self.width / self.face.width, 1)
        x, y = self.velocity * min(time - self.seen, COAST_SECONDS) + self.face.centre * (1 - scale)
        return self.face.mapped(scale, x, y)

    def is_lost(self, time: float) -> bool:
        return time - self.seen > (LOST_SECONDS if self.believed else DOUBTED_SECONDS)

    def follow(self, face: Face, time: float) -> None:
        elapsed, expected = max(time - self.seen, 1e-3), self.expected(time)
        self.error = math.dist(face.centre, expected.centre) / face.width
        # A face that is sliding behind something loses confidence, and its box shrinks and lags.
        trust = 0.2 if face.confidence < self.confidence - FADING / 2 else 1
        gain = 1 if self.looks == 1 else trust / 2
        self.velocity = self.velocity + gain * ((face.centre - self.face.centre) / elapsed - self.velocity)
        self.width += trust * 0.7 * (face.width - self.width)
        self.face, self.seen = face, time
        self.looks += 1
        self.confidence += (face.confidence - self.confidence) / min(self.looks, 4)
        self._evidence += face.confidence - NEUTRAL_CONFIDENCE
        self.believed |= self.looks >= SURE_LOOKS and self._evidence >= SURE_EVIDENCE


def associate(tracks: list[Track], faces: list[Face], time: float) -> tuple[list[tuple[Track, Face]], list[Face]]:
    """Pair tracks with faces, the best fits first. Also return the faces left over."""
    costs = []
    for track_index, track in enumerate(tracks):
        expected, unseen = track.expected(time), time - track.seen
        (x, y), width = expected.centre.tolist(), expected.width
        reach = REACH + DRIFT * unseen + (0.5 if track.looks == 1 else 0)  # a new track's velocity is unknown
        for face_index, face in enumerate(faces):
            distance = math.dist((x, y), face.centre.tolist()) / max(width, face.width)
            growth = abs(math.log(face.width / width))
            doubt = max(track.confidence - face.confidence - FADING, 0) / FADING
            if distance < reach * (1 - doubt) and growth < math.log(MOST_GROWTH) * (1 - doubt):
                # A track that was just seen has the better claim than one that has been hidden.
                costs.append(
                    (distance + 2 * growth + unseen + doubt + 0.3 * (not track.believed), track_index, face_index)
                )
    pairs: dict[int, int] = {}
    for _, track_index, face_index in sorted(costs):
        if track_index not in pairs and face_index not in pairs.values():
            pairs[track_index] = face_index
    taken = set(pairs.values())
    left = [face for index, face in enumerate(faces) if index not in taken]
    return [(tracks[track], faces[face]) for track, face in sorted(pairs.items())], left
