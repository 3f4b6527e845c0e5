"""Viola and Jones's detector (2001), from the cascade that OpenCV's wheel carries. It needs no download."""

from pathlib import Path

import cv2
import numpy as np

from recognizer.alignment import TEMPLATE
from recognizer.detection.landmarks import Landmarker, guess
from recognizer.detection.search import distinct, is_part
from recognizer.faces import Face, Image

CASCADE = Path(cv2.__file__).parent / "data/haarcascade_frontalface_default.xml"  # the fastest, and the least fooled
SCALE_STEP = 1.2  # between window sizes; 1.1 costs 70% more and finds few more faces
EVEN_ODDS = 2  # windows that agree on a face for a confidence of 0.5; clutter seldom gathers 5, which gives 0.7
EYES_IN_WINDOW = np.array([[0.315, 0.39], [0.685, 0.39]])  # shares of its side


class ViolaJones:
    smallest = 32
    comfortable = 48

    def __init__(self) -> None:
        self._cascade = cv2.CascadeClassifier(str(CASCADE))
        self._landmarker = Landmarker()

    def detect(self, image: Image) -> list[Face]:
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        windows, votes = self._cascade.detectMultiScale2(grey, SCALE_STEP, minNeighbors=EVEN_ODDS - 1)
        faces = []
        # Sorted, because OpenCV's threads return the windows in any order.
        for (x, y, side, _), count in sorted(zip(map(tuple, windows), map(int, votes), strict=True)):
            rough = guess(EYES_IN_WINDOW * side + (x, y), TEMPLATE[:2])
            faces.append(self._landmarker.face(grey, rough, count / (count + EVEN_ODDS)))
        return [face for face in distinct(faces) if not any(is_part(face, other) for other in faces)]
