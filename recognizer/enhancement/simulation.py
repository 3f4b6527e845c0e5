"""Show a good photo as a surveillance camera might: for training, and for the templates that small faces meet."""

from collections.abc import Iterable

import cv2
import numpy as np

from recognizer.alignment import CROP, FACE_WIDTH, TEMPLATE, align, placement
from recognizer.detection.search import refined
from recognizer.faces import Array, Detector, Face, Image

MARGIN = 24  # px around an aligned crop, which a detector needs
SIDE = CROP + 2 * MARGIN
LANDMARK_ERROR = 0.04  # face widths: standard deviation, where no detector places the landmarks
WORST_LANDMARKS = 0.12  # face widths: a detection further off than this is of something else
TURN_SPREAD = 0.15  # radians: standard deviation of yaw and of pitch
WORST_WIDTH = 40  # px: landmarks err by no more pixels on wider faces
LENS_BLUR = (0.05, 0.55)  # px of the camera's picture
MOST_NOISE = 2.5  # grey levels
MIDDLE = np.s_[60:120, 55:105]

_Y, _X = np.indices((SIDE, SIDE), np.float32)
_POINTS = TEMPLATE + MARGIN


def _bump(centre: Array, width: float, height: float) -> Array:
    return np.asarray(np.exp(-(((_X - centre[0]) / width) ** 2) - ((_Y - centre[1]) / height) ** 2))


def _head() -> Array:
    """The depth of an average head in px: an ellipsoid with a nose and eye sockets."""
    skull = 42 * np.sqrt(np.clip(1.15 - ((_X - 80) / 46) ** 2 - ((_Y - 84) / 68) ** 2, 0.02, None))
    relief = 13 * _bump(_POINTS[2] - (0, 3), 7, 12) - 6 * (_bump(_POINTS[0], 12, 8) + _bump(_POINTS[1], 12, 8))
    return np.asarray(cv2.GaussianBlur((skull + relief - 42).astype(np.float32), (0, 0), 1.5))


_DEPTH = _head()
_NORMALS = np.dstack([*(-slope for slope in np.gradient(_DEPTH)[::-1]), np.ones_like(_DEPTH)])
_NORMALS /= np.linalg.norm(_NORMALS, axis=2, keepdims=True)


def as_filmed(
    image: Image, landmarks: Array, width: float, random: np.random.Generator, detector: Detector | None = None
) -> Image:
    """The aligned crop of this face at `width` px, with random light, pose, backdrop, blur, noise and compression.

    A detector errs on each small face in its own way. Given one, the crop is aligned as it would be in a run.
    """
    return as_walk(image, landmarks, [width], random, detector)[0]


def as_walk(
    image: Image, landmarks: Array, widths: Iterable[float], random: np.random.Generator, detector: Detector | None
) -> list[Image]:
    """The shots of one visit, which share their light and backdrop."""
    head, points = _on_backdrop(_relit(align(image, landmarks, MARGIN), random), random), _placed(landmarks)
    return [
        _shot(*_turned(head, points, random), width, random.uniform(*LENS_BLUR, 2), random, detector)
        for width in widths
    ]


def from_afar(crop: Image, width: float, blur: float, random: np.random.Generator, detector: Detector) -> Image:
    """A camera's own shot as that camera would show it at `width` px, with a further `blur` in px of the crop."""
    scene = cv2.copyMakeBorder(crop, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_REPLICATE).astype(np.float32)
    return _shot(scene, _POINTS, width, np.full(2, max(blur * width / FACE_WIDTH, LENS_BLUR[0])), random, detector)


def _shot(
    scene: Array, points: Array, width: float, blur: Array, random: np.random.Generator, detector: Detector | None
) -> Image:
    small = _recorded(scene, width / FACE_WIDTH, blur, random)
    points = (points + 0.5) * len(small) / SIDE - 0.5
    guess = Face(np.r_[points.mean(0) - (width / 2, width * 0.75), width, width * 1.3], points, 1)
    found = refined(detector, small, guess) if detector else None
    if found and np.abs(found.landmarks - points).mean() < WORST_LANDMARKS * width:
        return align(small, found.landmarks)
    return align(small, points + random.normal(0, LANDMARK_ERROR * min(width, WORST_WIDTH), points.shape))


def _placed(landmarks: Array) -> Array:
    matrix = placement(landmarks)
    return np.asarray(landmarks @ matrix[:, :2].T + matrix[:, 2] + MARGIN)


def _relit(head: Image, random: np.random.Generator) -> Array:
    lamp = np.array([random.normal(0, 0.8), random.normal(-0.5, 0.7), 1], np.float32)  # mostly from above
    shade = np.clip(_NORMALS @ (lamp / np.linalg.norm(lamp)), 0, 1)
    direct = random.uniform(0, 0.85)
    light = (1 - direct + direct * shade / max(shade[MIDDLE].mean(), 0.3)) * np.exp(_field(4, 0.15, random))
    if random.random() < 0.5:
        head = cv2.cvtColor(cv2.cvtColor(head, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    tones = (np.linspace(0, 1, 256) ** random.uniform(0.7, 1.5)).astype(np.float32)
    lit = cv2.LUT(head, tones) * cv2.merge([light] * 3)
    return np.asarray(lit * (random.uniform(55, 150) / max(float(lit[MIDDLE].mean()), 1e-3)), np.float32)


def _turned(head: Array, points: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """Seen from another angle, roughly: each point moves with its depth."""
    yaw, pitch = random.normal(0, TURN_SPREAD, 2).tolist()
    columns, rows = np.clip(points, 0, SIDE - 1).astype(int).T
    turned = cv2.remap(head, _X + yaw * _DEPTH, _Y + pitch * _DEPTH, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return turned, points - np.outer(_DEPTH[rows, columns], (yaw, pitch))


def _on_backdrop(head: Array, random: np.random.Generator) -> Array:
    if random.random() < 0.4:
        return head
    x, y, width, height = random.uniform((76, 74, 44, 54), (84, 90, 62, 78)).tolist()
    opacity = np.clip((1 - np.hypot((_X - x) / width, (_Y - y) / height)) * 9 + 0.5, 0, 1)
    backdrop = np.clip(random.uniform(10, 200) + _field(6, random.uniform(0, 60), random), 0, 255)
    return cv2.blendLinear(head, cv2.merge([backdrop] * 3), opacity, 1 - opacity)


def _recorded(scene: Array, scale: float, blur: Array, random: np.random.Generator) -> Image:
    across, down = blur / scale
    side = round(SIDE * scale)
    small = cv2.resize(cv2.GaussianBlur(scene, (0, 0), across, sigmaY=down), (side, side), interpolation=cv2.INTER_AREA)
    hazy = small.mean() + (small - small.mean()) * random.uniform(0.6, 1.1)
    noisy = np.clip(hazy + random.normal(0, random.uniform(0, MOST_NOISE), (side, side, 1)), 0, 255).astype(np.uint8)
    # WebP is a video codec's key frame, so it smooths small faces much as H.264 does.
    coded = cv2.imencode(".webp", noisy, [cv2.IMWRITE_WEBP_QUALITY, int(random.integers(72, 98))])[1]
    return np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR))


def _field(cells: int, spread: float, random: np.random.Generator) -> Array:
    """Smooth noise over the picture."""
    coarse = random.normal(0, spread, (cells, cells)).astype(np.float32)
    return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
