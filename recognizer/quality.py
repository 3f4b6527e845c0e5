"""How much a face can tell about who it is."""

import cv2
import numpy as np

from recognizer.alignment import MIDDLE
from recognizer.faces import Face, Image

AMPLE_WIDTH = 100  # px: wider faces are matched no better
WIDTH_BY_SHARPNESS = (
    (0.07, 0.11, 0.135, 0.18, 0.215),
    (6, 13, 18, 28, 48),
)  # the softest that real faces of a width are


def quality(face: Face) -> float:
    """0..1, from what detection already gives: size, confidence, and how squarely the face looks at the camera."""
    left_eye, right_eye, nose, left_mouth, right_mouth = face.landmarks
    across = right_eye - left_eye
    off_centre = np.dot(nose - (left_eye + right_eye + left_mouth + right_mouth) / 4, across) / max(
        across @ across, 1e-6
    )
    frontal = 1 / (1 + (off_centre / 0.5) ** 2)  # the nose is half the eye distance off centre at about 40 degrees
    return float(min(face.width / AMPLE_WIDTH, 1) * face.confidence * frontal)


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
