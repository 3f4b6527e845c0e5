"""Local binary patterns: histograms of the 59 uniform patterns in a grid of cells."""

from dataclasses import dataclass

import numpy as np

from recognizer.faces import Array
from recognizer.features.base import Feature, smooth

NEIGHBOURS = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))
UNIFORM = [code for code in range(256) if (code ^ (code >> 1 | (code & 1) << 7)).bit_count() <= 2]
BINS = len(UNIFORM) + 1
BIN_OF_CODE = np.array([UNIFORM.index(code) if code in UNIFORM else BINS - 1 for code in range(256)])


def cell_histograms(bins: Array, bin_count: int, cells: int) -> Array:
    """(n, cells² * bin_count): square roots of the counts of square maps of bin numbers, cell by cell."""
    count, side = bins.shape[:2]
    band = np.arange(side) * cells // side
    cell = np.arange(count)[:, None, None] * cells**2 + band[:, None] * cells + band
    counts = np.bincount((cell * bin_count + bins).ravel(), minlength=count * cells**2 * bin_count)
    return np.asarray(np.sqrt(counts.reshape(count, -1), dtype=np.float32))


@dataclass(eq=False)
class LBP(Feature):
    radius: int = 2
    cells: int = 6
    sigma: float = 0.8  # px of smoothing first, or the patterns of a small face are those of its noise

    def _extract(self, faces: Array) -> Array:
        centre, side, r = smooth(faces, self.sigma), faces.shape[-1], self.radius
        padded = np.pad(centre, ((0, 0), (r, r), (r, r)), mode="edge")
        codes = np.zeros(faces.shape, np.uint8)
        for bit, (down, right) in enumerate(NEIGHBOURS):
            y, x = r + r * down, r + r * right
            codes |= (padded[:, y : y + side, x : x + side] > centre).view(np.uint8) << bit
        return cell_histograms(BIN_OF_CODE[codes], BINS, self.cells)
