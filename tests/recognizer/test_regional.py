import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate2d

from recognizer import regional
from recognizer.alignment import align
from recognizer.core.samples import orl_faces
from recognizer.regional import chi_square, regional_lpq, regional_sift

views = pytest.mark.parametrize("describe", [regional_lpq, regional_sift])


@pytest.fixture(scope="module")
def people():
    eyes = np.array([[28, 51], [63, 51]])
    return [[align(cv2.imread(p), eyes) for p in photos] for photos in orl_faces().values() if len(photos) == 10]


@views
def test_small_faces_match_their_own_person(people, describe):
    gallery = np.array([describe(crops[0]) for crops in people])
    right = []
    for person, crops in enumerate(people):
        for crop in crops[1:]:
            small = cv2.resize(cv2.resize(crop, (24, 24), interpolation=cv2.INTER_AREA), (112, 112))
            right.append(chi_square(describe(small), gallery).sum(axis=1).argmin() == person)
    assert np.mean(right) > 0.6  # chance is 1 in 12


@views
def test_covering_a_corner_changes_only_its_regions(people, describe):
    crop = people[0][0]
    covered = crop.copy()
    covered[:30, :24] = 0
    distances = chi_square(describe(covered), describe(crop)[None]).reshape(6, 6)
    assert distances[0, 0] > 0.1
    assert distances[2:].max() < 1e-3 and distances[:, 2:].max() < 1e-3


@views
def test_brightness_and_contrast_hardly_matter(people, describe):
    crop = people[0][0]
    gallery = np.array([describe(crop // 2 + 60), describe(people[0][1])])
    dimmed, other_photo = chi_square(describe(crop), gallery).mean(axis=1)
    assert dimmed < other_photo / 5


@views
def test_a_blank_crop_is_at_no_distance_from_itself(describe):
    blank = describe(np.full((112, 112, 3), 200, np.uint8))
    assert not chi_square(blank, blank[None]).any()


def test_lpq_codes_are_the_signs_of_the_local_fourier_transform(people):
    face = regional._face(people[0][0])
    y, x = np.mgrid[-4:5, -4:5] * 2 * np.pi / 9
    spectra = [correlate2d(face, np.exp(-1j * phase), "same")[12:24, 24:36] for phase in (x, y, x + y, x - y)]
    parts = [part for spectrum in spectra for part in (spectrum.real, spectrum.imag)]
    codes = sum((part > 0) << bit for bit, part in enumerate(parts))
    assert np.array_equal(regional_lpq(people[0][0])[8], np.bincount(codes.ravel(), minlength=256))


@given(st.integers(0, 40), st.integers(0, 1000))
def test_chi_square_equals_its_formula_for_any_size_of_gallery(size, seed):
    faces = np.random.default_rng(seed).choice(np.array([0, 0, 1, 7, 255], np.uint8), (size + 1, 3, 64))
    a, b = faces[0].astype(float), faces[1:].astype(float)
    expected = ((a - b) ** 2 / np.maximum(a + b, 1)).sum(axis=2) / (a + b).sum(axis=2)
    np.testing.assert_allclose(chi_square(faces[0], faces[1:]), expected, atol=1e-5)
