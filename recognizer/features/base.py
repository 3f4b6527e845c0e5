"""What every feature offers, and filters that work on a whole batch as matrix products."""

from abc import ABC, abstractmethod
from functools import cache
from typing import Self

import numpy as np

from recognizer.core.estimator import Estimator
from recognizer.core.linalg import unit
from recognizer.faces import Array

BATCH = 16  # faces: keeps the intermediate arrays in the processor's cache
LIGHT_SIGMA = 4.0  # px: slower changes of brightness are lighting, not face
CONTRAST_FLOOR = 0.01  # of full scale: fainter texture is noise and is not amplified


class Feature(Estimator, ABC):
    def fit(self, faces: Array, labels: Array | None = None) -> Self:
        return self

    def transform(self, faces: Array) -> Array:
        batches = (faces[start : start + BATCH] for start in range(0, len(faces), BATCH))
        return np.vstack([unit(self._extract(batch).reshape(len(batch), -1)) for batch in batches], dtype=np.float32)

    def symmetric(self, faces: Array) -> Array:
        """The mean over each face and its mirror image, which evens out turns of the head and light from one side."""
        rows = self.transform(np.concatenate([faces, faces[..., ::-1]]))
        return unit(rows[: len(faces)] + rows[len(faces) :])

    @abstractmethod
    def _extract(self, faces: Array) -> Array:
        """(n, ...): the values of a batch, in any shape and scale."""


def offsets(side: int, samples: int) -> Array:
    """(samples, side): how far each pixel lies from each of evenly spread sample points."""
    return np.asarray(np.arange(side) + 0.5 - (np.arange(samples)[:, None] + 0.5) * side / samples)


@cache
def gaussian_weights(side: int, samples: int, sigma: float) -> Array:
    weights = np.exp(-((offsets(side, samples) / sigma) ** 2) / 2)
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)


def smooth(images: Array, sigma: float, samples: int | None = None) -> Array:
    """Blur square images and sample them on a grid, by default at every pixel."""
    weights = gaussian_weights(images.shape[-1], samples or images.shape[-1], sigma)
    return np.asarray(weights @ images @ weights.T)


def even_light(faces: Array) -> Array:
    """Subtract the local mean and divide by the local contrast."""
    detail = faces - smooth(faces, LIGHT_SIGMA)
    return np.asarray(detail / (np.sqrt(smooth(detail**2, 2 * LIGHT_SIGMA)) + CONTRAST_FLOOR))
