"""Turning one domain's principal subspace into another's (Banerjee and Das, Lemma 1).

The paper's `S U_S U_Tᵀ` pairs eigenvectors by rank and arbitrary sign, which scrambles identities. We put the
orthogonal Procrustes rotation between the two bases. The pairing "literal" leaves it out.
"""

from typing import Literal, NamedTuple

import numpy as np

from recognizer.core.linalg import principal_axes
from recognizer.faces import Array

Pairing = Literal["procrustes", "literal"]


def pair(overlap: Array, pairing: Pairing) -> Array:
    """The map from source to target components, given `overlap` = U_Sᵀ U_T."""
    if pairing not in ("procrustes", "literal"):
        raise ValueError(f"there is no pairing {pairing!r}: choose procrustes or literal")
    if pairing == "literal" or not overlap.size:
        return np.eye(*overlap.shape, dtype=overlap.dtype)
    left, _, right = np.linalg.svd(overlap, full_matrices=False)
    return np.asarray(left @ right)


class Turn(NamedTuple):
    source_mean: Array
    target_mean: Array
    source_axes: Array  # (d, components)
    turned_axes: Array

    @classmethod
    def between(cls, source: Array, target: Array, components: int | None, pairing: Pairing = "procrustes") -> Turn:
        source_axes, target_axes = (principal_axes(rows - rows.mean(0), components) for rows in (source, target))
        turned = target_axes @ pair(source_axes.T @ target_axes, pairing).T
        return cls(source.mean(0), target.mean(0), source_axes, turned)

    def moved(self, source: Array) -> Array:
        """Source rows, with the target's principal subspace and mean."""
        return np.asarray((source - self.source_mean) @ self.source_axes @ self.turned_axes.T + self.target_mean)

    def change(self, source: Array) -> Array:
        """What the turn alone adds to source rows."""
        return np.asarray((source - self.source_mean) @ self.source_axes @ (self.turned_axes - self.source_axes).T)
