"""Algorithm 1: two ensembles, each on its own view, label pairs for one another."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from cotransfer import state, trusted
from cotransfer.balance import balanced
from cotransfer.confidence import Thresholds, pseudo_labels
from cotransfer.ensemble import Ensemble
from cotransfer.online_svm import OnlineSVM
from cotransfer.pairs import Array, Pairs, as_views
from cotransfer.rollback import Guarded
from cotransfer.svm import PENALTY, LinearSVM


class CoTransfer:
    """Tells genuine pairs from impostors in a new domain, and goes on learning there.

    >>> random = np.random.default_rng(0)
    >>> def pairs(count, shift):  # genuine pairs have smaller distances; the new domain adds to all of them
    ...     genuine = np.arange(count) % 4 == 0
    ...     view1, view2 = random.normal(shift - genuine[:, None], 1, (2, count, 12))
    ...     return Pairs.of(view1, view2, genuine)
    >>> model = CoTransfer.fit(source=pairs(2000, shift=0), target=pairs(200, shift=1))
    >>> test = pairs(2000, shift=1)
    >>> def accuracy():
    ...     return np.mean((model.decision_function(*test.views) > 0) == test.genuine)
    >>> before = accuracy()
    >>> for _ in range(100):
    ...     labels = model.learn_unlabelled(*pairs(40, shift=1).views)
    >>> bool(before < 0.95 < accuracy())
    True
    """

    def __init__(self, learners: list[Guarded], trusted_pairs: Pairs) -> None:
        self.learners = learners  # one for each view
        self.trusted = trusted_pairs

    @classmethod
    def fit(cls, source: Pairs, target: Pairs, penalty: float = PENALTY) -> CoTransfer:
        """Start from many labelled pairs of the source domain and a few of the target domain.

        The default `penalty` on errors suits many weak features. Raise it where a few features are far the best.
        """
        if any(pairs.genuine.all() or not pairs.genuine.any() for pairs in (source, target)):
            raise ValueError("Each domain needs both genuine and impostor pairs.")
        learners = [
            Guarded(Ensemble(LinearSVM.fit(old, source.genuine, penalty), OnlineSVM.fit(new, target.genuine, penalty)))
            for old, new in zip(source.views, target.views, strict=True)
        ]
        return cls(learners, trusted.sample(target))

    def view_scores(self, view1: Array, view2: Array) -> Array:
        """Each ensemble's score, (2, pairs), for views of shape (pairs, features)."""
        both = zip(self.learners, (view1, view2), strict=True)
        return np.stack([learner.ensemble.decision_function(view) for learner, view in both])

    def decision_function(self, view1: Array, view2: Array) -> Array:
        """The mean of the two ensembles' scores, (pairs,). Positive means genuine, were both classes as common."""
        scores: Array = self.view_scores(view1, view2).mean(axis=0)
        return scores

    def thresholds(self) -> list[Thresholds]:
        """Each ensemble's confidence thresholds, from its present errors on the trusted pairs."""
        scores = self.view_scores(*self.trusted.views)
        return [Thresholds.from_errors(of_view, self.trusted.genuine) for of_view in scores]

    def learn_unlabelled(
        self, view1: ArrayLike, view2: ArrayLike, *, may_be_genuine: ArrayLike = True, may_be_impostor: ArrayLike = True
    ) -> Array:
        """Where just one ensemble is sure of a pair, teach its verdict to the other.

        The two masks, (pairs,), are the caller's veto: a pair is never given a label that they rule out.
        Returns the pseudo-labels offered to each ensemble, (2, pairs): +1 genuine, -1 impostor, 0 none.
        """
        views = as_views(view1, view2)
        scores = self.view_scores(*views)
        own = np.stack([limits.verdicts(row) for limits, row in zip(self.thresholds(), scores, strict=True)])
        labels = np.where(own == 0, pseudo_labels(own, may_be_genuine, may_be_impostor), 0)
        # Partners for a lesson of one class come from this batch. Older pairs would differ in more than their
        # class, and that difference would be learnt. Most pairs are impostors, so these need less proof.
        genuine = (own > 0).all(axis=0) & np.asarray(may_be_genuine, bool)
        impostor = (scores < 0).all(axis=0) & np.asarray(may_be_impostor, bool)
        agreed = Pairs(views, genuine)[genuine | impostor]
        for view, offered in enumerate(labels):
            self._teach(view, Pairs(views, offered > 0)[offered != 0], spare=agreed)
        return labels

    def learn_labelled(self, pairs: Pairs, *, trust: bool) -> None:
        """Teach both ensembles from given labels.

        With `trust` the pairs also join the trusted set: for labels that are certain, on pairs like those to be
        judged (a user's correction). Without it they must prove themselves against that set (labels from tracks).
        """
        widths, expected = ([view.shape[1] for view in each.views] for each in (pairs, self.trusted))
        if widths != expected:
            raise ValueError(f"The views have {widths} features, but the model was fitted on {expected}.")
        if trust:
            self.trusted = trusted.newest(self.trusted + pairs)
        for view in range(len(self.learners)):
            self._teach(view, pairs, spare=self.trusted)

    def _teach(self, view: int, pairs: Pairs, spare: Pairs) -> None:
        learner = self.learners[view]
        if batch := balanced(pairs, spare, turn=learner.learnt + learner.undone):
            self.learners[view] = learner.after_learning(
                batch.views[view], batch.genuine, self.trusted.views[view], self.trusted.genuine
            )

    def to_arrays(self) -> dict[str, Array]:
        """Everything that was fitted and learnt, as copies that `numpy.savez` can store."""
        return state.to_arrays(self.learners, self.trusted)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> CoTransfer:
        return cls(*state.from_arrays(arrays))
