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


def gradient_histograms(square: Array, shares: Array) -> Array:
    """(orientations, cells, cells) for a square float32 image. A gradient is split between its two nearest bins."""
    magnitude, angle = cv2.cartToPolar(cv2.Sobel(square, -1, 1, 0, ksize=1), cv2.Sobel(square, -1, 0, 1, ksize=1))
    turns = np.abs(angle * (ORIENTATIONS / (2 * np.pi)) - _DIRECTIONS)
    planes = magnitude * np.maximum(1 - np.minimum(turns, ORIENTATIONS - turns), 0)
    histograms: Array = shares @ planes @ shares.T
    return histograms
