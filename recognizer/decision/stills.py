"""Naming the faces in one photo: each is a track of one shot, seen by no camera that we know."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from recognizer.adaptation.records import Shots
from recognizer.alignment import align
from recognizer.decision.camera import CameraRecognizer
from recognizer.detection.quality import colourfulness, detail_width
from recognizer.detection.stills import find_faces
from recognizer.faces import Image
from recognizer.profiles import Profile


@dataclass(frozen=True)
class Match:
    person: str | None
    score: float
    box: tuple[int, int, int, int]  # x, y, width, height in the upright photo
    reason: str | None = None  # why there is no name


def identify_faces(
    profile: Profile, recognizer: CameraRecognizer, names: Mapping[int, str], image: Image
) -> list[Match]:
    faces = find_faces(profile.detector, image)
    tracks = [as_track(profile, align(image, face.landmarks), face.width) for face in faces]
    verdicts = [recognizer.judge(track, {}) for track in tracks]
    rivals: dict[int, float] = {}
    for index in np.argsort([-verdict.strength for verdict in verdicts]):  # a name goes to its strongest claim
        if (person := verdicts[index].person) in rivals:
            verdicts[index] = recognizer.judge(tracks[index], rivals)
        elif person is not None:
            rivals[person] = verdicts[index].strength
    return [
        Match(
            None if verdict.person is None else names[verdict.person],
            round(verdict.score, 4),
            face.whole_box,
            verdict.reason,
        )
        for face, verdict in zip(faces, verdicts, strict=True)
    ]


def as_track(profile: Profile, crop: Image, width: float) -> Shots:
    """One aligned crop and its mirror image."""
    rows = profile.describe([crop] * 2, [width] * 2)
    return Shots(rows, np.full(2, detail_width(crop, width)), np.ones(2), colourfulness(crop))
