"""From an aligned crop to the face that the features see: tight crop, enlargement, power law (equations 16 to 18)."""

from collections.abc import Sequence

import cv2
import numpy as np

from recognizer.enhancement.hallucination import Hallucinator
from recognizer.faces import Array, Image

SIDE = 48  # px of a tight face
WINDOW = np.s_[28:108, 16:96]  # of the aligned crop: brows to chin and cheek to cheek, with no hair or background
GAMMA = 1.25  # the paper's


def tight_crop(crops: Sequence[Image] | Array, side: int = SIDE) -> Array:
    """(n, side, side) float32 in 0..1, from aligned BGR crops."""
    greys = (cv2.cvtColor(crop[WINDOW], cv2.COLOR_BGR2GRAY).astype(np.float32) for crop in crops)
    return np.array([cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA) for grey in greys]) / 255


def power_law(faces: Array, gamma: float = GAMMA) -> Array:
    return np.asarray(np.clip(faces, 0, 1) ** gamma)


def restore(
    crops: Sequence[Image] | Array, widths: Sequence[float] | Array, hallucinator: Hallucinator | None
) -> Array:
    """Tight faces, hallucinated where the source (`widths`, in px) had at most half of their resolution."""
    faces = tight_crop(crops)
    small = np.asarray(widths) <= SIDE / 2
    if hallucinator and small.any():
        faces[small] = hallucinator.transform(faces[small, ::2, ::2])
    return power_law(faces)
