"""A model's state as a flat dict of plain arrays, with keys such as "view1.target_weight"."""

from collections.abc import Mapping

import numpy as np

from cotransfer.ensemble import Ensemble
from cotransfer.online_svm import OnlineSVM
from cotransfer.pairs import Array, Pairs
from cotransfer.rollback import Guarded
from cotransfer.svm import LinearSVM

VIEWS = ("view1", "view2")


def to_arrays(learners: list[Guarded], trusted: Pairs) -> dict[str, Array]:
    arrays = {"trusted_genuine": trusted.genuine.copy()}
    for view, learner, pairs in zip(VIEWS, learners, trusted.views, strict=True):
        source, target = learner.ensemble.source, learner.ensemble.target
        parts = {
            "source_svm": np.append(source.weights, source.bias),
            "target_svm": np.append(target.current.weights, target.current.bias),
            "centre": target.centre,
            "scale": target.scale,
            "target_weight": learner.ensemble.target_weight,
            "harm": learner.harm,
            "learnt": learner.learnt,
            "undone": learner.undone,
            "trusted": pairs,
        }
        arrays |= {f"{view}.{name}": np.array(part) for name, part in parts.items()}
    return arrays


def from_arrays(arrays: Mapping[str, Array]) -> tuple[list[Guarded], Pairs]:
    trusted = Pairs.of(arrays["view1.trusted"], arrays["view2.trusted"], arrays["trusted_genuine"])
    return [_learner(arrays, view) for view in VIEWS], trusted


def _learner(arrays: Mapping[str, Array], view: str) -> Guarded:
    def part(name: str) -> Array:
        return arrays[f"{view}.{name}"]

    source, target = (LinearSVM(svm[:-1], float(svm[-1])) for svm in (part("source_svm"), part("target_svm")))
    ensemble = Ensemble(source, OnlineSVM(target, part("centre"), part("scale")), float(part("target_weight")))
    return Guarded(ensemble, float(part("harm")), int(part("learnt")), int(part("undone")))
