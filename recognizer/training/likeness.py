"""Measure the bars of the same-face rule, and fit the classifier of human faces:

python -m recognizer.training.likeness FAIRFACE_FIT_FOLDER LONDON_FOLDER MODELS_FOLDER
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from recognizer.alignment import CROP, FACE_WIDTH, TEMPLATE, align
from recognizer.core.samples import orl_faces
from recognizer.detection.stills import find_faces
from recognizer.enrolment.human import traits
from recognizer.enrolment.same_face import SameFace
from recognizer.faces import Array, Image
from recognizer.models import ModelStore
from recognizer.photos import photos_by_person, read_photo
from recognizer.profiles import LIKENESS, Profile

STRANGERS = 2500
REFUSED_HUMANS = 0.05  # of FairFace, many of whose faces are in profile, covered or blurred


def bars(profile: Profile, strangers: list[Image], crops: list[Image], people: Array) -> Array:
    rule = SameFace(profile)

    def likenesses(faces: list[Image]) -> Array:
        rows = np.array([[profile.describe([crop] * 2, [FACE_WIDTH] * 2).mean(0)] * 2 for crop in faces])
        return rule.between_photos(rows, rows)

    impostor = likenesses(strangers)[np.triu_indices(len(strangers), 1)]
    genuine = likenesses(crops)[np.triu(people[:, None] == people, 1)]
    likely, same, sure = np.quantile(impostor, (0.95, 0.99, 0.9999))
    return np.array([min(likely, np.quantile(genuine, 0.003)), same, sure])


def non_faces(profile: Profile, photos: list[Path]) -> list[Image]:
    """What the detector finds in photos on their side or upside down, odd parts of photos, and blots."""
    random, crops = np.random.default_rng(0), []
    for photo in photos:
        turned = np.ascontiguousarray(np.rot90(read_photo(photo), int(random.integers(1, 4))))
        crops += _widest(profile, turned)
        side = int(len(turned) * random.uniform(0.2, 0.6))
        x, y = random.integers(len(turned) - side, size=2)
        crops.append(
            cv2.resize(np.rot90(turned, int(random.integers(4)))[y : y + side, x : x + side].copy(), (CROP, CROP))
        )
        crops += [blots(random)] if random.random() < 0.4 else []
    return crops


def blots(random: np.random.Generator) -> Image:
    """Patches where a face has its eyes, nose and mouth, as on a toy, an animal or a sign."""
    image = np.full((CROP, CROP, 3), random.integers(256, size=3), np.uint8)
    parts = [((56, 62), 50, 255), ((56, 84), 24, 255), *((point, 9, 90) for point in (*TEMPLATE[:3], (56, 92)))]
    for centre, size, lightest in parts:
        place, axes = np.round([random.normal(centre, 2), size * random.uniform(0.5, 1.4, 2)]).astype(int).tolist()
        colour = np.sort(random.uniform(0.3, 1, 3)) * random.uniform(0, lightest)
        cv2.ellipse(image, place, axes, 0, 0, 360, colour.tolist(), -1)
    fur = random.normal(0, random.uniform(0, 20), (CROP, CROP, 1))
    return np.asarray(np.clip(cv2.GaussianBlur(image, (0, 0), random.uniform(0.5, 2)) + fur, 0, 255), np.uint8)


def human(profile: Profile, faces: list[Image], others: list[Image]) -> Array:
    assert profile.describer.embedding
    rows, is_face = traits(profile.describer.embedding, faces + others), np.arange(len(faces + others)) < len(faces)
    scale = np.r_[np.ones(rows.shape[1] - 3), rows[:, -3:-1].std(0)]  # only the direction's many weights need restraint
    weights = LogisticRegression(C=0.5, max_iter=2000).fit(rows[:, :-1] / scale, is_face).coef_[0] / scale
    return np.asarray(np.r_[weights, -np.quantile(rows[is_face, :-1] @ weights, REFUSED_HUMANS)])


def _widest(profile: Profile, image: Image) -> list[Image]:
    return [align(image, face.landmarks) for face in find_faces(profile.detector, image)[:1]]


if __name__ == "__main__":
    fairface, london, models = map(Path, sys.argv[1:])
    neural, classic = (Profile(name, ModelStore(models)) for name in ("neural", "classic"))
    singles = sorted(fairface.glob("*.jpg"))[:STRANGERS]
    strangers = [crop for photo in singles for crop in _widest(neural, read_photo(photo))]
    labelled = [
        (name, crop)
        for name, photos in (photos_by_person(london) | orl_faces()).items()
        for photo in photos
        for crop in _widest(neural, read_photo(photo))
    ]
    crops, people = [crop for _, crop in labelled], np.array([name for name, _ in labelled])
    np.savez(
        LIKENESS,
        neural=bars(neural, strangers, crops, people),
        classic=bars(classic, strangers, crops, people),
        human=human(neural, strangers, non_faces(neural, singles)),
    )
