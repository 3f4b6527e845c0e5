"""What is known in advance about one choice of channels: how rows lie, how channels are weighed, what scores mean.

`recognizer.training.calibration` measures it. Arrays whose first axis has length two are for near and for far faces.
"""

import zipfile
import zlib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recognizer.core.linalg import unit, whitener
from recognizer.describer import Channel, Prior, lay_out, save_arrays
from recognizer.errors import InputError
from recognizer.faces import Array
from recognizer.priors.calibrator import Calibrator

FAR_WIDTH = 30  # px: below this, a face is matched as a far one
FARNESS_BY_WIDTH = ((24, 60), (1, 0))  # px, and how far a face is on the way from a sharp photo to a small, filmed one
WHITENING = 0.4  # share of the within-person scatter; the rest is a sphere


class Bars(NamedTuple):
    """For the same-face rule, in standard deviations of a stranger's likeness."""

    different: float  # below this, two photos clearly show two people
    same: float  # one stranger in a hundred gets this far
    sure: float  # one in ten thousand
    linked: float  # from which two visits to one camera are taken for one face. It makes all its faces more alike.


class Calibration:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.arrays = dict(arrays)
        self.weights: Array = arrays["weights"]  # (2, channels)
        self.covariance: Array = arrays["covariance"]  # (2, channels, channels): of strangers' cosines
        names, sizes = arrays["names"].tolist(), arrays["sizes"].tolist()
        self.channels = lay_out(dict(zip(names, self.weights[1], strict=True)), sizes)
        self.bars = Bars(*arrays["bars"].tolist())
        self.calibrator = Calibrator(arrays["calibrator"], arrays["bar"])

    @classmethod
    def load(cls, path: Path) -> Calibration:
        try:
            with np.load(path, allow_pickle=False) as file:
                return cls(file)
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{path} is damaged ({error}): run `farface calibrate` again") from error

    def save(self, path: Path) -> None:
        save_arrays(path, self.arrays)

    def for_prior(self, prior: Prior) -> Calibration:
        """For a prior that release 0.1 trained, which holds its own means and scatters, and nothing else of this."""
        count = len(prior.weights)
        like = np.minimum(np.arange(count), len(self.channels) - 1)
        covariance = self.covariance[:, like][:, :, like]
        own = {
            "names": np.array(list(prior.weights)),
            "sizes": np.array([len(prior.statistics[f"within{index}"]) for index in range(count)]),
            "weights": np.array([list(prior.weights.values())] * 2),
            "covariance": covariance,
        }
        return Calibration(self.arrays | prior.statistics | own)

    @cached_property
    def views(self) -> list[list[int]]:
        """The channels of each view. Each network is one, and the hand-crafted features are another, or else two."""
        networks = [[index] for index, channel in enumerate(self.channels) if channel.is_network]
        others = list(range(len(networks), len(self.channels)))
        halves = [others[: (len(others) + 1) // 2], others[(len(others) + 1) // 2 :]]
        return [view for view in ([*networks, others] if networks else halves) if view]

    def whitened(self, rows: Array, farness: Array | float, channels: list[Channel] | None = None) -> Array:
        """Rows (..., d) less the usual face of their kind, with the ways in which one face varies damped."""
        channels = channels or self.channels
        sharp, filmed = (self.arrays[f"{level}_mean"][: channels[-1].slice.stop] for level in ("sharp", "filmed"))
        centred = (rows - sharp - np.multiply.outer(farness, filmed - sharp)).astype(np.float32)
        return np.concatenate([centred[..., c.slice] @ w for c, w in zip(channels, self._whiteners, strict=False)], -1)

    def blockwise(self, rows: Array) -> Array:
        """Each channel's block at unit length."""
        return np.concatenate([unit(rows[..., channel.slice]) for channel in self.channels], -1, dtype=np.float32)

    @cached_property
    def _whiteners(self) -> list[Array]:
        return [whitener(self.arrays[f"within{index}"].astype("f4"), WHITENING) for index in range(len(self.channels))]


def farness(width: Array | float) -> Array:
    return np.asarray(np.interp(width, *FARNESS_BY_WIDTH))
