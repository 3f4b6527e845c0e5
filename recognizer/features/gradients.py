"""Histograms of gradient direction over a grid of cells, the stuff of SIFT, by two matrix products."""

import cv2
import numpy as np

from recognizer.faces import Array

ORIENTATIONS = 8
_DIRECTIONS = np.arange(ORIENTATIONS, dtype=np.float32)[:, None, None]


def cell_shares(side: int, centres: Array, cell: float) -> Array:
    """(cells, side): each pixel's share, along one axis, in cells `cell` px wide at `centres`."""
    shares: Array = np.maximum(1 - np.abs(np.arange(side) - centres.reshape(-1, 1)) / cell, 0)
    return shares.astype(np.float32)


def gradient_histograms(across: Array, down: Array, shares: Array) -> Array:
    """(..., orientations, cells, cells) from gradients (..., side, side). Each is split between two bins."""
    bins = np.arctan2(down, across) * (ORIENTATIONS / (2 * np.pi)) % ORIENTATIONS
    turns = np.abs(bins[..., None, :, :] - _DIRECTIONS)
    planes = np.hypot(across, down)[..., None, :, :] * np.maximum(1 - np.minimum(turns, ORIENTATIONS - turns), 0)
    return np.asarray(shares @ planes @ shares.T)


def gradients(image: Array) -> tuple[Array, Array]:
    return cv2.Sobel(image, -1, 1, 0, ksize=1), cv2.Sobel(image, -1, 0, 1, ksize=1)
