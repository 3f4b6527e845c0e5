"""Following faces from look to look, through crowds and brief occlusion."""

import math
from dataclasses import dataclass, field

import numpy as np

from recognizer.faces import Array, Face

NEW_CONFIDENCE = 0.5  # to begin a track
SURE_CONFIDENCE = 0.72  # once in a track, before it is believed
SURE_LOOKS = 3  # looks that find it, before it is believed
LOST_SECONDS = 1.0  # a believed track outlasts an occlusion this long
DOUBTED_SECONDS = 0.35  # any other is dropped after this long unseen
COAST_SECONDS = 0.3  # a hidden face is expected to keep moving for this long
REACH = 0.7  # face widths between where a face was expected and where it is found
DRIFT = 0.8  # further face widths for each second unseen
MOST_GROWTH = 1.6  # ratio of widths between two looks


@dataclass(eq=False)
class Track:
    face: Face
    seen: float  # seconds on the source's clock
    velocity: Array = field(default_factory=lambda: np.zeros(2))  # px a second
    looks: int = 1
    confidence: float = 0

    @property
    def believed(self) -> bool:
        return self.looks >= SURE_LOOKS and self.confidence >= SURE_CONFIDENCE

    def expected(self, time: float) -> Face:
        x, y = self.velocity * min(time - self.seen, COAST_SECONDS)
        return self.face.mapped(1, x, y)

    def is_lost(self, time: float) -> bool:
        return time - self.seen > (LOST_SECONDS if self.believed else DOUBTED_SECONDS)

    def follow(self, face: Face, time: float) -> None:
        velocity = (face.centre - self.face.centre) / max(time - self.seen, 1e-3)
        self.velocity = velocity if self.looks == 1 else (self.velocity + velocity) / 2
        self.face, self.seen = face, time
        self.looks += 1
        self.confidence = max(self.confidence, face.confidence)


def associate(tracks: list[Track], faces: list[Face], time: float) -> tuple[list[tuple[Track, Face]], list[Face]]:
    """Pair tracks with faces, the best fits first. Also return the faces left over."""
    costs = []
    for track_index, track in enumerate(tracks):
        (x, y), width, unseen = track.expected(time).centre.tolist(), track.face.width, time - track.seen
        reach = REACH + DRIFT * unseen + (0.5 if track.looks == 1 else 0)  # a new track's velocity is unknown
        for face_index, face in enumerate(faces):
            distance = math.dist((x, y), face.centre.tolist()) / max(width, face.width)
            growth = abs(math.log(face.width / width))
            if distance < reach and growth < math.log(MOST_GROWTH):
                # A track that was just seen has the better claim than one that has been hidden.
                costs.append((distance + 2 * growth + unseen + 0.3 * (not track.believed), track_index, face_index))
    pairs: dict[int, int] = {}
    for _, track_index, face_index in sorted(costs):
        if track_index not in pairs and face_index not in pairs.values():
            pairs[track_index] = face_index
    taken = set(pairs.values())
    left = [face for index, face in enumerate(faces) if index not in taken]
    return [(tracks[track], faces[face]) for track, face in sorted(pairs.items())], left
