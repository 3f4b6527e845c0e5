"""Dense SIFT: upright descriptors of 4 x 4 cells and 8 orientations on a regular grid, as RootSIFT."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recognizer.core.linalg import unit
from recognizer.faces import Array
from recognizer.features.base import gaussian_weights, smooth
from recognizer.features.gradients import gradient_histograms

STEP = 2  # px between descriptors; a cell is two steps wide


def dense_sift(faces: Array) -> Array:
    """(n, grid, grid, 128) descriptors of unit length, which must not be changed."""
    return _descriptors(faces.tobytes(), faces.dtype.str, faces.shape)


@lru_cache(maxsize=1)  # several features encode the same faces in turn
def _descriptors(pixels: bytes, kind: str, shape: tuple[int, ...]) -> Array:
    faces = np.frombuffer(pixels, kind).reshape(shape)
    down, right = np.gradient(smooth(faces, 0.8), axis=(1, 2))
    side = faces.shape[-1]
    cells = np.sqrt(gradient_histograms(-right, -down, gaussian_weights(side, side // STEP, STEP * 0.9)))
    windows = sliding_window_view(np.ascontiguousarray(cells.transpose(0, 2, 3, 1)), (7, 7), axis=(1, 2))
    descriptors = windows[..., ::2, ::2].transpose(0, 1, 2, 4, 5, 3)
    return unit(descriptors.reshape(*descriptors.shape[:3], -1))
