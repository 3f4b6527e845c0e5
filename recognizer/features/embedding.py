"""A face embedding network as a feature: SFace (Zhong et al., 2021), ArcFace (Deng et al., 2019), or a user's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from recognizer.alignment import CROP
from recognizer.core.graphs import Reach
from recognizer.core.inference import load_network
from recognizer.errors import InputError
from recognizer.faces import Array, Image
from recognizer.models import ARCFACE, SFACE, ModelFile, ModelStore, digest


@dataclass(frozen=True)
class EmbeddingModel:
    """An ONNX network that takes one aligned face, as (pixel - mean) / scale, and gives one vector."""

    name: str  # of its channel
    file: ModelFile | Path
    size: int = CROP
    rgb: bool = True
    mean: float = 0
    scale: float = 1
    reach: Reach | None = None  # if it may run in 8 bits

    @classmethod
    def own(cls, path: Path, size: int, rgb: bool, mean: float, scale: float) -> EmbeddingModel:
        """It is named for its content, so that what is stored outlasts a move of the file, but not a change."""
        if not path.is_file():
            raise InputError(f"{path}: no such file, which the embeddings setting names")
        return cls(
            f"onnx-{digest(path)[:12]}-{size}-{'rgb' if rgb else 'bgr'}-{mean:g}-{scale:g}",
            path,
            size,
            rgb,
            mean,
            scale,
        )


BUILT_IN = {
    "sface": EmbeddingModel("sface", SFACE, reach=Reach((-2.7, 8.775), (-1, 127 / 128))),  # zero is a step of each
    "arcface": EmbeddingModel("arcface", ARCFACE, mean=127.5, scale=127.5),
}


class Embedding:
    def __init__(self, model: EmbeddingModel, models: ModelStore) -> None:
        self._model = model
        path = model.file if isinstance(model.file, Path) else models.path(model.file)
        try:
            self._network = load_network(path, (model.size,) * 2, models.device, model.reach, model.mean, model.scale)
            self.dimensions = self._vector(np.zeros((CROP, CROP, 3), np.uint8)).size
        except RuntimeError:
            raise InputError(f"{path}: not an ONNX network for one colour face of {model.size} px a side") from None

    def transform(self, crops: Sequence[Image] | Array) -> Array:
        """Map aligned BGR crops (n, 112, 112, 3) to unit vectors (n, dimensions)."""
        return self.measure(crops)[0]

    def measure(self, crops: Sequence[Image] | Array) -> tuple[Array, Array]:
        """The unit vectors, and the lengths that they had, which are greater for clearer faces."""
        vectors = np.empty((len(crops), self.dimensions), np.float32)
        for vector, crop in zip(vectors, crops, strict=True):  # one by one: a batch is no faster, and changes rounding
            vector[:] = self._vector(crop)
        lengths = np.maximum(np.linalg.norm(vectors, axis=1), 1e-12)
        return vectors / lengths[:, None], lengths

    def _vector(self, crop: Image) -> Array:
        crop = crop if self._model.size == CROP else cv2.resize(crop, (self._model.size,) * 2)
        return np.ravel(self._network(cv2.cvtColor(crop, cv2.COLOR_BGR2RGB) if self._model.rgb else crop)[0])
