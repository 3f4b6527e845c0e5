"""Co-transfer as a river classifier, for a stream of pairs that come as dicts.

>>> from river import datasets, evaluate, metrics
>>> accuracy = evaluate.progressive_val_score(datasets.Phishing(), CoTransferClassifier(), metrics.Accuracy())
>>> accuracy.get() > 0.8
True
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from river import base

from cotransfer.cotraining import CoTransfer
from cotransfer.pairs import Array, Pairs

Features = Mapping[Any, Any]


class CoTransferClassifier(base.Classifier):
    """Tells genuine pairs (True) from impostors. `learn_one(x)` without a label learns by Algorithm 1.

    Parameters
    ----------
    views
        The names of each view's features. By default the names are sorted, and dealt to the two views in turn.
    model
        A fitted `CoTransfer` to go on from, whose columns are those of `views`. It is copied.
    warm_up
        Without a model, how many labelled pairs train the first SVMs.
    batch
        How many pairs are learnt together. Each lesson needs both classes.
    """

    def __init__(
        self,
        views: tuple[Sequence[Hashable], Sequence[Hashable]] | None = None,
        model: CoTransfer | None = None,
        warm_up: int = 50,
        batch: int = 16,
    ) -> None:
        if model and not views:
            raise ValueError("A fitted model needs `views`, to say which feature each of its columns is.")
        self.views, self.model, self.warm_up, self.batch = views, model, warm_up, batch
        self._names = views
        self._model = model and CoTransfer.from_arrays(model.to_arrays())
        self._labelled: list[tuple[Features, bool]] = []
        self._unlabelled: list[Features] = []

    def learn_one(self, x: Features, y: Any = None) -> None:
        if y is not None:
            self._labelled.append((dict(x), bool(y)))
        elif self._model:
            self._unlabelled.append(dict(x))
        if not self._model:
            self._warm_up()
        elif len(self._labelled) >= self.batch:
            self._model.learn_labelled(self._take_labelled(), trust=True)
        elif len(self._unlabelled) >= self.batch:
            self._model.learn_unlabelled(*self._arrays(self._unlabelled))
            self._unlabelled = []

    def predict_proba_one(self, x: Features, **_: Any) -> dict[Any, float]:
        """A logistic function of the ensembles' mean score, which holds where both classes are as common."""
        score = float(self._model.decision_function(*self._arrays([x]))[0]) if self._model else 0
        genuine = float(1 + np.tanh(score)) / 2
        return {False: 1 - genuine, True: genuine}

    def _warm_up(self) -> None:
        if len({label for _, label in self._labelled}) < 2:
            del self._labelled[: -self.warm_up]
        elif len(self._labelled) >= self.warm_up:
            names = sorted({name for x, _ in self._labelled for name in x}, key=repr)
            self._names = self._names or (names[::2], names[1::2] or names)
            pairs = self._take_labelled()
            self._model = CoTransfer.fit(pairs, pairs)

    def _take_labelled(self) -> Pairs:
        (features, labels), self._labelled = zip(*self._labelled, strict=True), []
        return Pairs.of(*self._arrays(features), labels)

    def _arrays(self, pairs: Sequence[Features]) -> tuple[Array, Array]:
        """A feature that is missing counts as zero, as elsewhere in river."""
        assert self._names
        view1, view2 = (np.array([[x.get(name, 0) for name in view] for x in pairs], "f4") for view in self._names)
        return view1, view2
