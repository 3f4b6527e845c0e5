"""Five-point alignment: the similarity transform that puts a face's landmarks on a fixed template."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from recognizer.faces import Array, Image

CROP = 112  # px, the side of an aligned crop
TEMPLATE = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)
FACE_WIDTH = 80  # px that a detector's box spans in an aligned crop
MIDDLE = np.s_[36:102, 27:85]  # of an aligned crop: brows to chin, without hair or background
CUBIC_FROM = 1.5  # times enlarged: below this, linear interpolation is as good and three times as fast
SPREAD_BY_WIDTH = ((24, 48), (1.1, 1))  # px and factor: detectors set a small face's landmarks too close together
CORNER_REACH = 4  # how many times further than its landmarks the corners of a crop lie from their middle

_COMPLEX = np.array([1, 1j])


def similarity(points: Array, targets: Array) -> Array:
    """The (2, 3) rotation, scale and shift that takes `points` nearest to `targets`, both (n, 2)."""
    source, target = points @ _COMPLEX, targets @ _COMPLEX
    middle = source.sum() / len(source)
    centred = source - middle
    turn = np.vdot(centred, target) / max(np.vdot(centred, centred).real, 1e-9)
    shift = target.sum() / len(target) - turn * middle
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def placement(landmarks: Array) -> Array:
    """The (2, 3) transform from an image to the aligned crop of the face with these landmarks."""
    landmarks = np.asarray(landmarks, float)
    template = TEMPLATE[: len(landmarks)]
    width = FACE_WIDTH / max(np.hypot(*similarity(landmarks, template)[0, :2]), 1e-9)
    return similarity(landmarks, template.mean(0) + (template - template.mean(0)) / np.interp(width, *SPREAD_BY_WIDTH))


def align(image: Image, landmarks: Array, margin: int = 0) -> Image:
    """Return the (112, 112, 3) crop for five landmarks, or for the two eyes alone, with `margin` px more all round."""
    matrix = placement(landmarks)
    matrix[:, 2] += margin
    side = CROP + 2 * margin
    if np.hypot(*matrix[0, :2]) < 0.6:  # warping alone would alias a large face
        return cv2.pyrDown(_warp(image, 2 * matrix, 2 * side))
    return _warp(image, matrix, side)


def align_later(image: Image, landmarks: Array) -> Callable[[], Image]:
    """Keep only the pixels that `align` will read. Copying them is far cheaper than warping them."""
    middle = landmarks.mean(0)
    reach = CORNER_REACH * np.abs((landmarks - middle) @ _COMPLEX).max() + 3
    (left, top), (right, bottom) = np.clip([middle - reach, middle + reach], 0, image.shape[1::-1]).astype(int).tolist()
    left, top = max(min(left, right - 1), 0), max(min(top, bottom - 1), 0)
    return partial(align, image[top : bottom + 1, left : right + 1].copy(), landmarks - (left, top))


def _warp(image: Image, matrix: Array, side: int) -> Image:
    flags = cv2.INTER_CUBIC if np.hypot(*matrix[0, :2]) > CUBIC_FROM else cv2.INTER_LINEAR
    crop = cv2.warpAffine(image, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return crop if crop.ndim == 3 else cv2.cvtColor(crop, cv2.COLOR_GRAY2BGR)
