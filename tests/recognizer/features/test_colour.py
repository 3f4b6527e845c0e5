"""Each network gets its colour channels in the order that it was trained on. Both work on with them swapped, only
worse, so the reference is OpenCV's own wrapper of the same file."""

import cv2
import numpy as np
import onnx
import pytest

from recognizer.alignment import align
from recognizer.detection.stills import find_faces
from recognizer.detection.yunet import YuNet
from recognizer.features.embedding import BUILT_IN, Embedding
from recognizer.models import SFACE, YUNET, ModelStore


@pytest.fixture(scope="module")
def photos(shared):
    return [cv2.imread(photo) for photo in sorted((shared / "data/london").glob("*/neutral_front.jpg"))[::12]]


def swapped(image):
    return image[..., ::-1].copy()


def test_yunet_agrees_with_opencvs_only_when_the_channels_are_not_swapped(models, photos):
    ours, theirs = YuNet(ModelStore(models)), cv2.FaceDetectorYN.create(models / YUNET.name, "", (128, 128), 0.2)
    images = [cv2.resize(photo, (128, 128), interpolation=cv2.INTER_AREA) for photo in photos]
    confidence = np.array([ours.detect(image)[0].confidence for image in images])
    same, other = (
        np.abs(confidence - [theirs.detect(image)[1][:, -1].max() for image in each]).mean()
        for each in (images, map(swapped, images))
    )
    assert same < other / 3


def test_sface_agrees_with_opencvs_only_when_the_channels_are_not_swapped(models, photos, tmp_path):
    model = onnx.load(models / SFACE.name)
    del model.graph.input[1:]  # former weights, on which OpenCV fails
    onnx.save(model, tmp_path / "sface.onnx")
    theirs, detector = cv2.FaceRecognizerSF.create(tmp_path / "sface.onnx", ""), YuNet(ModelStore(models))
    crops = [align(photo, find_faces(detector, photo)[0].landmarks) for photo in photos]
    for crop, vector in zip(crops, Embedding(BUILT_IN["sface"], ModelStore(models)).transform(crops), strict=True):
        same, other = (cv2.normalize(theirs.feature(each), None)[0] @ vector for each in (crop, swapped(crop)))
        assert same > max(other, 0.9)
