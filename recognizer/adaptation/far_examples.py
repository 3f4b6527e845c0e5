"""Near views teach far ones: a near visit as its camera would show it from afar.

This is the second paper's transfer from high to low resolution, with the first paper's degradation (section IV-A3).
"""

from collections.abc import Sequence

import numpy as np

from recognizer.adaptation.records import FarConditions
from recognizer.describer import Describer
from recognizer.enhancement.degradation import Degrader
from recognizer.enhancement.simulation import from_afar
from recognizer.faces import Array, Detector, Image

COPIES = 4
USUAL_BLUR = 1.3  # px of the crop, until the camera has shown a far face


def far_row(
    describer: Describer,
    detector: Detector,
    large: Sequence[Image],
    small: Sequence[tuple[Image, float]],
    conditions: FarConditions,
) -> Array:
    """(d,): the mean row of the visit's own small shots, and of degraded copies of its large ones."""
    widths, random, blur = np.linspace(*conditions.widths, COPIES), np.random.default_rng(0), USUAL_BLUR
    if conditions.detail is not None:
        blur = Degrader(float(widths.mean())).fit_detail(large, conditions.detail).sigma_
    copies = [from_afar(large[n % len(large)], width, blur, random, detector) for n, width in enumerate(widths)]
    rows = describer.describe_shots([*copies, *(crop for crop, _ in small)], [*widths, *(width for _, width in small)])
    return np.asarray(rows.mean(0))
