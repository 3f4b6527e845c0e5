"""Measure the calibrations that are installed with farface:

python -m recognizer.training.shipped PROFILE FAIRFACE_FIT_FOLDER LONDON_FOLDER MODELS_FOLDER
"""

import sys
from pathlib import Path

import numpy as np

from recognizer.adaptation.weighing import Weighing
from recognizer.core.samples import orl_faces
from recognizer.describer import Describer, lay_out
from recognizer.enrolment.same_face import SameFace
from recognizer.faces import Array, Image
from recognizer.features.embedding import BUILT_IN
from recognizer.models import SHIPPED, ModelStore
from recognizer.photos import photos_by_person, read_photo
from recognizer.priors.calibration import Calibration
from recognizer.profiles import Profile
from recognizer.training.calibration import calibrate, candidates, columns_of
from recognizer.training.calibrator import START, fit_calibrator
from recognizer.training.footage import Footage, film
from recognizer.training.human import fit_human, non_faces, widest

STRANGERS = 1500
FALSE_LINKS = 3e-5  # of pairs of visits: a camera's memory holds 20,000 pairs
CHOICES = {"neural": (["sface"], ["arcface"], ["sface", "arcface"]), "classic": ([],)}


def faces(profile: Profile, fairface: Path, london: Path) -> tuple[list[Image], Array]:
    people = photos_by_person(london) | orl_faces() | {photo.name: [photo] for photo in _singles(fairface)}
    found = [
        (name, crop)
        for name, own in people.items()
        for photo in own
        for crop in widest(profile.detector, read_photo(photo))
    ]
    return [crop for _, crop in found], np.array([name for name, _ in found])


def fit(footage: Footage, describer: Describer, networks: list[str]) -> Calibration:
    offered = [channel for channel in describer.channels if channel.name in networks or not channel.is_network]
    footage = footage.columns(columns_of(offered))
    offered = lay_out({channel.name: 1 for channel in offered}, [c.slice.stop - c.slice.start for c in offered])
    calibration = calibrate(footage, offered, START | {"bars": np.ones(4)})
    footage = footage.columns(columns_of([each for each in offered if each.name in calibration.arrays["names"]]))
    return fit_calibrator(Calibration(calibration.arrays | {"bars": _bars(calibration, footage)}), footage)


def _bars(calibration: Calibration, footage: Footage) -> Array:
    rule, known = SameFace(calibration, ""), footage[footage.has_other_photos]
    strangers = footage.templates[~footage.has_other_photos]
    impostor = rule.between_photos(strangers, strangers)[np.triu_indices(len(strangers), 1)]
    genuine = rule.between_photos(known.templates, known.templates)[np.triu(known.people[:, None] == known.people, 1)]
    likely, *others = np.quantile(impostor, (0.95, 0.99, 0.9999))
    of_photos = np.divide([min(likely, np.quantile(genuine, 0.003)), *others], rule.spread)
    smallest = calibration.whitened(footage.walks[:, 0].mean(1), 1)
    visits = calibration.blockwise(smallest - smallest.mean(0))
    alike = Weighing(calibration, far=True).z_scores(visits, visits)[footage.people[:, None] != footage.people]
    return np.append(of_photos, np.quantile(alike, 1 - FALSE_LINKS))


def _singles(fairface: Path) -> list[Path]:
    return sorted(fairface.glob("*.jpg"))[:STRANGERS]


def main(name: str, fairface: Path, london: Path, models: Path) -> None:
    profile = Profile(name, ModelStore(models), chosen=list(BUILT_IN.values()))
    describer, (crops, people) = candidates(profile), faces(profile, fairface, london)
    footage = film(describer, profile.detector, crops, people)
    humans = [crop for crop, is_known in zip(crops, footage.has_other_photos, strict=True) if not is_known]
    for networks in CHOICES[name]:
        arrays = fit(footage, describer, networks).arrays
        if networks:
            others = non_faces(profile.detector, _singles(fairface))
            arrays["human"] = fit_human(describer.embeddings[networks[0]], humans, others)
        Calibration(arrays).save(SHIPPED / f"calibration-{'-'.join(networks) or 'classic'}.npz")


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
