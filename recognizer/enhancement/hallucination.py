"""Face hallucination by solo dictionary learning (section IV-A2), and bicubic enlargement to compare it with.

A small face is a large one with three of every four pixels missing. One dictionary is learnt on complete patches.
A patch is coded sparsely on its known pixels alone, and the same code on the whole atoms supplies the rest.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recognizer.core.estimator import Estimator
from recognizer.faces import Array

PATCH = 8  # px of the large face; patches overlap by half
TRAINING_PATCHES = 4000
NOISE = 1e-3  # ridge on the known pixels, relative to the code's variance


def bicubic(faces: Array) -> Array:
    """(n, 2s, 2s) from (n, s, s), with the known pixels at the even positions."""
    double, size = np.array([[2.0, 0, 0], [0, 2, 0]]), (2 * faces.shape[2], 2 * faces.shape[1])
    return np.array(
        [cv2.warpAffine(face, double, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE) for face in faces]
    )


@dataclass(eq=False)
class Hallucinator(Estimator):
    atoms: int = 96

    def fit(self, faces: Array, labels: Array | None = None) -> Self:
        """`faces` are sharp, (n, s, s) float32 in 0..1."""
        from sklearn.decomposition import MiniBatchDictionaryLearning

        windows = sliding_window_view(faces, (PATCH, PATCH), axis=(1, 2))
        chosen = np.random.default_rng(0).integers(windows.shape[:3], size=(TRAINING_PATCHES, 3))
        patches = windows[tuple(chosen.T)].reshape(TRAINING_PATCHES, -1).astype(float)
        patches = patches - patches.mean(1, keepdims=True)
        learner = MiniBatchDictionaryLearning(self.atoms, alpha=0.05, max_iter=1, random_state=0)
        usage = learner.set_params(transform_algorithm="lasso_lars").fit_transform(patches).std(0)
        # Longer atoms are cheaper to use, so coding prefers those that faces often need.
        self.dictionary_ = (learner.components_ * (usage / usage.mean())[:, None]).astype(np.float32)
        return self

    def transform(self, faces: Array) -> Array:
        """(n, 2s, 2s) from (n, s, s), for even s, with the known pixels at the even positions."""
        count, side, half = len(faces), faces.shape[1], PATCH // 2
        windows = sliding_window_view(faces, (half, half), axis=(1, 2))[:, :: half // 2, :: half // 2]
        steps = windows.shape[1]
        patches = self._complete(windows.reshape(-1, half * half)).reshape(count, steps, steps, PATCH, PATCH)
        # Overlap-add under a tent window, as a product with the matrix that places each patch row.
        place = np.zeros((2 * side, steps * PATCH), np.float32)
        step, pixel = np.divmod(np.arange(steps * PATCH), PATCH)
        place[step * half + pixel, step * PATCH + pixel] = half + 0.1 - np.abs(pixel - half + 1).clip(max=half)
        place /= place.sum(1, keepdims=True)
        return np.asarray(place @ patches.transpose(0, 1, 3, 2, 4).reshape(count, steps * PATCH, -1) @ place.T)

    def _complete(self, known: Array) -> Array:
        """Whole patches from their known pixels. The l1 code takes one step of reweighted least squares."""
        seen = self.dictionary_.reshape(-1, PATCH, PATCH)[:, ::2, ::2].reshape(self.atoms, -1)
        atom_levels, levels = seen.mean(1, keepdims=True), known.mean(1, keepdims=True)
        seen, detail, size = seen - atom_levels, known - levels, known.shape[1]
        ridge = NOISE * np.eye(size, dtype=np.float32)
        code = detail @ np.linalg.solve(seen.T @ seen + ridge, seen.T)
        outer = (seen[:, :, None] * seen[:, None]).reshape(self.atoms, -1)
        weights = np.abs(code) / (np.abs(code).mean(1, keepdims=True) + 1e-9)
        systems = (weights @ outer).reshape(-1, size, size) + ridge
        code = weights * (np.linalg.solve(systems, detail[..., None])[..., 0] @ seen.T)
        return np.asarray(code @ (self.dictionary_ - atom_levels) + levels)
