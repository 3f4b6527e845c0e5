"""Turn aligned crops into one row per face: a block of RKHS coordinates for each channel that MFKL gave weight.

Blocks have unit length and lie in vector spaces, so rows can be averaged and compared by matrix products.
What was learnt to make them is the *prior*, an .npz file of plain arrays (see `recognizer.training.prior`).
"""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from recognizer.enhancement.hallucination import Hallucinator
from recognizer.enhancement.restoration import restore
from recognizer.errors import InputError
from recognizer.faces import Array, Image
from recognizer.features import FEATURES
from recognizer.features.base import Feature
from recognizer.features.embedding import BUILT_IN, Embedding, EmbeddingModel
from recognizer.kernels import KERNELS, KernelMap, Landmarks
from recognizer.models import SHIPPED, ModelStore

EMBEDDING = "sface"
IDENTITY = "identity/"
FORMAT = 1  # raise it when a change of code changes the rows that a prior gives
MOST_PRIOR_BYTES = 64 << 20  # unpacked: ten times a prior that keeps every feature
BATCH = 256  # faces described at once, which bounds memory


class Channel(NamedTuple):
    name: str  # "sface", or "feature:kernel"
    slice: slice  # its columns in a row
    weight: float  # a describer's weights sum to one

    @property
    def is_network(self) -> bool:
        return ":" not in self.name


def lay_out(weights: Mapping[str, float], sizes: Sequence[int]) -> list[Channel]:
    ends = np.cumsum(sizes).tolist()
    return [
        Channel(name, slice(end - size, end), weight)
        for (name, weight), size, end in zip(weights.items(), sizes, ends, strict=True)
    ]


@dataclass(frozen=True)
class Encoder:
    """One hand-crafted feature under one kernel."""

    feature: Feature
    kernel: str
    landmarks: Landmarks
    map: KernelMap

    @property
    def dimensions(self) -> int:
        return int(self.map.projection_.shape[1])

    @cached_property
    def _points(self) -> Array:
        return self.landmarks.points()

    def transform(self, faces: Array) -> Array:
        return self.map.transform(KERNELS[self.kernel](self.feature.symmetric(faces), self._points))

    def state(self, name: str) -> dict[str, Array]:
        return self.feature.state(name) | self.landmarks.state(f"{name}/landmarks") | self.map.state(f"{name}/map")

    @classmethod
    def restore(cls, state: Mapping[str, Array], name: str) -> Encoder:
        feature, kernel = name.split(":")
        landmarks, kernel_map = (
            Landmarks().restore(state, f"{name}/landmarks"),
            KernelMap().restore(state, f"{name}/map"),
        )
        return cls(FEATURES[feature]().restore(state, name), kernel, landmarks, kernel_map)


@dataclass(frozen=True)
class Prior:
    weights: dict[str, float]  # by channel name, in the order of a row's blocks
    encoders: dict[str, Encoder]  # every channel but the embedding
    hallucinator: Hallucinator
    validation: dict[str, Any]  # what training measured on people it had set aside
    statistics: dict[str, Array] = field(default_factory=dict)  # means and scatters, in priors that release 0.1 trained

    def state(self) -> dict[str, Array]:
        header = {"format": FORMAT, "weights": self.weights, "validation": self.validation}
        state = {"header": np.array(json.dumps(header))} | self.hallucinator.state("hallucinator")
        for name, encoder in self.encoders.items():
            state |= encoder.state(name)
        return state | {IDENTITY + name: array for name, array in self.statistics.items()}

    def save(self, path: Path) -> None:
        save_arrays(path, self.state())

    @classmethod
    def of(cls, profile: str, path: Path | None = None) -> Prior:
        prior = cls.load(path or SHIPPED / f"{profile}.npz")
        if (EMBEDDING in prior.weights) != (profile == "neural"):
            raise InputError(f"{path} was not trained for the {profile} profile")
        return prior

    @classmethod
    def load(cls, path: Path) -> Prior:
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MOST_PRIOR_BYTES:
                    raise ValueError(f"larger than {MOST_PRIOR_BYTES >> 20} MB")
            with np.load(path, allow_pickle=False) as file:
                state = dict(file)
            header = json.loads(str(state["header"]))
            if header["format"] != FORMAT:
                raise ValueError("made by another version of farface")
            encoders = {name: Encoder.restore(state, name) for name in header["weights"] if name != EMBEDDING}
            identity = {name.removeprefix(IDENTITY): a for name, a in state.items() if name.startswith(IDENTITY)}
            hallucinator = Hallucinator().restore(state, "hallucinator")
            return cls(header["weights"], encoders, hallucinator, header["validation"], identity)
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{path} is not a usable prior ({error}): delete it or run `farface train`") from error


def save_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    """Replace `path` in one step, so that a failure leaves the earlier file in place."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def is_prior(path: Path) -> bool:
    """Whether it is one of any version of farface."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {"header.npy", "hallucinator/dictionary_.npy"} <= set(archive.namelist())
    except OSError, zipfile.BadZipFile:
        return False


class Describer:
    def __init__(
        self,
        prior: Prior,
        models: ModelStore,
        embeddings: Sequence[EmbeddingModel] | None = None,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        """`weights` chooses the channels, among the embeddings and the prior's features. By default the prior does."""
        self._hallucinator = None if weights and embeddings else prior.hallucinator  # beside a network it adds nothing
        self.prior, weights = prior, weights or prior.weights
        models_by_name = {model.name: model for model in embeddings or [BUILT_IN[EMBEDDING]]}
        self.embeddings = {name: Embedding(model, models) for name, model in models_by_name.items() if name in weights}
        parts: dict[str, Embedding | Encoder] = {**prior.encoders, **self.embeddings}
        self.channels = lay_out(weights, [parts[name].dimensions for name in weights])
        self.dimensions = self.channels[-1].slice.stop

    @classmethod
    def load(cls, profile: str, models: ModelStore, path: Path | None = None) -> Describer:
        """The profile's shipped prior, or the one at `path`."""
        return cls(Prior.of(profile, path), models)

    def describe(self, crops: Sequence[Image] | Array, widths: Sequence[float] | Array) -> Array:
        """(n, dimensions) float32 from aligned BGR crops and the faces' widths in source pixels."""
        return self.measure(crops, widths)[0]

    def measure(self, crops: Sequence[Image] | Array, widths: Sequence[float] | Array) -> tuple[Array, Array]:
        """The rows, and the lengths of the first embedding's own vectors."""
        rows, lengths = np.empty((len(crops), self.dimensions), np.float32), np.zeros((len(self.channels), len(crops)))
        for start in range(0, len(crops), BATCH):
            batch = slice(start, start + BATCH)
            if len(self.embeddings) < len(self.channels):
                faces = restore(crops[batch], widths[batch], self._hallucinator)
            for number, (name, columns, _) in enumerate(self.channels):
                if name in self.embeddings:
                    rows[batch, columns], lengths[number, batch] = self.embeddings[name].measure(crops[batch])
                else:
                    rows[batch, columns] = self.prior.encoders[name].transform(faces)
        return rows, lengths[0]

    def describe_shots(self, crops: Sequence[Image], widths: Sequence[float] | Array) -> Array:
        """Rows for shots of one face. Every other shot is mirrored, which averages out more of an embedding's noise."""
        seen = [cv2.flip(crop, 1) if number % 2 else crop for number, crop in enumerate(crops)]
        return self.describe(seen, widths)
