"""YuNet (Wu, Peng and Yu, 2023): an anchor-free detector with five landmarks, for faces of about 10 to 300 px."""

import cv2
import numpy as np

from recognizer.faces import Face, Image
from recognizer.inference import load_network
from recognizer.models import YUNET, ModelStore

STRIDES = (8, 16, 32)  # px between the cells of each output level
CLOSE_SIDE = 128  # px
LEAST_CONFIDENCE = 0.25  # low enough to follow a known face; callers ask for more before they trust a new one
SAME_FACE_OVERLAP = 0.3  # intersection over union


class YuNet:
    smallest = 32
    comfortable = 48

    def __init__(self, models: ModelStore) -> None:
        # Changing a network's input size costs more than a close look, so those have a network of their own.
        self._close = load_network(models.path(YUNET), (1, 3, CLOSE_SIDE, CLOSE_SIDE), models.device)
        self._any = load_network(models.path(YUNET), (1, 3, -1, -1), models.device)

    def detect(self, image: Image) -> list[Face]:
        height, width = image.shape[:2]
        padded = np.zeros((1, 3, _padded(height), _padded(width)), np.float32)
        padded[0, :, :height, :width] = image.transpose(2, 0, 1)
        outputs = (self._close if max(height, width) <= CLOSE_SIDE else self._any)(padded)
        rows = []
        for level, stride in enumerate(STRIDES):
            is_face, is_object, boxes, points = (output[0] for output in outputs[level :: len(STRIDES)])
            squared = is_face[:, 0] * is_object[:, 0]
            cells = np.flatnonzero(squared > LEAST_CONFIDENCE**2)
            if len(cells):
                origin = np.stack(np.divmod(cells, padded.shape[3] // stride)[::-1], axis=1)
                size = np.exp(boxes[cells, 2:])
                geometry = np.hstack([origin + boxes[cells, :2] - size / 2, size, points[cells] + np.tile(origin, 5)])
                rows.append(np.column_stack([geometry * stride, np.sqrt(squared[cells])]))
        return _merge(np.vstack(rows)) if rows else []


def _padded(side: int) -> int:
    """One of a few sizes: the runtime needs 5 ms to prepare for each that it has not met."""
    step = 64 if side <= 256 else 128 if side <= 1024 else 256
    return max(side + -side % step, CLOSE_SIDE)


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
