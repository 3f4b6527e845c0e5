"""Gallery degradation (section IV-A3): shrink and blur enrolled faces until they look like a camera's.

The blur is the one that minimises the KL divergence between degraded gallery faces and unlabelled probes. The
paper does not say of which distribution; we use that of fine detail relative to contrast, which light leaves alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from recognizer.alignment import CROP, FACE_WIDTH
from recognizer.core.estimator import Estimator
from recognizer.enhancement.restoration import tight_crop
from recognizer.faces import Array, Image
from recognizer.features.base import even_light, smooth

SIGMAS = np.arange(0, 4.01, 0.25)  # px of the aligned crop
DETAIL_BINS = np.r_[0, np.geomspace(0.004, 1, 30), np.inf]
SAMPLE = 64  # faces of each domain: 147,000 pixels fill 31 bins well


def degrade(crop: Image, width: float, sigma: float = 0) -> Image:
    """An aligned crop as it would be had the face been `width` px wide, then blurred by `sigma` px of the crop."""
    if width < FACE_WIDTH:
        side = max(round(CROP * width / FACE_WIDTH), 1)
        small = cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA)
        crop = cv2.resize(small, (CROP, CROP), interpolation=cv2.INTER_CUBIC)
    return cv2.GaussianBlur(crop, (0, 0), sigma) if sigma else crop


def detail_distribution(crops: Sequence[Image]) -> Array:
    faces = even_light(tight_crop(crops))
    counts = np.histogram(np.abs(faces - smooth(faces, 1.0)), DETAIL_BINS)[0] + 1
    return np.asarray(counts / counts.sum())


def _spread(crops: Sequence[Image] | Array) -> list[Image]:
    return [crops[index] for index in np.linspace(0, len(crops) - 1, min(len(crops), SAMPLE), dtype=int)]


@dataclass(eq=False)
class Degrader(Estimator):
    """After `fit`, `divergences_` holds the KL divergence at each of `SIGMAS`, and `sigma_` the best of them."""

    width: float = FACE_WIDTH  # px: the probes' typical face width

    def fit(self, gallery: Sequence[Image] | Array, probes: Sequence[Image] | Array) -> Self:
        return self.fit_detail(gallery, detail_distribution(_spread(probes)))

    def fit_detail(self, gallery: Sequence[Image] | Array, target: Array) -> Self:
        """`target` is the probes' `detail_distribution`."""
        shrunk = [degrade(crop, self.width) for crop in _spread(gallery)]
        sources = [detail_distribution([degrade(crop, FACE_WIDTH, sigma) for crop in shrunk]) for sigma in SIGMAS]
        self.divergences_ = (target * np.log(target / sources)).sum(1)
        self.sigma_ = float(SIGMAS[self.divergences_.argmin()])
        return self

    def transform(self, gallery: Sequence[Image] | Array) -> Array:
        return np.array([degrade(crop, self.width, self.sigma_) for crop in gallery])
