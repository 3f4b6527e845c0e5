"""Calibrating a user's own embeddings or prior, on faces that they have at hand."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from recognizer.core.progress import Progress, silent
from recognizer.datasets.folder import read_people
from recognizer.datasets.orl import orl_faces
from recognizer.faces import Array, Image
from recognizer.features.embedding import BUILT_IN
from recognizer.models import SHIPPED
from recognizer.priors.calibration import Calibration
from recognizer.profiles import Profile
from recognizer.training.calibration import calibrate, candidates
from recognizer.training.footage import film

LIKE = ("classic", "arcface", "sface-arcface")  # the shipped calibration for no network, for one, and for more


def sample_faces(profile: Profile, progress: Progress) -> tuple[list[Image], Array]:
    shots = read_people(orl_faces(), profile.detector, progress).shots
    return [shot.crop() for shot in shots], np.array([shot.person for shot in shots])


def calibrate_on(
    profile: Profile, crops: Sequence[Image], people: Array, folder: Path, progress: Progress = silent
) -> Calibration:
    """Measure the profile's channels on these faces, and keep the result in the data folder."""
    describer = candidates(profile)
    like = Calibration.load(SHIPPED / f"calibration-{LIKE[min(len(profile.embeddings), 2)]}.npz")
    calibration = calibrate(film(describer, profile.detector, crops, people, progress), describer.channels, like.arrays)
    if (first := calibration.channels[0].name) in BUILT_IN:
        calibration.arrays["human"] = Calibration.load(SHIPPED / f"calibration-{first}.npz").arrays["human"]
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    calibration.save(folder / profile.calibration_name)
    return calibration
