"""Multi-frame fusion: a few consecutive looks at a small face, registered and averaged into one crop.

That averages out noise and the detector's errors about as well as describing each look does, for one embedding.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from recognizer.alignment import CROP
from recognizer.faces import Array, Image

TOP, LEFT, SIDE, STEP = 20, 12, 22, 4  # px: faces are registered on a reduced copy of this part of the crop
STEPS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.01)
LEAST_CORRELATION = 0.8  # below which a look shows something else: another pose, a hand, or another face
MOST_DISTORTION = 0.4  # share by which it may be stretched or turned to fit
BACK = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_TO_CROP = np.array([[STEP, 0, LEFT + (STEP - 1) / 2], [0, STEP, TOP + (STEP - 1) / 2], [0, 0, 1]])
_FROM_CROP = np.linalg.inv(_TO_CROP)


def fused(crop: Image, neighbours: Sequence[Image]) -> Image:
    """The mean of an aligned crop and those of its neighbours that agree with it.

    Each was aligned with its own error, so they are all moved to the mean of their alignments.
    """
    reference = _reduced(crop)
    agreeing = [(other, motion) for other in neighbours if (motion := _motion(reference, other)) is not None]
    if not agreeing:
        return crop
    crops, motions = zip((crop, np.eye(3)), *agreeing, strict=True)
    to_mean, total = np.linalg.inv(np.mean(motions, 0)), np.zeros(crop.shape, np.float32)
    for each, motion in zip(crops, motions, strict=True):
        moved = cv2.warpAffine(each, (motion @ to_mean)[:2], (CROP, CROP), flags=BACK, borderMode=cv2.BORDER_REPLICATE)
        cv2.accumulate(moved, total)
    return cv2.convertScaleAbs(total, alpha=1 / len(crops))


def _motion(reference: Array, crop: Image) -> Array | None:
    """(3, 3): from the reference to the crop, by enhanced correlation (Evangelidis and Psarakis, 2008)."""
    start = np.eye(2, 3, dtype=np.float32)
    try:
        correlation, motion = cv2.findTransformECC(
            reference, _reduced(crop), start, cv2.MOTION_AFFINE, STEPS, np.empty(0, np.uint8), 1
        )
    except cv2.error:  # how it says that the two have nothing in common
        return None
    if not (correlation >= LEAST_CORRELATION and np.abs(motion[:, :2] - np.eye(2)).max() < MOST_DISTORTION):
        return None
    return np.asarray(_TO_CROP @ np.vstack([motion, (0, 0, 1)]) @ _FROM_CROP)


def _reduced(crop: Image) -> Array:
    grey = cv2.cvtColor(crop[TOP : TOP + SIDE * STEP, LEFT : LEFT + SIDE * STEP], cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
