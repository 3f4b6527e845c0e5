"""Eigenfaces (principal components of the pixels) and Fisherfaces (their most discriminant directions)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recognizer.core.linalg import principal_axes, residuals, unit, whitener
from recognizer.faces import Array
from recognizer.features.base import Feature, even_light, smooth

GRID = 24  # samples a side: small faces hold no finer detail
FISHER_TRUST = 0.9  # shrinkage keeps the within-person scatter invertible when people have few photos


def pixels(faces: Array) -> Array:
    return unit(smooth(even_light(faces), 0.8, GRID).reshape(len(faces), -1))


@dataclass(eq=False)
class Eigenfaces(Feature):
    n_components: int = 160

    def fit(self, faces: Array, labels: Array | None = None) -> Self:
        rows = pixels(faces)
        self.mean_ = rows.mean(0)
        self.components_ = principal_axes(rows - self.mean_, self.n_components)
        return self

    def _extract(self, faces: Array) -> Array:
        return np.asarray((pixels(faces) - self.mean_) @ self.components_)


@dataclass(eq=False)
class Fisherfaces(Eigenfaces):
    """Fitted on some people and applied to others, so enrolling needs only one photo."""

    def fit(self, faces: Array, labels: Array | None = None) -> Self:
        if labels is None or len(set(labels)) < 2:
            raise ValueError("Fisherfaces need labelled faces of at least two people")
        scores = super().fit(faces)._extract(faces)
        within = residuals(scores, labels)
        whiten = whitener(within.T @ within, FISHER_TRUST)
        self.components_ = self.components_ @ whiten @ principal_axes((scores - within) @ whiten)
        return self
