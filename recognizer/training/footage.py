"""Photos filmed by the simulator and described: the material on which a calibration is measured."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recognizer.adaptation.far_examples import far_row
from recognizer.adaptation.memory import USUAL_FAR_WIDTHS
from recognizer.adaptation.records import FarConditions
from recognizer.alignment import FACE_WIDTH, TEMPLATE
from recognizer.core.progress import Progress, reported, silent
from recognizer.describer import Describer
from recognizer.enhancement.simulation import as_filmed, as_walk
from recognizer.enrolment.templates import FILMED_WIDTHS
from recognizer.faces import Array, Detector, Image

COPIES = 12  # for a template
SHOTS = 6  # in a walk
WALK_WIDTHS = ((12, 19), (17, 28), (28, 70))  # px: each photo walks past once within each range


@dataclass(frozen=True)
class Footage:
    people: Array  # (photos,) numbers
    templates: Array  # (photos, 2, d)
    deviations: Array  # (photos, COPIES, d) of the filmed copies from their mean
    walks: Array  # (photos, walks, SHOTS, d)
    widths: Array  # (photos, walks)
    far_rows: Array  # (photos, d) of the last walk

    def __getitem__(self, photos: Array) -> Footage:
        return Footage(*(values[photos] for values in vars(self).values()))

    def columns(self, chosen: Array) -> Footage:
        return Footage(
            *(values if name in ("people", "widths") else values[..., chosen] for name, values in vars(self).items())
        )

    @property
    def has_other_photos(self) -> Array:
        return np.asarray(np.bincount(self.people)[self.people] > 1)


def film(
    describer: Describer, detector: Detector, crops: Sequence[Image], people: Array, progress: Progress = silent
) -> Footage:
    filmed = [_film(describer, detector, crop) for crop in reported(crops, "Filming photos", progress)]
    return Footage(
        np.unique(people, return_inverse=True)[1], *(np.array(part, "f4") for part in zip(*filmed, strict=True))
    )


def _film(describer: Describer, detector: Detector, crop: Image) -> tuple[Array, ...]:
    random, sizes = np.random.default_rng(int(crop.sum())), np.linspace(*FILMED_WIDTHS, COPIES)
    sharp = describer.describe_shots([crop] * 2, [FACE_WIDTH] * 2).mean(0)
    copies = describer.describe_shots([as_filmed(crop, TEMPLATE, width, random, detector) for width in sizes], sizes)
    widths = np.array([random.uniform(*limits) for limits in WALK_WIDTHS])
    shots = [as_walk(crop, TEMPLATE, [width] * SHOTS, random, detector) for width in widths]
    walks = [describer.describe_shots(walk, [width] * SHOTS) for walk, width in zip(shots, widths, strict=True)]
    afar = far_row(describer, detector, shots[-1], [], FarConditions(USUAL_FAR_WIDTHS, None))
    return np.stack([sharp, copies.mean(0)]), copies - copies.mean(0), np.array(walks), widths, afar
