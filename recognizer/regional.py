"""The two views of Bhatt et al.: regional histograms of LPQ and of SIFT, and their chi-square distances.

A face becomes one row of bytes per region. A pair of faces becomes one distance per region,
sum (a - b)² / (a + b) over the bins, and that vector is what the co-transfer SVMs classify.
"""

import cv2
import numpy as np

from recognizer.faces import Array, Image
from recognizer.features.gradients import cell_shares, gradient_histograms, gradients

FACE = np.s_[14:110, 8:104]  # of an aligned crop: brow to chin, with little background
GRID = 6  # regions along each side
REGION = 12  # px
SIDE = GRID * REGION  # px: the paper's 72
REGIONS = GRID * GRID
LPQ_WINDOW = 9  # px: a smaller window reads frequencies that small faces lack
SIFT_BLUR = 0.8  # px
SIFT_CELL = 6  # px: a descriptor of 4 x 4 cells reaches past its region, which forgives misalignment
SIFT_CLIP = 0.2  # Lowe's limit on a bin of the unit descriptor, so that one hard edge does not dominate
GALLERY_BLOCK = 16  # faces compared at a time, so that the work stays in the processor's cache

_REGION_OF_PIXEL = np.arange(REGIONS).reshape(GRID, GRID).repeat(REGION, axis=0).repeat(REGION, axis=1)
_SIFT_CENTRES = (np.arange(GRID)[:, None] + 0.5) * REGION - 0.5 + (np.arange(4) - 1.5) * SIFT_CELL
_SIFT_SHARES = cell_shares(SIDE, _SIFT_CENTRES, SIFT_CELL)


def regional_lpq(crop: Image) -> Array:
    """Local phase quantisation (Ahonen et al., 2008) of an aligned BGR crop: counts of each code, (36, 256) uint8."""
    face = _face(crop)
    angles = 2 * np.pi * (np.arange(LPQ_WINDOW) - LPQ_WINDOW // 2) / LPQ_WINDOW
    flat, cos, sin = np.ones(LPQ_WINDOW), np.cos(angles), np.sin(angles)
    filters = [(cos, flat), (sin, flat), (flat, cos), (flat, sin), (cos, cos), (sin, sin), (sin, cos), (cos, sin)]
    *axial, cc, ss, sc, cs = (cv2.sepFilter2D(face, -1, across, down) for across, down in filters)
    parts = [*axial, cc - ss, sc + cs, cc + ss, sc - cs]  # real and imaginary, at the four lowest frequencies
    codes = sum((part > 0.01).view(np.uint8) << bit for bit, part in enumerate(parts))  # above rounding noise
    counts = np.bincount((_REGION_OF_PIXEL * 256 + codes).ravel(), minlength=REGIONS * 256)
    return counts.reshape(REGIONS, 256).astype(np.uint8)


def regional_sift(crop: Image) -> Array:
    """An upright SIFT descriptor (Lowe, 2004) at the centre of each region of an aligned BGR crop, (36, 128) uint8."""
    face = cv2.GaussianBlur(_face(crop), (0, 0), SIFT_BLUR)
    cells = gradient_histograms(*gradients(face), _SIFT_SHARES).reshape(-1, GRID, 4, GRID, 4)
    descriptors = cells.transpose(1, 3, 2, 4, 0).reshape(REGIONS, -1)
    clipped = np.minimum(descriptors, SIFT_CLIP * np.linalg.norm(descriptors, axis=1, keepdims=True))
    unit = clipped / (np.linalg.norm(clipped, axis=1, keepdims=True) + 1e-3)
    as_bytes: Array = np.minimum(512 * unit, 255).round().astype(np.uint8)
    return as_bytes


def chi_square(probe: Array, gallery: Array) -> Array:
    """Distances in 0..1, (faces, regions), from a probe (regions, bins) to a gallery (faces, regions, bins).

    Either may be a mean of several shots' histograms.
    """
    probe = probe.astype(np.float32)
    never_zero = probe + np.float32(1e-6)
    distances = np.empty(gallery.shape[:2], np.float32)
    ones = np.ones(probe.shape[1], np.float32)
    for start in range(0, len(gallery), GALLERY_BLOCK):
        block = gallery[start : start + GALLERY_BLOCK].astype(np.float32)
        total = block + never_zero
        block -= probe
        block *= block
        block /= total
        distances[start : start + GALLERY_BLOCK] = (block @ ones) / (total @ ones)
    return distances


def _face(crop: Image) -> Array:
    grey = cv2.cvtColor(crop[FACE], cv2.COLOR_BGR2GRAY).astype(np.float32)
    face: Array = cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return face
