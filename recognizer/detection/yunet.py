"""YuNet (Wu, Peng and Yu, 2023): an anchor-free detector with five landmarks, for faces of about 10 to 300 px."""

from functools import cache, partial

import cv2
import numpy as np

from recognizer.core.inference import ANY_SIZE, load_network
from recognizer.detection.search import USUAL_SIZES
from recognizer.faces import Face, Image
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
        outputs = self._network(usual or ANY_SIZE)(padded)
        rows = []
        for level, stride in enumerate(STRIDES):
            is_face, is_object, boxes, points = (output[0] for output in outputs[level :: len(STRIDES)])
            squared = is_face[:, 0] * is_object[:, 0]
            cells = np.flatnonzero(squared > LEAST_CONFIDENCE**2)
            if len(cells):
                origin = np.stack(np.divmod(cells, padded.shape[1] // stride)[::-1], axis=1)
                size = np.exp(boxes[cells, 2:])
                geometry = np.hstack([origin + boxes[cells, :2] - size / 2, size, points[cells] + np.tile(origin, 5)])
                rows.append(np.column_stack([geometry * stride, np.sqrt(squared[cells])]))
        return _merge(np.vstack(rows)) if rows else []


def _merge(rows: Image) -> list[Face]:
    """Average the cells that saw one face: their mean has steadier landmarks than the best of them."""
    boxes, confidence = rows[:, :4], rows[:, -1]
    faces = []
    for best in cv2.dnn.NMSBoxes(boxes.tolist(), confidence.tolist(), 0, SAME_FACE_OVERLAP):
        agrees = np.abs(boxes - boxes[best]).max(axis=1) < 0.2 * boxes[best, 2]
        weights = agrees * confidence**8
        mean = weights @ rows / weights.sum()
        faces.append(Face(mean[:4], mean[4:14].reshape(5, 2), float(confidence[best])))
    return faces
