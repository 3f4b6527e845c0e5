"""Photos as people really save them."""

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

from recognizer.errors import InputError
from recognizer.faces import Image

MOST_PIXELS = 120_000_000  # above the 108 megapixels of large phone sensors
FORMATS = ("JPEG", "PNG", "HEIF", "AVIF", "WEBP", "TIFF", "BMP", "PPM", "GIF")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".heic", ".heif", ".avif", ".webp"}
    | {".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".pnm", ".gif"}
)
CLUTTER = frozenset({"__macosx", "@eadir", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r"})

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


def as_jpeg(image: Image, quality: int = 95) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
