"""A profile is only a choice of parts. Each part is loaded when first used, so a worker pays for its own alone."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from recognizer.faces import Array, Detector, Image
from recognizer.models import NEURAL, ModelStore
from recognizer.priors import SHIPPED
from recognizer.regional import regional_row

if TYPE_CHECKING:
    from recognizer.describer import Describer
    from recognizer.identity.prior import IdentityPrior

TEMPLATE_RECIPE = b"1"  # change it when the same photo and prior would give other templates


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
    def identity_prior(self) -> "IdentityPrior":
        from recognizer.describer import Prior
        from recognizer.identity.prior import IdentityPrior

        prior = Prior.load(self._prior_path)
        return IdentityPrior(prior.channels, prior.identity)

    def describe(self, crop: Image, width: float, mirrored: bool = False) -> Array:
        return describe(self.describer, crop, width, mirrored)

    @property
    def _prior_path(self) -> Path:
        return self.trained_prior or SHIPPED / f"{self.name}.npz"


def describe(describer: "Describer", crop: Image, width: float, mirrored: bool) -> Array:
    """One shot's row. Mirroring every other shot of a track averages out more of the embedding's noise."""
    row = describer.describe([crop[:, ::-1].copy() if mirrored else crop], [width])[0]
    return row if describer.has_embedding else np.concatenate([row, regional_row(crop)])
