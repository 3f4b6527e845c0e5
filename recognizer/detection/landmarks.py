"""Five landmarks from a rough guess, by a cascade of linear regressors (the idea of Chehra, Asthana et al., 2014).

Each stage aligns the face by the present guess, describes its gradients, and predicts the step to the true points.
`python -m recognizer.detection.fit_landmarks` fits the stages.
"""

from pathlib import Path

import cv2
import numpy as np

from recognizer.alignment import CROP, TEMPLATE, similarity
from recognizer.faces import Array, Face, Image
from recognizer.features.gradients import cell_shares, gradient_histograms, gradients
from recognizer.models import SHIPPED

CASCADE = SHIPPED / "landmarks.npz"
PATCH = 40  # px, the side of the aligned view that a stage reads; more would be detail that small faces lack
CELLS = 10  # along each side

_TEMPLATE = TEMPLATE * PATCH / CROP
_SHARES = cell_shares(PATCH, (np.arange(CELLS) + 0.5) * PATCH / CELLS - 0.5, PATCH / CELLS)


def moved(points: Array, matrix: Array) -> Array:
    result: Array = points @ matrix[:, :2].T + matrix[:, 2]
    return result


def guess(points: Array, in_template: Array) -> Array:
    """The template's five landmarks, placed so that its points `in_template` fall on `points`."""
    return moved(TEMPLATE, similarity(in_template, points))


def describe(grey: Image, landmarks: Array) -> tuple[Array, Array]:
    """A stage's input, and the (2, 2) map that takes a step in the patch to one in the image, as `step @ map`."""
    matrix = similarity(landmarks, _TEMPLATE)
    to_double = 2 * matrix + [[0, 0, 0.5], [0, 0, 0.5]]  # warping at twice the size and halving avoids aliasing
    double = cv2.warpAffine(grey, to_double, (2 * PATCH, 2 * PATCH), borderMode=cv2.BORDER_REPLICATE)
    patch = cv2.resize(double.astype(np.float32), (PATCH, PATCH), interpolation=cv2.INTER_AREA)
    cells = gradient_histograms(*gradients(patch), _SHARES)
    energy = cv2.blur(cells.sum(axis=0), (3, 3))
    normalised = np.sqrt(cells / (energy + 0.2 * energy.mean() + 1e-3))
    shape = moved(landmarks, matrix) - _TEMPLATE
    features = np.concatenate([normalised.ravel(), 0.2 * shape.ravel(), [1]], dtype=np.float32)
    return features, np.linalg.inv(matrix[:, :2]).T


class Landmarker:
    def __init__(self, cascade: Path = CASCADE) -> None:
        with np.load(cascade) as arrays:
            self._stages = arrays["stages"].astype(np.float32)  # (stages, features, 10)
            self._box = arrays["box"]  # a detector's box in an aligned crop: centre x and y, width, height

    def face(self, grey: Image, landmarks: Array, confidence: float) -> Face:
        """The face that roughly has these (5, 2) landmarks, with a box of the extent that YuNet would give it."""
        for stage in self._stages:
            features, to_image = describe(grey, landmarks)
            landmarks = landmarks + (features @ stage).reshape(5, 2) @ to_image
        from_template = similarity(TEMPLATE, landmarks)
        size = self._box[2:] * np.hypot(*from_template[0, :2])
        return Face(np.concatenate([moved(self._box[:2], from_template) - size / 2, size]), landmarks, confidence)
