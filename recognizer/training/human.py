"""Fit the classifier of upright human faces. Its negatives are made from the same photos, and hold no animal."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from recognizer.alignment import CROP, TEMPLATE, align
from recognizer.detection.stills import find_faces
from recognizer.enrolment.human import traits
from recognizer.faces import Array, Detector, Image
from recognizer.features.embedding import Embedding
from recognizer.photos import read_photo

REFUSED_HUMANS = 0.05  # of FairFace, many of whose faces are in profile, covered or blurred


def non_faces(detector: Detector, photos: Sequence[Path]) -> list[Image]:
    """What the detector finds in photos on their side or upside down, odd parts of photos, and blots."""
    random, crops = np.random.default_rng(0), []
    for photo in photos:
        turned = np.ascontiguousarray(np.rot90(read_photo(photo), int(random.integers(1, 4))))
        crops += widest(detector, turned)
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


def fit_human(embedding: Embedding, faces: list[Image], others: list[Image]) -> Array:
    rows, is_face = traits(*embedding.measure(faces + others)), np.arange(len(faces + others)) < len(faces)
    scale = np.r_[np.ones(rows.shape[1] - 2), rows[:, -2].std()]  # only the direction's many weights need restraint
    weights = LogisticRegression(C=0.5, max_iter=2000).fit(rows[:, :-1] / scale, is_face).coef_[0] / scale
    return np.asarray(np.r_[weights, -np.quantile(rows[is_face, :-1] @ weights, REFUSED_HUMANS)])


def widest(detector: Detector, image: Image) -> list[Image]:
    return [align(image, face.landmarks) for face in find_faces(detector, image)[:1]]
