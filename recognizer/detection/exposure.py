"""Correcting a face's exposure, for the detector. The embedding does better without it."""

import cv2

from recognizer.faces import Image

BRIGHTNESS, CONTRAST = 120, 45  # grey levels: the mean and standard deviation of a well-lit face
MOST_GAIN = 3  # more would turn noise into features


def exposed(image: Image, subject: Image) -> Image:
    """The image with the brightness and contrast that suit `subject`. Small faces are often dim or back-lit."""
    if not subject.size:
        return image
    mean, spread = (sum(values[:, 0].tolist()) / len(values) for values in cv2.meanStdDev(subject))
    gain = min(CONTRAST / max(spread, 1), MOST_GAIN)
    return cv2.addWeighted(image, gain, image, 0, BRIGHTNESS - gain * mean)
