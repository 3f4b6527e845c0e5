"""Searching moving regions for new faces, within a budget of pixels."""

import math

from recognizer.detection.search import Region, detect_in
from recognizer.faces import Detector, Face, Image

SMALLEST_FACE = 8  # px: small regions are enlarged until the detector finds a face this wide
FINE_PIXELS = 90_000  # a fine scan enlarges a region up to this size, and never reduces it
COARSE_PIXELS = 40_000  # a coarse scan reduces a region to this size, which finds near faces only
COARSE_SECONDS = 0.35  # between coarse scans
PIXELS_PER_SECOND = 400_000  # fine scanning that a camera may afford: under 1% of a core
SAVED_PIXELS = 2_100_000  # what a quiet camera can save up: a fine scan of all of 1080p
CHEAP_SIDE = 128  # px: detectors are quickest on the size of a close look, so a region near that size is fitted to it
LARGEST_FACE = 300  # px that a detector is sure to find


class Scanner:
    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._credit, self._credit_time = float(SAVED_PIXELS), 0.0
        self._coarse_time = -math.inf

    def scan(self, image: Image, regions: list[Region], time: float) -> list[Face]:
        self._credit = min(self._credit + PIXELS_PER_SECOND * (time - self._credit_time), SAVED_PIXELS)
        self._credit_time = time
        coarse_due = time - self._coarse_time >= COARSE_SECONDS
        faces = []
        for region in sorted(regions, key=lambda region: region[2] * region[3]):  # far faces make small regions
            fine, coarse = self._scales(*region[2:])
            scales = [fine] if self._affords(region, fine) else []
            if coarse_due and (not scales or min(region[2:]) * fine > LARGEST_FACE):
                scales.append(coarse)
                self._coarse_time = time
            for scale in scales:
                faces += detect_in(self._detector, image, region, scale, lit=region)
        return faces

    def _scales(self, width: int, height: int) -> tuple[float, float]:
        area = width * height
        fine = min(max(math.sqrt(FINE_PIXELS / area), 1), max(self._detector.smallest / SMALLEST_FACE, 1))
        if (fitting := CHEAP_SIDE / max(width, height)) > 0.7 * fine:
            fine = min(fine, fitting)
        return fine, min(math.sqrt(COARSE_PIXELS / area), fine)

    def _affords(self, region: Region, scale: float) -> bool:
        """A debt makes large regions wait their turn, and only a far deeper one holds up a cheap scan."""
        pixels = region[2] * region[3] * scale**2
        if self._credit <= (-SAVED_PIXELS if pixels <= CHEAP_SIDE**2 else 0):
            return False
        self._credit -= pixels
        return True
