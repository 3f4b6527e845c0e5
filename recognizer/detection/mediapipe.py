"""MediaPipe's BlazeFace detector, an optional extra. The library sends usage metrics to Google: docs/detectors.md."""

import weakref
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from recognizer.alignment import TEMPLATE
from recognizer.detection.landmarks import Landmarker, guess
from recognizer.detection.search import distinct
from recognizer.errors import InputError
from recognizer.faces import Array, Face, Image

TILE = 320  # px: the model shrinks whatever it is given to 192 px, so a large image is also searched in tiles
OVERLAP = 96  # px between tiles; a wider face shows up in the whole image
LEAST_SCORE = 0.5  # MediaPipe's default
CONFIDENCE_POWER = 0.7  # its scores run lower than YuNet's: a clear face at 0.6 becomes 0.7
KEYPOINTS = np.vstack([TEMPLATE[:3], TEMPLATE[3:].mean(axis=0)])  # BlazeFace marks the mouth's centre, not its corners


class MediaPipe:
    smallest = 32
    comfortable = 64

    def __init__(self, model_path: Path) -> None:
        if not Path(model_path).is_file():
            raise InputError(f"{model_path}: no such file (MediaPipe needs a BlazeFace .tflite model)")
        try:
            import mediapipe

            options = mediapipe.tasks.vision.FaceDetectorOptions(
                mediapipe.tasks.BaseOptions(model_asset_buffer=Path(model_path).read_bytes()),
                min_detection_confidence=LEAST_SCORE,
            )
            self._model = mediapipe.tasks.vision.FaceDetector.create_from_options(options)
        except (ImportError, OSError) as error:
            raise InputError(
                f"MediaPipe needs farface's `mediapipe` extra and the system's libGL, libEGL and libGLESv2 ({error})"
            ) from None
        except RuntimeError, ValueError:
            raise InputError(f"{model_path}: not a BlazeFace model that MediaPipe can load") from None
        weakref.finalize(self, self._model.close)  # left to its own destructor, it prints a traceback at exit
        self._library = mediapipe
        self._landmarker = Landmarker()

    def detect(self, image: Image) -> list[Face]:
        rgb, grey = cv2.cvtColor(image, cv2.COLOR_BGR2RGB), cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        found = self._keypoints(rgb)
        if max(grey.shape) > TILE:
            for y, x in product(*map(_tile_starts, grey.shape)):
                tile = rgb[y : y + TILE, x : x + TILE]
                found += [(np.add(points, (x, y)), score) for points, score in self._keypoints(tile)]
        return distinct(
            self._landmarker.face(grey, guess(points, KEYPOINTS), score**CONFIDENCE_POWER) for points, score in found
        )

    def _keypoints(self, rgb: Image) -> list[tuple[Array, float]]:
        picture = self._library.Image(self._library.ImageFormat.SRGB, np.ascontiguousarray(rgb))
        return [
            (np.array([(p.x, p.y) for p in face.keypoints[:4]]) * rgb.shape[1::-1], face.categories[0].score)
            for face in self._model.detect(picture).detections
        ]


def _tile_starts(length: int) -> Array:
    last = max(length - TILE, 0)
    return np.linspace(0, last, -(-last // (TILE - OVERLAP)) + 1, dtype=int)
