"""Labelled pairs: what every classifier here learns from.

A pair is a probe set against one gallery entry, described by one vector (of distances, say) in each of two views.

>>> pairs = Pairs.of([[0.1], [0.9], [0.8]], [[0.2], [0.7], [0.9]], [True, False, False])
>>> len(pairs), len(pairs[~pairs.genuine])
(3, 2)
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def as_views(view1: ArrayLike, view2: ArrayLike) -> tuple[Array, Array]:
    """Check what is to be learnt from: one number that is not finite would spoil a classifier for good."""
    views = np.asarray(view1, np.float32), np.asarray(view2, np.float32)
    if any(view.ndim != 2 for view in views) or len(views[0]) != len(views[1]):
        raise ValueError(f"Each view needs one row per pair, but the shapes are {views[0].shape} and {views[1].shape}.")
    if not all(np.isfinite(view).all() for view in views):
        raise ValueError("A view holds a number that is not finite.")
    return views


def spread(items: Array, count: int) -> Array:
    """At most `count` of the items, evenly spaced: a sample that needs no random state."""
    return items[np.linspace(0, len(items), min(count, len(items)), endpoint=False, dtype=int)]


@dataclass(frozen=True)
class Pairs:
    views: tuple[Array, Array]  # (pairs, features of view 1), (pairs, features of view 2)
    genuine: Array  # (pairs,) bool: both faces are of one person

    @classmethod
    def of(cls, view1: ArrayLike, view2: ArrayLike, genuine: ArrayLike) -> Pairs:
        """Labels are true or positive for genuine pairs; false, zero or negative for impostors."""
        views, labels = as_views(view1, view2), np.asarray(genuine) > 0
        if labels.shape != (len(views[0]),):
            raise ValueError(f"{len(views[0])} pairs need as many labels, not an array of shape {labels.shape}.")
        return cls(views, labels)

    def __len__(self) -> int:
        return len(self.genuine)

    def __getitem__(self, rows: Array) -> Pairs:
        return Pairs((self.views[0][rows], self.views[1][rows]), self.genuine[rows])

    def __add__(self, other: Pairs) -> Pairs:
        view1, view2 = (np.concatenate(both) for both in zip(self.views, other.views, strict=True))
        return Pairs((view1, view2), np.concatenate([self.genuine, other.genuine]))
