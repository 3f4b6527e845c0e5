"""What every data set is read into: labelled faces, and how to get one from a photo."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from recognizer.alignment import TEMPLATE, align
from recognizer.detection.stills import find_faces
from recognizer.errors import InputError
from recognizer.faces import Array, Detector, Image
from recognizer.photos import read_photo


@dataclass(frozen=True, slots=True)
class LabelledFace:
    person: str
    camera: str
    sequence: str  # the recording that it belongs to, if any
    image: Image  # aligned on demand: a data set's grey crops take a quarter of the memory
    landmarks: Array
    width: float  # px of the face in the source

    def crop(self) -> Image:
        return align(self.image, self.landmarks)


@dataclass
class Collection:
    shots: list[LabelledFace] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # one line for each photo that gave no shot

    def add_photo(self, detector: Detector, source: Path | bytes, name: str, person: str, camera: str = "") -> None:
        """Add a photo's subject: the face that is largest and nearest to the middle."""
        try:
            image = read_photo(source)
            faces = find_faces(detector, image)
        except InputError as error:
            self.skipped.append(str(error) if isinstance(source, Path) else f"{name}: {error}")
            return
        if not faces:
            self.skipped.append(f"{name}: no face found")
            return
        middle = np.array(image.shape[1::-1]) / 2
        face = max(faces, key=lambda face: face.width - float(np.linalg.norm(face.centre - middle)))
        self.shots.append(LabelledFace(person, camera, "", align(image, face.landmarks), TEMPLATE, face.width))
