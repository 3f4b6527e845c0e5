"""Finding the faces in a photo, and which of them may be enrolled."""

import cv2
import numpy as np
import pytest

from recognizer.core.samples import orl_faces
from recognizer.datasets.archives import walk
from recognizer.detection.search import resized
from recognizer.detection.stills import find_faces
from recognizer.detection.yunet import YuNet
from recognizer.enrolment.portraits import portrait_from_photo
from recognizer.enrolment.subject import find_subject
from recognizer.errors import InputError
from recognizer.models import ModelStore
from recognizer.photos import read_photo
from recognizer.profiles import Profile

LONDON_WIDTH = 145  # px of a typical face there


@pytest.fixture(scope="module")
def yunet(models):
    return YuNet(ModelStore(models))


@pytest.fixture(scope="module")
def london(shared):
    return sorted((shared / "data/london").glob("*/*.jpg"))


@pytest.fixture(scope="module")
def portrait_of(models):
    profile = Profile("neural", ModelStore(models))
    return lambda image: portrait_from_photo(*find_subject(profile, image)[:2])


def beside(first, second, scale):
    """One London photo with another's head next to it, at x = 450 and more."""
    head, image = resized(read_photo(second)[60:400, 110:340], scale), np.full((450, 700, 3), 200, np.uint8)
    image[:, :450] = read_photo(first)
    image[60 : 60 + head.shape[0], 460 : 460 + head.shape[1]] = head
    return image


def test_pixels_come_in_bgr_order():
    red_pixel = b"P6 1 1 255 \xff\x00\x00"
    assert read_photo(red_pixel).tolist() == [[[0, 0, 255]]]


def test_small_faces_in_a_group_are_found_beside_a_large_one(yunet, london):
    image = np.full((900, 1400, 3), 200, np.uint8)
    image[:, :900] = resized(read_photo(london[0]), 2)
    centres = [(450, 470)]
    for number, photo in enumerate(london[4:28:4]):
        x, y = 950 + 200 * (number % 2), 100 + 250 * (number // 2)
        image[y : y + 72, x : x + 72] = cv2.resize(read_photo(photo), (72, 72), interpolation=cv2.INTER_AREA)
        centres.append((x + 36, y + 38))
    faces = find_faces(yunet, image)
    nearest = [np.abs(np.array(centres) - face.centre).max(axis=1) for face in faces]
    assert sorted(each.argmin() for each in nearest) == list(range(7))
    assert nearest[0].argmin() == 0 and all(face.width < 30 for face in faces[1:])


def test_chokepoints_tight_crops_are_found(yunet, shared):
    crops = walk(shared / "data/chokepoint/P2E.tar.xz", lambda name: name.suffix == ".pgm")
    found = [len(find_faces(yunet, read_photo(content))) for (_, content) in list(crops)[::40]]
    assert len(found) > 100 and np.mean(np.equal(found, 1)) >= 0.92


@pytest.mark.parametrize("scale", [0.4, 0.6, 1])
def test_a_second_face_beside_the_first_is_refused(portrait_of, london, scale):
    for first, second in zip(london[:24:4], london[24:48:4], strict=True):
        with pytest.raises(InputError, match="2 faces found"):
            portrait_of(beside(first, second, scale))


def test_a_bystander_far_behind_is_passed_over(yunet, portrait_of, london):
    image = beside(london[0], london[4], 0.2)
    near, far = find_faces(yunet, image)
    assert far.centre[0] > 450
    assert portrait_of(image).width == pytest.approx(near.width, rel=0.02)


def test_ordinary_photos_are_never_too_blurred(portrait_of, shared, london):
    gallery = sorted((shared / "data/scenes/gallery").glob("*/*.png"))
    orl = [photos[0] for photos in orl_faces().values()]
    widths = [portrait_of(read_photo(photo)).width for photo in [*gallery, *orl, *london[::5]]]
    assert len(widths) > 130 and min(widths) > 50


@pytest.mark.parametrize(("width", "method"), [(16, cv2.INTER_LINEAR), (16, cv2.INTER_CUBIC), (20, cv2.INTER_LANCZOS4)])
def test_an_enlarged_thumbnail_is_refused(portrait_of, london, width, method):
    for photo in london[::52]:
        thumbnail = resized(read_photo(photo), width / LONDON_WIDTH)
        with pytest.raises(InputError, match="too blurred"):
            portrait_of(cv2.resize(thumbnail, (450, 450), interpolation=method))


def test_a_tiny_face_is_refused_with_its_width(portrait_of, london):
    with pytest.raises(InputError, match=r"is 2\d px wide; enrolment needs at least 36"):
        portrait_of(resized(read_photo(london[0]), 25 / LONDON_WIDTH))
