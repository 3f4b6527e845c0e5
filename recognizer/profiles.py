"""A profile is only a choice of parts. Each part is loaded when first used, so a worker pays for its own alone."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from recognizer.faces import Array, Detector, Image
from recognizer.models import NEURAL, SHIPPED, ModelStore
from recognizer.regional import regional_row

if TYPE_CHECKING:
    from recognizer.describer import Describer
    from recognizer.priors.statistics import Statistics

TEMPLATE_RECIPE = b"2"  # change it when the same photo and prior would give other templates
LIKENESS = SHIPPED / "likeness.npz"


@dataclass(frozen=True)
class Profile:
    name: str
    models: ModelStore
    trained_prior: Path | None = None
    mediapipe_model: Path | None = None

    def fetch_models(self) -> None:
        if self.name == "neural":
            for model in NEURAL:
                self.models.path(model)

    @cached_property
    def fingerprint(self) -> str:
        """Stored features may be compared only with those of the same fingerprint."""
        return hashlib.sha256(TEMPLATE_RECIPE + self._prior_path.read_bytes()).hexdigest()[:16]

    @cached_property
    def detector(self) -> Detector:
        if self.mediapipe_model:
            from recognizer.detection.mediapipe import MediaPipe

            return MediaPipe(self.mediapipe_model)
        if self.name == "classic":
            from recognizer.detection.viola_jones import ViolaJones

            return ViolaJones()
        from recognizer.detection.yunet import YuNet

        return YuNet(self.models)

    @cached_property
    def describer(self) -> "Describer":
        from recognizer.describer import Describer

        return Describer.load(self.name, self.models, self._prior_path)

    @cached_property
    def statistics(self) -> "Statistics":
        from recognizer.describer import Prior
        from recognizer.priors.statistics import Statistics

        prior = Prior.load(self._prior_path)
        return Statistics(prior.channels, prior.statistics)

    @cached_property
    def likeness(self) -> dict[str, Array]:
        with np.load(LIKENESS) as arrays:
            return dict(arrays)

    def describe(self, crops: Sequence[Image], widths: Sequence[float] | Array) -> Array:
        return describe(self.describer, crops, widths)

    @property
    def _prior_path(self) -> Path:
        return self.trained_prior or SHIPPED / f"{self.name}.npz"


def describe(
    describer: "Describer", crops: Sequence[Image], widths: Sequence[float] | Array, first_mirrored: bool = False
) -> Array:
    """Rows for shots of one face. Every other shot is mirrored, which averages out more of the embedding's noise."""
    seen = [cv2.flip(crop, 1) if number % 2 else crop for number, crop in enumerate(crops, first_mirrored)]
    rows = describer.describe(seen, widths)
    return rows if describer.has_embedding else np.hstack([rows, [regional_row(crop) for crop in crops]])
