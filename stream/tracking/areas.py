"""Zones, where faces count, and masks, where they never do. Both are polygons in fractions of the picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from recognizer.faces import Array, Image
from stream.core.settings import Polygon


class Areas:
    def __init__(self, zones: Sequence[Polygon] = (), masks: Sequence[Polygon] = ()) -> None:
        self._zones = [np.array(polygon, np.float32) for polygon in zones]
        self._masks = [np.array(polygon, np.float32) for polygon in masks]
        self._cells: Image | None = None

    def allow(self, point: Array, shape: tuple[int, ...]) -> bool:
        """Whether a face centred on `point` counts, in a picture of this shape."""

        def inside(polygon: Array) -> bool:
            return cv2.pointPolygonTest(polygon, np.clip(point / shape[1::-1], 0, 1).tolist(), False) >= 0

        return (not self._zones or any(map(inside, self._zones))) and not any(map(inside, self._masks))

    def blanked(self, image: Image) -> Image:
        """A copy with the masks in black."""
        copy = image.copy()
        for polygon in self._masks:
            cv2.fillPoly(copy, [np.round(polygon * image.shape[1::-1]).astype(np.int32)], (0, 0, 0))
        return copy

    def cells(self, shape: tuple[int, ...]) -> Image | None:
        """255 where faces count, or None if they count everywhere."""
        if not self._zones and not self._masks:
            return None
        if self._cells is None or self._cells.shape != shape:
            self._cells = np.full(shape, 0 if self._zones else 255, np.uint8)
            for polygons, value in ((self._zones, 255), (self._masks, 0)):
                for polygon in polygons:
                    cv2.fillPoly(self._cells, [np.round(polygon * shape[::-1]).astype(np.int32)], (value,))
        return self._cells
