"""Gabor faces: magnitudes of complex Gabor wavelets on a grid.

A wavelet with a round envelope is separable, so its responses at the grid points are two small matrix products.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from recognizer.faces import Array
from recognizer.features.base import Feature, even_light, gaussian_weights, offsets

K_MAX = np.pi / 2  # radians a pixel: the paper's π is the Nyquist limit
SPACING = 2**0.5  # between scales
SIGMA = np.pi  # envelope width times wave number: with the paper's 2π, one coarse wavelet covers the whole face


@cache
def wavelets(side: int, grid: int, scales: int, orientations: int) -> tuple[Array, Array]:
    """The vertical factors, (wavelets * grid, side), and the horizontal ones, (wavelets, side, grid)."""
    vertical, horizontal = [], []
    for k in K_MAX / SPACING ** np.arange(scales):
        envelope = gaussian_weights(side, grid, SIGMA / k)
        for angle in np.arange(orientations) * np.pi / orientations:
            vertical.append(envelope * np.exp(1j * k * np.sin(angle) * offsets(side, grid)))
            horizontal.append((envelope * np.exp(1j * k * np.cos(angle) * offsets(side, grid))).T)
    return np.vstack(vertical).astype(np.complex64), np.array(horizontal, np.complex64)


@dataclass(eq=False)
class Gabor(Feature):
    scales: int = 4
    orientations: int = 6
    grid: int = 10

    def _extract(self, faces: Array) -> Array:
        side = faces.shape[-1]
        vertical, horizontal = wavelets(side, self.grid, self.scales, self.orientations)
        columns = (vertical @ even_light(faces)).reshape(len(faces), -1, self.grid, side)
        return np.asarray(np.sqrt(np.abs(columns @ horizontal)))
