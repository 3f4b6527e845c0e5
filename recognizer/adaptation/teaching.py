"""A camera's co-transfer ensembles: their opinion of a pair, and the labels that they may learn from."""

from collections.abc import Mapping

import numpy as np

from cotransfer import CoTransfer, Pairs
from recognizer.faces import Array
from recognizer.priors.statistics import Statistics

HARD_IMPOSTORS = 4  # of a named visit: the people whom it resembled next
Views = tuple[Array, Array]


class Ensembles:
    def __init__(self, statistics: Statistics, state: Mapping[str, Array]) -> None:
        shipped = statistics.cotransfer_arrays()
        self._model = CoTransfer.from_arrays(shipped | {k: v for k, v in state.items() if k in shipped})
        self._studio = self._model.trusted
        self._statistics = statistics
        self._reviews: Pairs | None = None

    def trust(self, reviews: Pairs) -> None:
        """Users' labels judge every update, and are rehearsed with each lesson. None is stored, so undo is whole."""
        self._model.trusted += reviews
        self._reviews = self._reviews + reviews if self._reviews else reviews

    def similarities(self, views: Views, small: bool) -> Array:
        """On the scale of the base matcher's fused cosine: strangers score 0, and genuine pairs as much as there."""
        known = self._model.view_scores(*self._studio.views)
        strangers, genuine = (known[:, kind].mean(1) for kind in (~self._studio.genuine, self._studio.genuine))
        first = (
            self._statistics.weighted_channels(small)[0].weight if self._statistics.neural else 0.5
        )  # as the matcher has them
        weights = np.array([first, 1 - first]) * self._statistics.arrays["genuine_cosine"] / (genuine - strangers)
        return np.asarray(weights @ (self._model.view_scores(*views) - strangers[:, None]))

    def learn(self, views: Views, anchored: Array, ruled_out: Array, scores: Array) -> None:
        """Learn from one visit's pairs. The masks say whom the enrolled photos alone confirm, and rule out.

        Algorithm 1 comes first. Then, since a track is one person, a confirmed visit labels its own nearest misses.
        """
        self._model.learn_unlabelled(
            *views, may_be_genuine=anchored, may_be_impostor=ruled_out | (anchored.any() & ~anchored)
        )
        if anchored.any():
            nearest = np.argsort(-scores)[: 1 + HARD_IMPOSTORS]
            self._model.learn_labelled(Pairs(views, anchored)[nearest], trust=False)
        if self._reviews:
            turn = np.arange(self.updates, self.updates + 2) % len(self._reviews)
            self._model.learn_labelled(self._reviews[turn], trust=False)

    @property
    def updates(self) -> int:
        return sum(learner.learnt for learner in self._model.learners)

    @property
    def rollbacks(self) -> int:
        return sum(learner.undone for learner in self._model.learners)

    @property
    def target_weights(self) -> list[float]:
        return [learner.ensemble.target_weight for learner in self._model.learners]

    def state(self) -> dict[str, Array]:
        """Only what has been learnt here: SVM weights and counters, nothing of any face."""
        return {name: array for name, array in self._model.to_arrays().items() if "trusted" not in name}
