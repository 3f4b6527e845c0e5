"""What makes a dataclass a scikit-learn estimator, without the second it takes to import scikit-learn."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from recognizer.faces import Array


@dataclass(eq=False)
class Estimator:
    """Parameters are the dataclass's fields. What `fit` learns are arrays whose names end in an underscore."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)}")
        vars(self).update(params)
        return self

    def state(self, prefix: str) -> dict[str, Array]:
        """The fitted arrays, named for an .npz file."""
        return {f"{prefix}/{name}": np.asarray(value) for name, value in vars(self).items() if name.endswith("_")}

    def restore(self, state: Mapping[str, Array], prefix: str) -> Self:
        for key in state:
            owner, _, name = key.rpartition("/")
            if owner == prefix and name.endswith("_"):
                setattr(self, name, state[key])
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.base import BaseEstimator

        return BaseEstimator().__sklearn_tags__()
