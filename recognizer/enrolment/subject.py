"""Finding whom a photo is of: the one upright human face in it that is not in the background."""

from typing import NamedTuple

import numpy as np

from recognizer.alignment import align
from recognizer.detection.quality import detail_width
from recognizer.detection.stills import find_faces
from recognizer.enrolment.human import humanness
from recognizer.enrolment.portraits import LEAST_DETAIL
from recognizer.errors import InputError
from recognizer.faces import Face, Image
from recognizer.profiles import Profile

BYSTANDER = 0.3  # a face under this share of the subject's width is background, sharp or not
SURELY_UPRIGHT = 0.85  # humanness from which other turns are not tried


class Subject(NamedTuple):
    image: Image  # set upright
    face: Face
    is_human: bool


class _Turn(NamedTuple):
    image: Image
    faces: list[Face]
    humanness: list[float]


def find_subject(profile: Profile, image: Image) -> Subject:
    turn = _upright(profile, image)
    humans = [face for face, score in zip(turn.faces, turn.humanness, strict=True) if score > 0]
    widest, *others = humans or turn.faces[:1]
    in_focus = [_is_in_focus(turn.image, face) for face in (widest, *others)]
    if others and (any(in_focus[1:]) or not in_focus[0]):
        raise InputError(f"{1 + len(others)} faces found; crop the photo to one")
    return Subject(turn.image, widest, bool(humans))


def _upright(profile: Profile, image: Image) -> _Turn:
    """The photo as it is if that shows a human face, and otherwise the quarter turn that comes nearest."""
    turns = []
    for quarters in range(4):
        turned = np.ascontiguousarray(np.rot90(image, quarters))
        if faces := find_faces(profile.detector, turned, BYSTANDER):
            crops = [align(turned, face.landmarks) for face in faces]
            turns.append(_Turn(turned, faces, humanness(profile, crops, [face.confidence for face in faces])))
            if not quarters and max(turns[0].humanness) > SURELY_UPRIGHT:
                break
    if not turns:
        raise InputError("no face found")
    return max(turns, key=lambda turn: max(turn.humanness))


def _is_in_focus(image: Image, face: Face) -> bool:
    """A small face counts as in focus if it has all the detail that its size allows."""
    return detail_width(align(image, face.landmarks), face.width) >= min(LEAST_DETAIL, face.width)
