"""Photos as people really save them, and the faces in them."""

import io
import unicodedata
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pillow_heif

from recognizer.detection.search import detect_in, distinct, refined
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
SEARCH_SIDES = (192, 512, 1600)  # px: a photo's longer side is searched at each, for large, usual and small faces

pillow_heif.register_heif_opener()
PIL.Image.MAX_IMAGE_PIXELS = MOST_PIXELS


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
        raise InputError(f"{name}: cannot be read ({' '.join(str(error).split())})") from None


def _as_bgr(photo: PIL.Image.Image) -> Image:
    if photo.mode.startswith(("I", "F")):  # Pillow would clip deep grey to 255 instead of scaling it
        values = np.asarray(photo, np.float32)
        white = next((level for level in (1, 255, 1023, 4095) if values.max() <= level), 65535)
        return cv2.cvtColor(cv2.convertScaleAbs(values, alpha=255 / white), cv2.COLOR_GRAY2BGR)
    if photo.has_transparency_data:
        photo = PIL.Image.alpha_composite(PIL.Image.new("RGBA", photo.size, "grey"), photo.convert("RGBA"))
    return cv2.cvtColor(np.asarray(photo if photo.mode == "RGB" else photo.convert("RGB")), cv2.COLOR_RGB2BGR)


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, or one that a file manager left behind."""
    return name.startswith(".") or name.lower() in CLUTTER


def files_below(path: Path) -> list[Path]:
    """The files in a folder and its sub-folders, without clutter. Anything but a folder stands for itself."""
    if not path.is_dir():
        return [path]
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
    people = {
        name: [p for p in files if p.suffix.lower() in SUFFIXES] for name, files in files_by_person(folder).items()
    }
    return {name: photos for name, photos in people.items() if photos}


def find_faces(detector: Detector, image: Image) -> list[Face]:
    """Return the faces in a photo, widest first, from ones that fill the frame to small ones in a group."""
    height, width = image.shape[:2]
    longer = max(height, width)
    margin = longer // 4  # detectors miss a face that has no surroundings
    found = detect_in(
        detector, image, (-margin, -margin, width + 2 * margin, height + 2 * margin), SEARCH_SIDES[0] / longer
    )
    if not any(face.width > longer / 3 and face.confidence >= SURE for face in found) or longer > SEARCH_SIDES[0]:
        for scale in sorted(
            {min(side / longer, 1 if longer > SEARCH_SIDES[1] // 2 else 2) for side in SEARCH_SIDES[1:]}
        ):
            found += detect_in(detector, image, (0, 0, width, height), scale)
    if len(found) > len(SEARCH_SIDES) * MOST_FACES or len(found := distinct(found)) > MOST_FACES:
        raise InputError(f"more than {MOST_FACES} faces in one photo")
    close = (refined(detector, image, face) for face in found)
    return sorted(distinct(face for face in close if face and face.confidence >= SURE), key=lambda face: -face.width)
