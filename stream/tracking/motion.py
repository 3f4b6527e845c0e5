"""The motion gate: which parts of a frame have changed."""

import cv2
import numpy as np

from recognizer.detection.search import Region
from recognizer.faces import Image
from stream.tracking.areas import Areas

CELL = 4  # px a side: a 16 px face still covers several cells, and averaging quiets sensor noise
LEAST_CHANGE = 10  # grey levels
NOISE_MARGIN = 7  # times the median change, which is what noise and flicker do to the whole frame
LEAST_CELLS = 5  # changed cells in a region; a moving 12 px face changes about ten
JOIN_CELLS = 5  # changes this close are one object, and a region reaches half as far beyond them
REFRESH_SECONDS = 2.0  # the reference waits this long, so that slow movement adds up and slow light does not
SLOW_CHANGE = 25  # grey levels that slow light may add before a place is searched again, for someone who keeps still


class MotionGate:
    def __init__(self, areas: Areas) -> None:
        self.areas = areas
        self._reference: Image | None = None
        self._searched: Image = np.empty(0)  # each cell as it was when last searched
        self._reference_time = self._slow_time = 0.0

    def regions(self, grey: Image, time: float) -> list[Region]:
        """What changed, in the frame's pixels, given the frame reduced by CELL. All of a first frame has."""
        allowed, is_old = self.areas.cells(grey.shape), time - self._slow_time > REFRESH_SECONDS
        self._slow_time = time if is_old else self._slow_time
        if self._reference is None or self._reference.shape != grey.shape:
            changed: Image = np.full(grey.shape, 255, np.uint8)
            self._searched = grey.copy()
        else:
            change = cv2.absdiff(grey, self._reference)
            sample = change[::8, ::8].ravel()
            noise = int(np.partition(sample, len(sample) // 2)[len(sample) // 2])
            level = min(max(LEAST_CHANGE, NOISE_MARGIN * noise), 3 * LEAST_CHANGE)  # a crowd raises the median too
            changed = cv2.threshold(change, level, 255, cv2.THRESH_BINARY)[1]
            if is_old:
                changed[cv2.absdiff(grey, self._searched) > SLOW_CHANGE] = 255
            cv2.copyTo(grey, changed, self._searched)
        if allowed is not None:
            changed &= allowed
        moving = cv2.countNonZero(changed) >= LEAST_CELLS
        regions = _group(changed) if moving else []
        if regions or self._reference is None or time - self._reference_time > REFRESH_SECONDS:
            self._reference, self._reference_time = grey, time
        return regions


def _group(changed: Image) -> list[Region]:
    joined = cv2.dilate(changed, np.ones((JOIN_CELLS, JOIN_CELLS), np.uint8))
    outlines = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    boxes = [cv2.boundingRect(outline) for outline in outlines]
    boxes = [(x, y, w, h) for x, y, w, h in boxes if cv2.countNonZero(changed[y : y + h, x : x + w]) >= LEAST_CELLS]
    filled = np.zeros_like(changed)  # boxes that overlap would be searched twice
    for x, y, width, height in boxes:
        filled[y : y + height, x : x + width] = 255
    merged = map(cv2.boundingRect, cv2.findContours(filled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
    return [(x * CELL, y * CELL, width * CELL, height * CELL) for x, y, width, height in merged]
