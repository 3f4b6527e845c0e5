"""Finding the faces in a photo."""

from recognizer.detection.search import detect_in, distinct, refined, same_face
from recognizer.errors import InputError
from recognizer.faces import Detector, Face, Image

MOST_FACES = 200  # in one photo or frame
SURE = 0.7  # detector confidence at which a face in a photo is believed
GLANCE_SIDE = 96  # px of a photo's longer side in the first search, for faces down to about a third of it
SEARCH_SIDES = (512, 1600)  # px: and in the searches for usual and for small faces
TINY_SIDE = 256  # px: a photo this small is searched enlarged
WORTH_SEARCHING = 1.2  # a search less than this much finer than the last finds nothing new
CANDIDATES_PER_FACE = 3  # detections, doubtful ones included, past which we do not stop to look closely


def find_faces(detector: Detector, image: Image, least_share: float = 0) -> list[Face]:
    """Return the faces in a photo, widest first, from ones that fill the frame to small ones in a group.

    Faces under `least_share` of the widest one's width are left out, which saves most of the search.
    """
    height, width = image.shape[:2]
    longer = max(height, width)
    faces = _with(detector, image, [], _glance(detector, image))
    searched = GLANCE_SIDE / longer
    for side in SEARCH_SIDES:
        least = max(least_share * faces[0].width if faces else 0, 1)
        scale = min(side / longer, 2 if longer <= TINY_SIDE else 1, detector.smallest / least)
        if scale > WORTH_SEARCHING * searched:
            faces, searched = (
                _with(detector, image, faces, detect_in(detector, image, (0, 0, width, height), scale)),
                scale,
            )
    return [face for face in faces if face.width >= least_share * faces[0].width]


def _glance(detector: Detector, image: Image) -> list[Face]:
    """The large faces. The photo gets a margin, because detectors miss a face that has no surroundings."""
    height, width = image.shape[:2]
    margin, middle = max(height, width) // 6, (width // 4, height // 4, width // 2, height // 2)
    region = -margin, -margin, width + 2 * margin, height + 2 * margin
    return detect_in(detector, image, region, GLANCE_SIDE / max(height, width), middle)


def _with(detector: Detector, image: Image, known: list[Face], found: list[Face]) -> list[Face]:
    """The known faces and those newly found that a close look confirms, widest first."""
    if len(found) > CANDIDATES_PER_FACE * MOST_FACES:
        raise _too_many()
    faces = list(known)
    for face in found:
        if any(same_face(face, other) for other in faces):
            continue
        close = refined(detector, image, face)
        if close and close.confidence >= SURE:
            faces.append(close)
        elif face.confidence >= SURE and face.width > max(image.shape[:2]) / 2:  # a close look is mostly margin
            faces.append(face)
        if len(faces) > MOST_FACES:
            raise _too_many()
    return sorted(distinct(faces), key=lambda face: -face.width)


def _too_many() -> InputError:
    return InputError(f"more than {MOST_FACES} faces in one photo")
