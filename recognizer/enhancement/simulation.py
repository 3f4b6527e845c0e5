"""Show a studio photo as a surveillance camera might, so that training sees such faces."""

import cv2
import numpy as np

from recognizer.alignment import CROP, FACE_WIDTH, TEMPLATE, similarity
from recognizer.faces import Array, Image

LANDMARK_ERROR = 0.8  # px of the source, on top of 1 px of the crop
LIGHT_SPREAD = 0.25  # standard deviation of the log brightness over the face
MOST_NOISE = 2  # grey levels
TURN_SPREAD = 0.2  # radians: standard deviation of yaw and of pitch


def as_filmed(crop: Image, width: float, random: np.random.Generator) -> Image:
    """An aligned crop of a face `width` px wide, with random misalignment, pose, light, blur, noise and JPEG."""
    scale = width / FACE_WIDTH
    landmarks = TEMPLATE + random.normal(0, 1 + LANDMARK_ERROR / scale / 2, TEMPLATE.shape)
    moved = cv2.warpAffine(crop, similarity(landmarks, TEMPLATE), (CROP, CROP), borderMode=cv2.BORDER_REPLICATE)
    moved = _turned(moved, random)
    blurred = cv2.GaussianBlur(moved, (0, 0), random.uniform(0.1, 0.6) / scale)
    side = round(CROP * scale)
    small = _relit(cv2.resize(blurred, (side, side), interpolation=cv2.INTER_AREA) / 255, random) * 255
    noisy = np.clip(small + random.normal(0, random.uniform(0, MOST_NOISE), (side, side, 1)), 0, 255).astype(np.uint8)
    received = cv2.imdecode(cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(65, 98))])[1], 1)
    assert received is not None
    return cv2.resize(received, (CROP, CROP), interpolation=cv2.INTER_CUBIC)


def _turned(crop: Image, random: np.random.Generator) -> Image:
    """Seen from another angle, roughly: each point moves with its depth, and the eyes stay where they are."""
    y, x = np.indices((CROP, CROP), np.float32)
    nose_x, nose_y = TEMPLATE[2]
    across = ((x - nose_x) / (FACE_WIDTH / 2)) ** 2
    depth = 12 * np.exp(-(((x - nose_x) / 9) ** 2) - ((y - nose_y) / 14) ** 2) - 25 * (np.minimum(across, 1) - 0.2)
    yaw, pitch = random.normal(0, TURN_SPREAD, 2)
    stretch = random.normal(0, TURN_SPREAD / 3) * (y - TEMPLATE[0, 1])
    from_x, from_y = (x + yaw * depth).astype(np.float32), (y + pitch * depth + stretch).astype(np.float32)
    return cv2.remap(crop, from_x, from_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _relit(image: Array, random: np.random.Generator) -> Array:
    light = cv2.resize(random.normal(0, LIGHT_SPREAD, (6, 6)), image.shape[:2], interpolation=cv2.INTER_CUBIC)
    colour = image if random.random() < 0.5 else image.mean(2, keepdims=True).repeat(3, 2)
    return np.asarray(colour ** random.uniform(0.7, 1.4) * np.exp(light)[..., None] * random.uniform(0.5, 0.9))
