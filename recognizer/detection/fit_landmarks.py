"""Fit the landmark cascade, with YuNet's landmarks as the teacher:

    python -m recognizer.detection.fit_landmarks LONDON_FOLDER MODELS_FOLDER

The shipped file was fitted on the Face Research Lab London Set (DeBruine and Jones, 2017, CC BY 4.0) and the
ORL faces (AT&T Laboratories Cambridge).
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from recognizer.alignment import TEMPLATE, similarity
from recognizer.core.samples import orl_faces
from recognizer.detection.landmarks import CASCADE, describe, moved
from recognizer.detection.stills import find_faces
from recognizer.detection.yunet import YuNet
from recognizer.faces import Array, Face, Image
from recognizer.models import ModelStore
from recognizer.photos import photos_by_person, read_photo

STAGES = 4
COPIES = 40  # of each photo
RIDGE = 0.003  # per example
SMALLEST, LARGEST = 14, 90  # px, face widths of the copies
MIRRORED = [1, 0, 2, 4, 3]  # the landmarks' order after a flip


def copy_of(grey: Image, face: Face, random: np.random.Generator) -> tuple[Image, Array]:
    """The face as a poor camera might show it, and its landmarks there."""
    side = 2 * LARGEST
    matrix: Array = cv2.getRotationMatrix2D(tuple(face.centre), random.normal(0, 7), LARGEST / face.width)
    matrix[0] *= random.choice([-1, 1]) * random.uniform(0.9, 1.1)
    matrix[:, 2] += side / 2 - moved(face.centre, matrix)
    landmarks = moved(face.landmarks, matrix)[MIRRORED if matrix[0, 0] < 0 else slice(None)]
    image = cv2.warpAffine(grey, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE) / np.float32(255)

    def blotches(count: int) -> Array:
        return cv2.resize(random.random((count, count), np.float32), (side, side), interpolation=cv2.INTER_CUBIC)

    y, x = np.ogrid[:side, :side]
    outside = np.hypot(x - side / 2, (y - side / 2) / 1.3) / LARGEST - random.uniform(0.45, 0.9)
    image += np.clip(outside * 10, 0, 1) * (blotches(12) - image)  # the photos' own backgrounds are plain
    image = image.clip(0, 1) ** random.uniform(0.6, 1.8) * (1 - random.uniform(0, 0.7) * blotches(5))
    small = round(2 * SMALLEST * (LARGEST / SMALLEST) ** random.random())
    image = cv2.resize(image, (small, small), interpolation=cv2.INTER_AREA)
    image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.2, 1.0))
    image = 255 * image + random.normal(0, random.uniform(0, 4), image.shape)
    return image.clip(0, 255).astype(np.uint8), (landmarks + 0.5) * small / side - 0.5


def rough_guess(landmarks: Array, random: np.random.Generator) -> Array:
    """An upright template, off by about as much as a detector's box is."""
    scale = np.hypot(*similarity(TEMPLATE, landmarks)[0, :2])
    shape = (TEMPLATE - TEMPLATE.mean(axis=0)) * scale * np.exp(random.normal(0, 0.1))
    rough: Array = shape + landmarks.mean(axis=0) + random.normal(0, 5 * scale, 2)
    return rough


def fit_stages(images: list[Image], truths: Array, guesses: Array) -> Array:
    stages = []
    for _ in range(STAGES):
        features, to_image = map(np.array, zip(*map(describe, images, guesses, strict=True), strict=True))
        steps = ((truths - guesses) @ np.linalg.inv(to_image)).reshape(len(images), -1)
        centre = np.append(features.mean(axis=0)[:-1], np.float32(0))  # so that the bias escapes the penalty
        features -= centre
        penalty = RIDGE * len(images) * np.eye(features.shape[1])
        stage = np.linalg.solve(features.T @ features + penalty, features.T @ steps)
        guesses = guesses + (features @ stage).reshape(-1, 5, 2) @ to_image
        stage[-1] -= centre @ stage
        stages.append(stage)
    return np.array(stages, np.float16)


def box_in_template(face: Face) -> Array:
    matrix = similarity(face.landmarks, TEMPLATE)
    return np.concatenate([moved(face.centre, matrix), face.box[2:] * np.hypot(*matrix[0, :2])])


def fit(photos: list[Path], teacher: YuNet, cascade: Path) -> None:
    random = np.random.default_rng(0)
    copies, boxes = [], []
    for photo in map(read_photo, photos):
        for face in find_faces(teacher, photo)[:1]:
            grey = cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY)
            copies += [copy_of(grey, face, random) for _ in range(COPIES)]
            boxes.append(box_in_template(face))
    truths = np.array([landmarks for _, landmarks in copies])
    guesses = np.array([rough_guess(truth, random) for truth in truths])
    stages = fit_stages([image for image, _ in copies], truths, guesses)
    np.savez_compressed(cascade, stages=stages, box=np.median(boxes, axis=0))


if __name__ == "__main__":
    london, models = map(Path, sys.argv[1:])
    people = photos_by_person(london) | orl_faces()
    fit([photo for photos in people.values() for photo in photos], YuNet(ModelStore(models)), CASCADE)
