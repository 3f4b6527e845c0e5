"""The core data type, a detected face, and what a detector must offer."""

from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray

Image = NDArray[Any]  # uint8: (height, width, 3) in BGR order, or (height, width) where grey is stated
Array = NDArray[Any]


@dataclass(frozen=True, slots=True)
class Face:
    box: Array  # (4,): x, y, width, height
    landmarks: Array  # (5, 2): eyes, nose tip, mouth corners; of each pair, the one on the image's left first
    confidence: float  # 0..1

    @property
    def width(self) -> float:
        return float(self.box[2])

    @property
    def centre(self) -> Array:
        return self.box[:2] + self.box[2:] / 2

    @property
    def whole_box(self) -> tuple[int, int, int, int]:
        x, y, width, height = (round(value) for value in self.box.tolist())
        return x, y, width, height

    def mapped(self, scale: float, x: float = 0, y: float = 0) -> Face:
        """The same face in another image, whose coordinates are ours times `scale`, plus (x, y)."""
        return Face(self.box * scale + (x, y, 0, 0), self.landmarks * scale + (x, y), self.confidence)

    def turned(self, matrix: Array) -> Face:
        """The same face after a (2, 3) rotation and shift. Its box stays upright."""
        shift = matrix @ (*self.centre, 1) - self.centre
        return Face(self.mapped(1, *shift).box, self.landmarks @ matrix[:, :2].T + matrix[:, 2], self.confidence)


class Detector(Protocol):
    smallest: int  # px: narrower faces are often missed, so callers enlarge the image
    comfortable: int  # px: the face width that gives good landmarks at the least cost

    def detect(self, image: Image) -> list[Face]:
        """Return the faces in a BGR image of any size, most confident first."""
        ...
