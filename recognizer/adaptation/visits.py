"""A track boiled down to what recognition and a camera's memory need of it."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from recognizer.adaptation.records import Shots
from recognizer.core.linalg import unit
from recognizer.faces import Array
from recognizer.priors.calibration import FAR_WIDTH, Calibration

QUALITY_POWER = 1.5  # a shot's weight is its quality to this power
LENGTH_POWER = 3  # and a far one's also its vector's length to this power, since clearer faces get longer vectors
AMPLE_QUALITY = 0.5  # better shots weigh the same: several good ones say more than the best alone
GREY = 0.04  # saturation below which a camera is taken to be in infrared or monochrome mode
# By the best shot's width in px, the cosine to it below which a shot is taken for someone who crossed the track.
OTHER_FACE = ((20, 48), (0.1, 0.25))


@dataclass(frozen=True, eq=False)
class Visit:
    row: Array  # (d,) the weighted mean of its shots
    width: float  # px, weighted likewise
    shots: float  # how many equally good shots it is worth
    grey: bool
    far_row: Array | None = None
    detail: Array | None = None
    companions: Array | None = None  # the `tag` of each earlier visit that was in view at the same time

    @property
    def far(self) -> bool:
        return self.width < FAR_WIDTH

    def to_arrays(self) -> dict[str, Array]:
        rows = {"row": self.row, "far_row": self.far_row, "detail": self.detail}
        return {
            "facts": np.array([self.width, self.shots, self.grey], np.float32),
            **{name: row.astype(np.float16) for name, row in rows.items() if row is not None},
            **({} if self.companions is None else {"companions": self.companions}),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Visit:
        width, shots, grey = arrays["facts"].tolist()
        others = (arrays.get(name) for name in ("far_row", "detail", "companions"))
        return cls(arrays["row"], width, shots, bool(grey), *others)


def tag(key: str) -> int:
    return zlib.crc32(key.encode())


def summarise(shots: Shots, calibration: Calibration, companions: Iterable[str] = ()) -> tuple[Visit, int]:
    """The visit, rounded as the store keeps it so that a restart changes nothing, and the index of its best shot."""
    weights = np.minimum(shots.quality, AMPLE_QUALITY).astype(np.float64) ** QUALITY_POWER
    if shots.lengths is not None and shots.lengths.all() and shots.widths.max() < FAR_WIDTH:  # none without a network
        weights *= (shots.lengths / shots.lengths.max()) ** LENGTH_POWER
    leading = unit(shots.rows[:, calibration.channels[0].slice])
    cosines = leading @ leading.T
    best = int((weights * np.maximum(cosines @ weights, 1e-9) ** 2).argmax())  # good, and like the other good ones
    weights *= cosines[best] >= min(np.interp(shots.widths[best], *OTHER_FACE), cosines[best, best])
    visit = Visit(
        np.average(shots.rows, 0, weights),
        float(np.average(shots.widths, 0, weights)),
        weights.sum() ** 2 / (weights**2).sum(),
        shots.colour < GREY,
        shots.far_row,
        shots.detail,
        np.array([tag(key) for key in companions], np.int64),
    )
    return Visit.from_arrays(visit.to_arrays()), best
