"""Dense SIFT: upright descriptors of 4 x 4 cells and 8 orientations on a regular grid, as RootSIFT."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recognizer.faces import Array
from recognizer.features.base import smooth
from recognizer.linalg import unit

ORIENTATIONS = 8
STEP = 2  # px between descriptors; a cell is two steps wide


def dense_sift(faces: Array) -> Array:
    """(n, grid, grid, 128) descriptors of unit length, which must not be changed."""
    return _descriptors(faces.tobytes(), faces.dtype.str, faces.shape)


@lru_cache(maxsize=1)  # several features encode the same faces in turn
def _descriptors(pixels: bytes, kind: str, shape: tuple[int, ...]) -> Array:
    faces = np.frombuffer(pixels, kind).reshape(shape)
    down, right = np.gradient(smooth(faces, 0.8), axis=(1, 2))
    angle = np.arctan2(down, right) * (ORIENTATIONS / (2 * np.pi))
    centres = np.arange(ORIENTATIONS, dtype=np.float32)[:, None, None] - ORIENTATIONS / 2
    gap = np.abs(angle[:, None] - centres)
    share = np.maximum(1 - np.minimum(gap, ORIENTATIONS - gap), 0)
    cells = np.sqrt(smooth(share * np.hypot(down, right)[:, None], STEP * 0.9, faces.shape[-1] // STEP))
    windows = sliding_window_view(np.ascontiguousarray(cells.transpose(0, 2, 3, 1)), (7, 7), axis=(1, 2))
    descriptors = windows[..., ::2, ::2].transpose(0, 1, 2, 4, 5, 3)
    return unit(descriptors.reshape(*descriptors.shape[:3], -1))
