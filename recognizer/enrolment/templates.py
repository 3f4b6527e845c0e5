"""An enrolled photo's two templates: the face as it is, and as a camera would show it from afar."""

import numpy as np

from recognizer.alignment import align
from recognizer.enhancement.simulation import as_filmed
from recognizer.enrolment.portraits import Portrait
from recognizer.faces import Array
from recognizer.profiles import Profile

FILMED_WIDTHS = (13, 28)  # px
COPIES = 48  # filmed copies of a photo; more change little


def templates(profile: Profile, portrait: Portrait, copies: int = COPIES) -> Array:
    """(2, d): the mean row of the sharp face, and of its filmed copies. A photo always gives the same."""
    image, landmarks = portrait.image(), portrait.landmarks
    sharp = align(image, landmarks)
    random = np.random.default_rng(int(sharp.sum()))
    widths = np.linspace(*FILMED_WIDTHS, copies)
    filmed = [as_filmed(image, landmarks, width, random, profile.detector) for width in widths]
    rows = profile.describe([sharp, sharp, *filmed], [portrait.width, portrait.width, *widths])
    return np.stack([rows[:2].mean(0), rows[2:].mean(0)])
