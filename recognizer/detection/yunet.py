"""YuNet (Wu, Peng and Yu, 2023): an anchor-free detector with five landmarks, for faces of about 10 to 300 px."""

from functools import cache, lru_cache, partial

import cv2
import numpy as np

from recognizer.core.inference import ANY_SIZE, load_network
from recognizer.detection.search import USUAL_SIZES
from recognizer.faces import Array, Face, Image
from recognizer.models import YUNET, ModelStore

STRIDES = (8, 16, 32)  # px between the cells of each output level
STEP = 256  # px to which an image that fits none of the usual sizes is rounded up, so that few shapes occur
LEAST_CONFIDENCE = 0.25  # low enough to follow a known face; callers ask for more before they trust a new one
SAME_FACE_OVERLAP = 0.3  # intersection over union


class YuNet:
    smallest = 32
    comfortable = 48

    def __init__(self, models: ModelStore) -> None:
        # Changing a network's input size costs more than most looks, so each usual size has a network of its own.
        self._network = cache(partial(load_network, models.path(YUNET), device=models.device))

    def detect(self, image: Image) -> list[Face]:
        height, width = image.shape[:2]
        usual = next((size for size in USUAL_SIZES if height <= size[0] and width <= size[1]), None)
        padded = np.zeros((*(usual or (height + -height % STEP, width + -width % STEP)), 3), np.uint8)
        padded[:height, :width] = image
        outputs, levels = self._network(usual or ANY_SIZE)(padded), len(STRIDES)
        is_face, is_object, boxes, points = (
            np.concatenate(outputs[first : first + levels], axis=1)[0] for first in range(0, len(outputs), levels)
        )
        squared = (is_face * is_object).ravel()
        found = np.flatnonzero(squared > LEAST_CONFIDENCE**2)
        if not len(found):
            return []
        cells, boxes = _cells(*padded.shape[:2])[found], boxes[found]
        origins, strides, sizes = cells[:, :10], cells[:, 10:], np.exp(boxes[:, 2:])
        geometry = np.concatenate([origins[:, :2] + boxes[:, :2] - sizes / 2, sizes, points[found] + origins], axis=1)
        return _merge(geometry * strides, np.sqrt(squared[found], dtype=float))


@lru_cache(maxsize=16)
def _cells(height: int, width: int) -> Array:
    """(cells, 11): for each output cell, its column and row once for each landmark, and its stride."""
    levels = []
    for stride in STRIDES:
        places = np.indices((height // stride, width // stride), np.int16)[::-1].reshape(2, -1).T
        levels.append(np.column_stack([np.tile(places, 5), np.full(len(places), stride, np.int16)]))
    return np.vstack(levels)


def _merge(geometry: Array, confidence: Array) -> list[Face]:
    """Average the cells that saw one face: their mean has steadier landmarks than the best of them."""
    boxes, faces = geometry[:, :4], []
    for best in cv2.dnn.NMSBoxes(boxes.tolist(), confidence.tolist(), 0, SAME_FACE_OVERLAP):
        agrees = np.abs(boxes - boxes[best]).max(axis=1) < 0.2 * boxes[best, 2]
        weights = agrees * confidence**8
        mean = weights @ geometry / weights.sum()
        faces.append(Face(mean[:4], mean[4:].reshape(5, 2), float(confidence[best])))
    return faces
