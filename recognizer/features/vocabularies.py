"""Three encodings of dense SIFT against a learnt vocabulary: bag of words, VLAD and Fisher vectors.

Faces are aligned, so each descriptor carries its position, and a word means a pattern at a place.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recognizer.core.linalg import principal_axes, unit
from recognizer.faces import Array
from recognizer.features.base import Feature
from recognizer.features.lbp import cell_histograms
from recognizer.features.sift import dense_sift

TRAINING_FACES = 120  # their 39,000 descriptors are plenty for a hundred words
POSITION_SPAN = 1.5  # the face's width in descriptor units: place counts about as much as pattern


def signed_root(values: Array) -> Array:
    return np.asarray(np.copysign(np.sqrt(np.abs(values)), values))


@dataclass(eq=False)
class Vocabulary(Feature):
    words: int = 48
    dimensions: int = 32  # principal components kept of each descriptor

    def fit(self, faces: Array, labels: Array | None = None) -> Self:
        sample = faces[np.random.default_rng(0).permutation(len(faces))[:TRAINING_FACES]]
        descriptors = dense_sift(sample).reshape(-1, 128)
        self.mean_ = descriptors.mean(0)
        self.axes_ = principal_axes(descriptors - self.mean_, self.dimensions)
        self._learn_words(np.vstack(list(self._descriptors(sample))))
        return self

    def _learn_words(self, descriptors: Array) -> None:
        from sklearn.cluster import KMeans

        self.words_: Array = KMeans(self.words, max_iter=30, random_state=0).fit(descriptors).cluster_centers_

    def _descriptors(self, faces: Array) -> Array:
        """(n, grid², dimensions + 2)"""
        sift = dense_sift(faces)
        count, grid = sift.shape[:2]
        places = (np.indices((grid, grid), np.float32).reshape(2, -1).T / grid - 0.5) * POSITION_SPAN
        patterns = sift.reshape(count, -1, 128) @ self.axes_ - self.mean_ @ self.axes_
        return np.concatenate([patterns, np.broadcast_to(places, (count, *places.shape))], axis=2)

    def _nearest(self, descriptors: Array) -> Array:
        return np.asarray((descriptors @ self.words_.T - (self.words_**2).sum(1) / 2).argmax(2))


@dataclass(eq=False)
class BagOfWords(Vocabulary):
    """How often each word occurs in each cell of a coarse grid."""

    words: int = 256
    cells: int = 2

    def _extract(self, faces: Array) -> Array:
        nearest = self._nearest(self._descriptors(faces))
        grid = round(nearest.shape[1] ** 0.5)
        return cell_histograms(nearest.reshape(-1, grid, grid), self.words, self.cells)


@dataclass(eq=False)
class VLAD(Vocabulary):
    """For each word, the direction of the summed residuals of its descriptors."""

    def _extract(self, faces: Array) -> Array:
        descriptors = self._descriptors(faces)
        members = (self._nearest(descriptors)[:, None] == np.arange(self.words)[:, None]).astype(np.float32)
        return unit(members @ descriptors - members.sum(2, keepdims=True) * self.words_)


@dataclass(eq=False)
class FisherVector(Vocabulary):
    """Gradients of a Gaussian mixture's log-likelihood with respect to its means and variances."""

    words: int = 32

    def _learn_words(self, descriptors: Array) -> None:
        from sklearn.mixture import GaussianMixture

        mixture = GaussianMixture(self.words, covariance_type="diag", reg_covar=1e-3, tol=0.02, random_state=0)
        mixture.fit(descriptors)
        self.words_ = mixture.means_.astype(np.float32)
        self.variances_ = mixture.covariances_.astype(np.float32)
        self.priors_ = mixture.weights_.astype(np.float32)[:, None]

    def _extract(self, faces: Array) -> Array:
        x, means, variances = self._descriptors(faces), self.words_, self.variances_
        constant = np.log(self.priors_) - (means**2 / variances + np.log(variances)).sum(1, keepdims=True) / 2
        logits = (means / variances) @ x.mT - (0.5 / variances) @ (x**2).mT + constant
        posterior = np.exp(np.maximum(logits - logits.max(1, keepdims=True), -30))  # the floor avoids slow denormals
        posterior /= posterior.sum(1, keepdims=True)
        mass, first, second = posterior.sum(2, keepdims=True), posterior @ x, posterior @ x**2
        by_mean = (first - mass * means) / np.sqrt(variances)
        by_variance = ((second - 2 * means * first + mass * means**2) / variances - mass) / 2**0.5
        return signed_root(np.concatenate([by_mean, by_variance], axis=2) / np.sqrt(self.priors_))
