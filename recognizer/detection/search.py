"""Run a detector on part of an image, at the scale that suits it."""

from collections.abc import Iterable

import cv2
import numpy as np

from recognizer.detection.exposure import exposed
from recognizer.faces import Detector, Face, Image

Region = tuple[int, int, int, int]  # x, y, width, height
CONTEXT = 8 / 3  # a close look covers this many face widths
USUAL_SIZES = ((128, 128), (256, 256), (384, 384), (640, 256))  # px high and wide: a close look, up to a whole person


def warm_up(detector: Detector) -> None:
    """A detector may stall on the first image of a size, which should not be one with a face in it."""
    for size in (*USUAL_SIZES, (480, 640)):
        detector.detect(np.zeros((*size, 3), np.uint8))


def detect_in(detector: Detector, image: Image, region: Region, scale: float, lit: Region | None = None) -> list[Face]:
    """Detect in a region, which may reach past the image's edge, resized by `scale` and exposed for its part `lit`."""
    x, y, width, height = region
    left, top = max(x, 0), max(y, 0)
    part = image[top : max(y + height, 0), left : max(x + width, 0)]
    if min(part.shape[:2]) * scale < 1:
        return []
    part = resized(part, scale)
    if lit:
        part = exposed(part, image[max(lit[1], 0) : max(lit[1] + lit[3], 0), max(lit[0], 0) : max(lit[0] + lit[2], 0)])
    pad_left, pad_top = round((left - x) * scale), round((top - y) * scale)
    pad_right = max(round(width * scale) - part.shape[1] - pad_left, 0)
    pad_bottom = max(round(height * scale) - part.shape[0] - pad_top, 0)
    if pad_left or pad_top or pad_right or pad_bottom:
        part = cv2.copyMakeBorder(part, pad_top, pad_bottom, pad_left, pad_right, cv2.BORDER_REPLICATE)
    if part.ndim == 2:
        part = cv2.cvtColor(part, cv2.COLOR_GRAY2BGR)
    return [face.mapped(1 / scale, left - pad_left / scale, top - pad_top / scale) for face in detector.detect(part)]


def resized(image: Image, scale: float) -> Image:
    # Halving is OpenCV's fast path, and keeps the last, linear step free of aliasing.
    while scale <= 0.5 and min(image.shape[:2]) > 1:
        image, scale = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), scale * 2
    if scale == 1:
        return image
    across, down = (max(scale, 1 / side) for side in image.shape[1::-1])  # a sliver keeps one pixel
    return cv2.resize(image, None, fx=across, fy=down, interpolation=cv2.INTER_CUBIC if scale > 1 else cv2.INTER_LINEAR)


def look_closely(detector: Detector, image: Image, expected: Face, roll: float = 0) -> list[Face]:
    """Detect around an expected face, at the size where the detector places landmarks best.

    A head that is rolled clockwise by `roll` degrees is first set upright.
    """
    side = max(int(expected.width * CONTEXT), 2)
    if roll:
        turn: Image = cv2.getRotationMatrix2D(expected.centre.tolist(), roll, 1)
        turn[:, 2] += side / 2 - expected.centre
        window = cv2.warpAffine(image, turn, (side, side), borderMode=cv2.BORDER_REPLICATE)
        faces = look_closely(detector, window, expected.mapped(1, *(side / 2 - expected.centre)))
        return [face.turned(cv2.invertAffineTransform(turn)) for face in faces]
    x, y = np.round(expected.centre - side / 2).astype(int).tolist()
    middle = x + side * 3 // 8, y + side * 3 // 8, side // 4 + 1, side // 4 + 1
    return detect_in(detector, image, (x, y, side, side), detector.comfortable * CONTEXT / side, middle)


def refined(detector: Detector, image: Image, face: Face, roll: float = 0) -> Face | None:
    """The face as a close look finds it, or None if it does not hold up."""
    return next((other for other in look_closely(detector, image, face, roll) if same_face(face, other)), None)


def same_face(one: Face, other: Face) -> bool:
    return bool(np.abs(one.centre - other.centre).max() < 0.4 * max(one.width, other.width))


def distinct(faces: Iterable[Face]) -> list[Face]:
    """Keep the most confident of each group of detections of one face."""
    kept: list[Face] = []
    for face in sorted(faces, key=lambda face: -face.confidence):
        if not any(same_face(face, other) for other in kept):
            kept.append(face)
    return kept


def is_part(face: Face, other: Face) -> bool:
    """Whether a doubtful detection lies within a better face: a chin or a cheek, cut off by the edge of a look."""
    return face.confidence < other.confidence - 0.1 and bool(
        (abs(face.centre - other.centre) < other.box[2:] / 2).all()
    )
