"""The SFace embedding (Zhong et al., 2021) as a feature."""

from collections.abc import Sequence

import cv2
import numpy as np

from recognizer.alignment import CROP
from recognizer.core.inference import load_network
from recognizer.faces import Array, Image
from recognizer.models import SFACE, ModelStore

DIMENSIONS = 128
REACH = 6  # standard deviations: every layer of SFace is normalised to unit variance


class SFace:
    def __init__(self, models: ModelStore) -> None:
        self._network = load_network(models.path(SFACE), (CROP, CROP), models.device, REACH)

    def fit(self, crops: Sequence[Image] | Array, labels: object = None) -> "SFace":
        return self

    def transform(self, crops: Sequence[Image] | Array) -> Array:
        """Map aligned BGR crops (n, 112, 112, 3) to unit vectors (n, 128)."""
        vectors = self.raw(crops)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def raw(self, crops: Sequence[Image] | Array) -> Array:
        """The network's own vectors, which are longer for clearer faces."""
        vectors = np.empty((len(crops), DIMENSIONS), np.float32)
        for vector, crop in zip(vectors, crops, strict=True):  # one by one: a batch is no faster, and changes rounding
            vector[:] = self._network(cv2.cvtColor(crop, cv2.COLOR_BGR2RGB))[0][0]
        return vectors
