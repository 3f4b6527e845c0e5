"""How much a face can tell about who it is."""

import cv2
import numpy as np

from recognizer.alignment import MIDDLE
from recognizer.faces import Face, Image

AMPLE_WIDTH = 100  # px: wider faces are matched no better
ROOM = 0.65  # box sizes from its centre that must be in the picture: a detector's box stops at the edge
LIT_BY_CONTRAST = ((5, 20), (0.6, 1))  # grey levels of standard deviation, and the share of quality kept
LEAST_QUALITY = 0.01
WIDTH_BY_SHARPNESS = (
    (0.07, 0.11, 0.135, 0.18, 0.215),
    (6, 13, 18, 28, 48),
)  # the softest that real faces of a width are


def quality(face: Face, image: Image) -> float:
    """0..1, from its size, the detector's confidence, its pose and contrast, and how much of it is in the picture."""
    left_eye, right_eye, nose, left_mouth, right_mouth = face.landmarks
    across = right_eye - left_eye
    off_centre = np.dot(nose - (left_eye + right_eye + left_mouth + right_mouth) / 4, across) / max(
        across @ across, 1e-6
    )
    frontal = 1 / (1 + (off_centre / 0.5) ** 2)  # the nose is half the eye distance off centre at about 40 degrees
    low, high = (face.centre + side * face.box[2:] * ROOM for side in (-1, 1))
    (left, top), (right, bottom) = np.clip([low, high], 0, image.shape[1::-1]).tolist()
    visible = (right - left) * (bottom - top) / np.prod(high - low)
    x, y = face.landmarks.mean(0).tolist()
    reach = face.width / 4
    middle = image[max(int(y - reach), 0) : int(y + reach) + 1, max(int(x - reach), 0) : int(x + reach) + 1]
    lit = np.interp(cv2.meanStdDev(middle)[1].max() if middle.size else 0, *LIT_BY_CONTRAST)
    return max(float(min(face.width / AMPLE_WIDTH, 1) * face.confidence * frontal * visible**4 * lit), LEAST_QUALITY)


def clarity(quality: float, width: float) -> float:
    """A `quality` without the part that is due to size."""
    return quality / min(width / AMPLE_WIDTH, 1)


def sharpness(crop: Image) -> float:
    """Fine detail over coarse contrast in the middle of an aligned crop. Exposure does not change it."""
    grey = cv2.cvtColor(crop[MIDDLE], cv2.COLOR_BGR2GRAY).astype(np.float32)
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.7, 1.4, 5))
    return float((fine - middle).std() / ((middle - coarse).std() + 1e-3))


def detail_width(crop: Image, width: float) -> float:
    """The width of a sharp face with as much detail as this one: a large blurred face is as hard as a small one."""
    return min(width, float(np.interp(sharpness(crop), *WIDTH_BY_SHARPNESS, right=np.inf)))


def colourfulness(crop: Image) -> float:
    """Mean saturation of the middle of an aligned crop, 0..1."""
    return float(cv2.mean(cv2.cvtColor(crop[MIDDLE][::4, ::4], cv2.COLOR_BGR2HSV))[1] / 255)
