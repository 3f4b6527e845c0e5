"""A profile is only a choice of parts. Each part is loaded when first used, so a worker pays for its own alone."""

import hashlib
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from recognizer.describer import Describer, Prior
from recognizer.errors import InputError
from recognizer.faces import Array, Detector, Image
from recognizer.features.embedding import BUILT_IN, EmbeddingModel
from recognizer.models import SHIPPED, YUNET, ModelFile, ModelStore, digest
from recognizer.priors.calibration import Calibration

TEMPLATE_RECIPE = "3"  # change it when the same photo and channels would give other templates
USERS_FILE = re.compile(r"(prior-(neural|classic)|calibration-[0-9a-f]{16})\.npz")


@dataclass(frozen=True)
class Profile:
    name: str
    models: ModelStore
    folder: Path | None = None  # that may hold a user's own prior and calibrations
    mediapipe_model: Path | None = None
    chosen: Sequence[EmbeddingModel] = (BUILT_IN["sface"],)

    @property
    def embeddings(self) -> Sequence[EmbeddingModel]:
        return self.chosen if self.name == "neural" else ()

    @property
    def model_files(self) -> list[ModelFile]:
        files = [YUNET, *(model.file for model in self.embeddings)] if self.name == "neural" else []
        return [file for file in files if isinstance(file, ModelFile)]

    def fetch_models(self) -> None:
        for model in self.model_files:
            if model.terms:
                _say_once(model.terms)
            self.models.path(model)

    @cached_property
    def fingerprint(self) -> str:
        """Stored features may be compared only with those of the same fingerprint."""
        names = [channel.name for channel in self.calibration.channels]
        encoders = digest(self._prior_file) if len(names) > len(self.embeddings) else ""
        return _hash(TEMPLATE_RECIPE, encoders, *names)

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
    def prior(self) -> Prior:
        return Prior.of(self.name, self._prior_file)

    @cached_property
    def describer(self) -> Describer:
        weights = {channel.name: channel.weight for channel in self.calibration.channels}
        return Describer(self.prior, self.models, self.embeddings, weights)

    @cached_property
    def calibration(self) -> Calibration:
        if self.folder and (own := self.folder / self.calibration_name).is_file():
            return Calibration.load(own)
        names = "-".join(model.name for model in self.embeddings) or "classic"
        if (shipped := SHIPPED / f"calibration-{names}.npz").is_file():
            if not self._is_trained:
                return Calibration.load(shipped)
            if self.prior.statistics and names in ("sface", "classic"):
                return Calibration.load(shipped).for_prior(self.prior)
        raise InputError("these embeddings or this prior have not been calibrated yet: run `farface calibrate` once")

    @property
    def calibration_name(self) -> str:
        """Of the file in which a user's own calibration of these parts is kept."""
        return f"calibration-{_hash(digest(self._prior_file), *(model.name for model in self.embeddings))}.npz"

    def describe(self, crops: Sequence[Image], widths: Sequence[float] | Array) -> Array:
        return self.describer.describe_shots(crops, widths)

    @property
    def _is_trained(self) -> bool:
        return self._prior_file.parent != SHIPPED

    @cached_property
    def _prior_file(self) -> Path:
        trained = self.folder / f"prior-{self.name}.npz" if self.folder else None
        return trained if trained and trained.is_file() else SHIPPED / f"{self.name}.npz"


def users_files(folder: Path) -> list[Path]:
    """The priors and calibrations that a user has made."""
    return [file for file in sorted(folder.glob("*.npz")) if USERS_FILE.fullmatch(file.name)]


@cache
def _say_once(text: str) -> None:
    logging.getLogger(__name__).warning(text)


def _hash(*parts: str) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:16]
