"""The motion gate, the tracker and the choice of shots."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.alignment import TEMPLATE, align, align_later, similarity
from recognizer.core.samples import orl_faces
from recognizer.detection.quality import quality
from recognizer.detection.yunet import YuNet
from recognizer.faces import Face
from recognizer.models import ModelStore
from recognizer.photos import read_photo
from stream.sources.frames import Decoded, Frame
from stream.tracking.areas import Areas
from stream.tracking.findings import Shot
from stream.tracking.motion import CELL, MotionGate
from stream.tracking.shots import ShotCandidate, ShotChooser
from stream.tracking.tracker import Tracker
from stream.tracking.tracks import Track, associate


@pytest.fixture(scope="module")
def detector(models):
    return YuNet(ModelStore(models))


def film(detector, seconds, places, rate=10):
    """Spot ORL faces, which `places` maps from a time to {subject: (x, y, head width)}."""
    heads, tracker, signs = orl_faces(), Tracker(detector), []
    for index in range(int(seconds * rate)):
        image = np.full((300, 480, 3), 70, np.uint8)
        for subject, (x, y, width) in places(index / rate).items():
            head = cv2.resize(read_photo(heads[subject][0]), None, fx=width / 92, fy=width / 92, interpolation=3)
            image[int(y) : int(y) + head.shape[0], int(x) : int(x) + head.shape[1]] = head
        signs += tracker.process(Frame(index, index / rate, index / rate, Decoded(image)))
    signs += tracker.finish()
    shots = sorted((sign for sign in signs if isinstance(sign, Shot)), key=lambda shot: shot.frame)
    firsts = dict.fromkeys(shot.after or shot.track for shot in shots)
    return [[shot for shot in shots if (shot.after or shot.track) == first] for first in firsts]


def face(x, width=40, confidence=0.9):
    return Face(np.array([x, 50, width, width * 1.3]), TEMPLATE * width / 80 + (x - width * 0.2, 42), confidence)


def test_a_face_of_16_px_is_followed_and_gets_many_shots(detector):
    [shots] = film(detector, 3, lambda time: {"s5": (100 + 40 * time, 100, 20)} if time > 0.5 else {})
    assert len(shots) >= 10
    assert all(shot.box[2] < 20 for shot in shots)


def test_a_large_face_needs_few_shots(detector):
    [shots] = film(detector, 2, lambda time: {"s5": (100 + 60 * time, 60, 110)})
    assert 2 <= len(shots) <= 5


def test_a_track_outlasts_a_brief_occlusion_but_not_a_long_absence(detector):
    def hidden_for(seconds):
        return lambda time: {} if 1 < time < 1 + seconds else {"s5": (60 + 40 * time, 100, 60)}

    assert len(film(detector, 4, hidden_for(0.7))) == 1
    assert len(film(detector, 4, hidden_for(2))) == 2


def test_two_people_who_cross_keep_their_own_tracks(detector):
    tracks = film(detector, 4, lambda t: {"s5": (40 + 90 * t, 100, 50), "s8": (400 - 90 * t, 120, 56)})
    assert sorted(np.sign(np.diff([shot.box[0] for shot in shots])).mean() for shots in tracks) == [-1, 1]


def test_someone_who_stands_still_stays_one_track(detector):
    assert len(film(detector, 20, lambda time: {"s5": (100, 100, 60)})) == 1


def test_a_camera_of_one_frame_a_second_still_makes_one_track(detector):
    assert len(film(detector, 6, lambda time: {"s5": (100 + 20 * time, 100, 70)}, rate=1)) == 1


@given(st.integers(0, 100), st.floats(0, 3))
def test_sensor_noise_is_not_motion_but_a_small_face_is(seed, noise):
    random, gate = np.random.default_rng(seed), MotionGate(Areas())
    first, second, third = (random.normal(100, noise, (60, 80)).astype(np.uint8) for _ in range(3))
    third[20:24, 30:34] = 160
    assert gate.regions(first, 0) == [(0, 0, 80 * CELL, 60 * CELL)]
    assert gate.regions(second, 0.2) == []
    [(x, y, width, height)] = gate.regions(third, 0.4)
    assert x <= 30 * CELL < 34 * CELL <= x + width
    assert y <= 20 * CELL < 24 * CELL <= y + height


def test_a_doubtful_detection_of_another_size_does_not_take_over_a_track():
    track = Track(face(100), 0)
    assert associate([track], [face(104, 28, confidence=0.45)], 0.1)[0] == []
    assert len(associate([track], [face(104, 28)], 0.1)[0]) == 1


@given(st.lists(st.floats(0, 400), max_size=8), st.lists(st.floats(0, 400), max_size=8))
def test_each_face_goes_to_at_most_one_track(before, after):
    pairs, left = associate([Track(face(x), 0) for x in before], [face(x) for x in after], 0.1)
    assert len({id(track) for track, _ in pairs}) == len(pairs)
    assert len({id(found) for found in [*left, *(found for _, found in pairs)]}) == len(after)


@given(st.lists(st.floats(0.01, 1), min_size=1, max_size=300))
def test_shots_are_bounded_and_the_best_look_or_one_as_good_is_among_them(qualities):
    chooser, sent = ShotChooser(0), []
    for index, worth in enumerate(qualities):
        shot = Shot(1, 0, index / 2, index, (0, 0, int(100 * worth) + 1, 1), worth, np.zeros(0))
        sent += chooser.offer(ShotCandidate(shot, lambda: np.ones(1)), index / 2, may_send=True)
    sent += chooser.rest()
    assert len(sent) <= 30 + len(qualities) / 3
    assert all(shot.crop.size for shot in sent)
    assert max(shot.quality for shot in sent) >= 0.8 * max(qualities)


def test_a_face_cut_by_the_edge_of_the_picture_is_a_poor_shot():
    image = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
    assert quality(face(160), image) < 0.7 * quality(face(80), image)


@given(st.floats(0.2, 5), st.floats(-3, 3), st.floats(-500, 500))
def test_alignment_undoes_any_turn_scale_and_shift(scale, angle, shift):
    moved = scale * TEMPLATE @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) + shift
    matrix = similarity(moved, TEMPLATE)
    assert np.allclose(moved @ matrix[:, :2].T + matrix[:, 2], TEMPLATE)


@given(st.floats(0.1, 3), st.floats(-3, 3), st.floats(-100, 400), st.floats(-100, 300))
def test_aligning_later_gives_the_same_crop_anywhere_in_the_picture_or_past_its_edge(scale, angle, x, y):
    image = cv2.resize(np.random.default_rng(0).integers(0, 256, (25, 37, 3), np.uint8), (300, 200))
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    landmarks = scale * (TEMPLATE - TEMPLATE.mean(0)) @ turn + (x, y)
    expected, crop = align(image, landmarks), align_later(image, landmarks)
    image[:] = 0
    assert cv2.absdiff(crop(), expected).max() <= 2


def test_a_box_goes_as_soon_as_its_face_is_missed(detector):
    tracker, head = Tracker(detector), read_photo(orl_faces()["s5"][0])
    for index in range(13):
        image = np.full((300, 480, 3), 70, np.uint8)
        image[100:212, 100 + 5 * index :][:, :92] = head if index < 10 else 70
        tracker.process(Frame(index, index / 10, index / 10, Decoded(image)))
        assert index != 9 or tracker.boxes(index / 10)
    assert not tracker.boxes(1.2)
