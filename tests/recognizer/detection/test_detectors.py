"""One contract for every detector. MediaPipe's cases run in its own environment, with no network."""

import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from recognizer.core.samples import orl_faces
from recognizer.detection import fit_landmarks
from recognizer.detection.landmarks import Landmarker
from recognizer.detection.mediapipe import MediaPipe
from recognizer.detection.search import refined, resized
from recognizer.detection.stills import SURE, find_faces
from recognizer.detection.viola_jones import ViolaJones
from recognizer.detection.yunet import YuNet
from recognizer.errors import InputError
from recognizer.models import ModelStore

ROOT = Path(__file__).parents[3]
BLAZEFACE = "face_detection_full_range_sparse.tflite"
WITH_MEDIAPIPE = Path(sys.prefix).name == ".venv-mediapipe"


@pytest.fixture(scope="module", params=["viola_jones", "yunet", *["mediapipe"] * WITH_MEDIAPIPE])
def detector(request):
    if request.param == "viola_jones":
        return ViolaJones()
    models = request.getfixturevalue("models")
    return YuNet(ModelStore(models)) if request.param == "yunet" else MediaPipe(models / BLAZEFACE)


@pytest.fixture(scope="module")
def portraits():
    return [cv2.imread(photos[0]) for photos in orl_faces().values()]


def scene(portraits, scale):
    """Six portraits on a plain ground, and their centres."""
    image, centres = np.full((480, 640, 3), 60, np.uint8), []
    for index, portrait in enumerate(portraits[:6]):
        face = resized(portrait, scale)
        x, y = 15 + 205 * (index % 3), 10 + 235 * (index // 3)
        image[y : y + face.shape[0], x : x + face.shape[1]] = face
        centres.append((x + face.shape[1] / 2, y + face.shape[0] / 2))
    return image, np.array(centres)


@pytest.mark.parametrize("size", ["comfortable", "large"])
def test_each_face_of_a_group_is_found_once_most_confident_first(detector, portraits, size):
    width = getattr(detector, size, 140)
    image, centres = scene(portraits, width / 75)
    faces = detector.detect(image)
    nearest = [np.abs(centres - face.centre).max(axis=1) for face in faces]
    assert sorted(each.argmin() for each in nearest) == list(range(6))
    assert max(each.min() for each in nearest) < 0.3 * width
    assert np.median([face.width for face in faces]) == pytest.approx(width, rel=0.15)
    confidences = [face.confidence for face in faces]
    assert confidences == sorted(confidences, reverse=True) and 0 < confidences[-1] <= confidences[0] <= 1


def test_most_faces_of_the_smallest_stated_width_are_found(detector, portraits):
    found = 0
    for start in range(0, 36, 6):
        image, centres = scene(portraits[start:], detector.smallest / 75)
        faces = detector.detect(image)
        found += sum(any(np.abs(face.centre - centre).max() < 10 for face in faces) for centre in centres)
    assert found >= 0.7 * 36


def test_a_face_that_fills_the_photo_is_found_with_its_landmarks_in_order(detector, portraits):
    found = [find_faces(detector, portrait) for portrait in portraits]
    assert np.mean([len(faces) == 1 for faces in found]) >= 0.94
    for face in (faces[0] for faces in found if faces):
        left_eye, right_eye, nose, left_mouth, right_mouth = face.landmarks
        assert left_eye[0] < right_eye[0] and left_mouth[0] < right_mouth[0]
        assert max(left_eye[1], right_eye[1]) < nose[1] < max(left_mouth[1], right_mouth[1])
        assert (face.box[:2] < face.landmarks).all() and (face.landmarks < face.box[:2] + face.box[2:]).all()


def test_eyes_are_where_chokepoints_authors_put_them(detector, shared):
    photos = sorted((shared / "data/scenes/gallery").glob("*/*.png"))
    found = [find_faces(detector, cv2.imread(photo)) for photo in photos]
    assert [len(faces) for faces in found] == [1] * 15
    errors = [np.linalg.norm(faces[0].landmarks[:2] - [(32, 35), (64, 35)], axis=1).mean() for faces in found]
    assert np.median(errors) < 3 and max(errors) < 6  # px, of 32 between the eyes


def test_the_cascades_landmarks_turn_with_the_head(portraits):
    detector = ViolaJones()

    def tilt(image):
        left, right = detector.detect(image)[0].landmarks[:2]
        return np.degrees(np.arctan2(*(right - left)[::-1]))

    padded = [cv2.copyMakeBorder(each, 40, 40, 50, 50, cv2.BORDER_REPLICATE) for each in portraits[:6]]
    turn = cv2.getRotationMatrix2D((96, 96), -10, 1)
    turns = [tilt(cv2.warpAffine(each, turn, (192, 192))) - tilt(each) for each in padded]
    assert np.median(turns) == pytest.approx(10, abs=2)


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (500, 3), (241, 333)])
def test_an_image_of_any_shape_without_a_face_gives_none(detector, shape):
    assert detector.detect(np.full((*shape, 3), 128, np.uint8)) == []


