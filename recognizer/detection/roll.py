"""How far a head is rolled. A detector finds such a face, but places its landmarks as if it were upright.

So the picture is turned in steps, for as long as the detector grows surer.
"""

from recognizer.detection.search import refined
from recognizer.faces import Detector, Face, Image

STEP, MOST = 22.5, 70  # degrees
LEAST_WIDTH = 28  # px: a smaller face's confidence wavers too much
UPRIGHT = 0.92  # confidence from which a face is upright
GAIN = 0.012  # confidence that a step must add
CONVINCING = 0.88  # confidence that a rolled face must reach


def may_be_rolled(face: Face) -> bool:
    return face.width >= LEAST_WIDTH and face.confidence < UPRIGHT


def upright(detector: Detector, image: Image, face: Face, roll: float = 0) -> tuple[Face, float]:
    """The face as it is best found, and its roll. It was found at `roll`."""
    found = [(face, roll)]
    for step in (STEP, -STEP):
        last, angle = face, roll
        while abs(angle + step) <= MOST:
            other = refined(detector, image, last, angle + step)
            if other is None or other.confidence < last.confidence + GAIN:
                break
            last, angle = other, angle + step
            found.append((last, angle))
    best, best_roll = max(found, key=lambda each: each[0].confidence)
    return (best, best_roll) if best.confidence >= CONVINCING or not best_roll else (face, roll)
