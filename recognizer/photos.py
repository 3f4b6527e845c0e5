"""Photos as people really save them, and the faces in them."""

import io
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pillow_heif

from recognizer.detection.search import detect_in, distinct, refined, same_face
from recognizer.errors import InputError
from recognizer.faces import Detector, Face, Image

MOST_PIXELS = 120_000_000  # above the 108 megapixels of large phone sensors
MOST_FACES = 200  # in one photo or frame
FORMATS = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF", "BMP", "PPM", "GIF")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".heic", ".heif", ".avif", ".webp"}
    | {".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".pnm", ".gif"}
)
CLUTTER = frozenset({"__macosx", "@eadir", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r"})
SURE = 0.7  # detector confidence at which a face in a photo is believed
GLANCE_SIDE = 96  # px of a photo's longer side in the first search, for faces down to about a third of it
SEARCH_SIDES = (512, 1600)  # px: and in the searches for usual and for small faces
TINY_SIDE = 256  # px: a photo this small is searched enlarged
WORTH_SEARCHING = 1.2  # a search less than this much finer than the last finds nothing new
CANDIDATES_PER_FACE = 3  # detections, doubtful ones included, past which we do not stop to look closely

pillow_heif.register_heif_opener()
PIL.Image.MAX_IMAGE_PIXELS = MOST_PIXELS
warnings.filterwarnings("ignore", module=r"PIL\.")  # of a huge photo, which we refuse, or of odd metadata


def read_photo(source: Path | bytes, enough: int | None = None) -> Image:
    """Return a photo upright, in 8-bit BGR. A large JPEG may come reduced, to no fewer than `enough` px a side."""
    name = "the photo" if isinstance(source, bytes) else str(source)
    try:
        with PIL.Image.open(io.BytesIO(source) if isinstance(source, bytes) else source, formats=FORMATS) as photo:
            if photo.width * photo.height > MOST_PIXELS:
                raise PIL.Image.DecompressionBombError
            if enough:
                photo.draft(None, (enough, enough))
            PIL.ImageOps.exif_transpose(photo, in_place=True)
            return _as_bgr(photo)
    except FileNotFoundError:
        raise InputError(f"{name}: no such file") from None
    except PIL.UnidentifiedImageError:
        raise InputError(f"{name}: empty or not a photo (JPEG, PNG, HEIC, AVIF, WebP, TIFF, BMP, PGM or GIF)") from None
    except PIL.Image.DecompressionBombError:
        raise InputError(f"{name}: more than {MOST_PIXELS // 10**6} megapixels") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise InputError(f"{name}: cannot be read ({cause})") from None


def as_image(photo: Path | str | bytes | Image, enough: int | None = None) -> Image:
    if not isinstance(photo, np.ndarray):
        return read_photo(photo if isinstance(photo, bytes) else Path(photo), enough)
    if photo.dtype != np.uint8 or photo.ndim < 2 or photo.shape[2:] not in ((), (3,)) or not photo.size:
        raise InputError(f"expected 8-bit BGR or grey pixels, not {photo.dtype} of shape {photo.shape}")
    return photo if photo.ndim == 3 else cv2.cvtColor(photo, cv2.COLOR_GRAY2BGR)


def _as_bgr(photo: PIL.Image.Image) -> Image:
    if photo.mode.startswith(("I", "F")):  # Pillow would clip deep grey to 255 instead of scaling it
        values = np.asarray(photo, np.float32)
        white = next((level for level in (1, 255, 1023, 4095) if values.max() <= level), 65535)
        return cv2.cvtColor(cv2.convertScaleAbs(values, alpha=255 / white), cv2.COLOR_GRAY2BGR)
    if photo.has_transparency_data:
        photo = PIL.Image.alpha_composite(PIL.Image.new("RGBA", photo.size, "grey"), photo.convert("RGBA"))
    return cv2.cvtColor(np.asarray(photo if photo.mode == "RGB" else photo.convert("RGB")), cv2.COLOR_RGB2BGR)


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Start a refusal with the photo's path, if it has one."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}" if isinstance(source, Path | str) else str(error)) from None


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not is_clutter(path.name) and path.is_file()


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, or one that a file manager left behind."""
    return name.startswith(".") or name.lower() in CLUTTER


def files_below(path: Path) -> list[Path]:
    """The files in a folder and its sub-folders, without clutter."""
    return sorted(p for p in path.rglob("*") if p.is_file() and not any(map(is_clutter, p.relative_to(path).parts)))


def files_by_person(folder: Path) -> dict[str, list[Path]]:
    """Map the name of each sub-folder to all the files below it."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    people: dict[str, list[Path]] = {}
    for person in sorted(folder.iterdir()):
        if person.is_dir() and not is_clutter(person.name):
            people.setdefault(unicodedata.normalize("NFC", person.name), []).extend(files_below(person))
    return people


def photos_by_person(folder: Path) -> dict[str, list[Path]]:
    """Map the name of each sub-folder that has photos to those photos."""
    people = {name: list(filter(is_photo, files)) for name, files in files_by_person(folder).items()}
    return {name: photos for name, photos in people.items() if photos}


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
