"""Weber faces: arctan(α Σ (centre - neighbour) / centre), a ratio from which the strength of the light cancels."""

from dataclasses import dataclass

import numpy as np

from recognizer.faces import Array
from recognizer.features.base import CONTRAST_FLOOR, Feature, smooth


@dataclass(eq=False)
class Weber(Feature):
    alpha: float = 4.0
    sigma: float = 1.2  # px of smoothing first
    grid: int = 32

    def _extract(self, faces: Array) -> Array:
        centre = smooth(faces, self.sigma, self.grid)
        padded = np.pad(centre, ((0, 0), (1, 1), (1, 1)), mode="edge")
        rows = padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]
        neighbourhood = rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]
        return np.asarray(np.arctan(self.alpha * (9 * centre - neighbourhood) / (centre + CONTRAST_FLOOR)))