def test_a_view_into_a_frame_gives_the_same_faces_as_its_copy(detector, portraits):
    view = scene(portraits, 1)[0][:300, :400]
    first, second = ([face.landmarks for face in detector.detect(image)] for image in (view, view.copy()))
    assert first
    np.testing.assert_array_equal(first, second)


def test_a_video_without_faces_seldom_gives_one_that_survives_a_close_look(detector, shared):
    video = cv2.VideoCapture(shared / "data/videos/bottle-detection.mp4")
    counts = []
    for index, _ in enumerate(iter(video.grab, False)):
        if index % 60 == 0:
            frame = video.retrieve()[1]
            close = [refined(detector, frame, face) for face in detector.detect(frame) if face.confidence >= SURE]
            counts.append(sum(face.confidence >= SURE for face in close if face))
    assert len(counts) >= 15 and sum(counts) <= 2


def test_a_fitted_cascade_corrects_rough_guesses_on_other_people(models, tmp_path, monkeypatch):
    monkeypatch.setattr(fit_landmarks, "COPIES", 30)
    teacher, photos = YuNet(ModelStore(models)), [photos[0] for photos in orl_faces().values()]
    fit_landmarks.fit(photos[:27], teacher, tmp_path / "landmarks.npz")
    landmarker, random = Landmarker(tmp_path / "landmarks.npz"), np.random.default_rng(0)
    before, after = [], []
    for photo in map(cv2.imread, photos[27:]):
        truth = find_faces(teacher, photo)[0].landmarks
        rough = fit_landmarks.rough_guess(truth, random)
        before.append(np.abs(rough - truth).mean())
        after.append(np.abs(landmarker.face(photo[..., 0], rough, 1).landmarks - truth).mean())
    assert np.mean(after) < 0.65 * np.mean(before)


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.tflite: no such file"):
        MediaPipe(tmp_path / "absent.tflite")


def test_without_the_library_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "mediapipe", None)
    with pytest.raises(InputError, match="`mediapipe` extra"):
        MediaPipe(Path(__file__))


if WITH_MEDIAPIPE:

    def test_mediapipe_refuses_a_file_that_is_not_a_model():
        with pytest.raises(InputError, match="not a BlazeFace model"):
            MediaPipe(Path(__file__))

else:

    def test_the_third_detector_keeps_the_contract_in_its_own_environment(program, models):
        python = program(str(ROOT / ".venv-mediapipe/bin/python"))  # made by .ci/mediapipe
        offline = [program("unshare"), "--net", "--map-root-user"]
        command = [*offline, python, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", "mediapipe", __file__]
        alone = os.environ | {"PYTEST_ADDOPTS": ""}  # this run's options are not meant for that one
        result = subprocess.run(command, cwd=ROOT, env=alone, capture_output=True, text=True, timeout=240)
        assert result.returncode == 0, result.stdout  # not 0 either if no test was selected
        assert "skipped" not in result.stdout
