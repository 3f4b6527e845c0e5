"""A photo as people really save it gives the same person and the same upright box as the clean one."""

import io
import shutil
import unicodedata

import cv2
import numpy as np
import PIL.Image
import pytest
from PIL.ExifTags import Base
from PIL.Image import Transpose

from recognizer.core.samples import orl_faces
from stream.api import Farface

PERSON = "ORL s11"
STORED_AS = {  # how a camera stores the pixels, by the EXIF orientation that turns them upright
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_90,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_270,
}
SLACK = 8  # px, of a face 100 px high: a box moves a little with its surroundings
LARGE = 24  # times the clean photo's sides, for 52 megapixels


def clean(subject="s11", number=3):
    """A tinted face, off centre in an oblong photo, so that any turn or flip moves its box."""
    face = PIL.Image.open(orl_faces()[subject][number])
    photo = PIL.Image.new("RGB", (360, 252), (70, 80, 90))
    photo.paste(PIL.Image.merge("RGB", [face.point(lambda v, k=k: v * k) for k in (1, 0.85, 0.75)]), (40, 30))
    return photo


def saved(photo, kind, **options):
    photo.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def turned(photo, kind, orientation):
    exif = PIL.Image.Exif()
    exif[Base.Orientation] = orientation
    return saved(photo.transpose(STORED_AS[orientation]), kind, exif=exif.tobytes(), quality=90)


def deep(photo, white):
    return PIL.Image.fromarray((np.asarray(photo.convert("L")) * (white / 255)).astype(np.uint16))


def sixteen_bit_colour(photo):
    return cv2.imencode(".png", np.asarray(photo)[..., ::-1].astype(np.uint16) * 257)[1].tobytes()


def cut_out(photo):
    """Another face lies in the transparent part, where nobody who opens the file would see it."""
    photo.paste(PIL.Image.open(orl_faces()["s13"][3]), (240, 100))
    alpha = PIL.Image.new("L", photo.size)
    alpha.paste(255, (0, 0, 200, 252))
    photo.putalpha(alpha)
    return photo


def enlarged(photo):
    return photo.resize((photo.width * LARGE, photo.height * LARGE), PIL.Image.Resampling.BILINEAR)


FORMS = {
    **{f"EXIF orientation {n}": lambda photo, n=n: turned(photo, "JPEG", n) for n in STORED_AS},
    **{f"turned {kind}": lambda photo, kind=kind: turned(photo, kind, 6) for kind in ("HEIF", "WEBP", "PNG", "AVIF")},
    **{kind: lambda photo, kind=kind: saved(photo, kind) for kind in ("HEIF", "WEBP", "TIFF", "BMP", "GIF", "PPM")},
    "progressive": lambda photo: saved(photo, "JPEG", progressive=True),
    "damaged EXIF": lambda photo: saved(photo, "JPEG", exif=b"Exif\0\0MM\0*\0\0\0\x08\xff\xff\x01"),
    "with a second picture": lambda photo: saved(photo, "MPO", save_all=True, append_images=[clean("s13")]),
    "CMYK": lambda photo: saved(photo.convert("CMYK"), "JPEG"),
    "CMYK TIFF": lambda photo: saved(photo.convert("CMYK"), "TIFF"),
    "grey": lambda photo: saved(photo.convert("L"), "JPEG"),
    "16-bit grey": lambda photo: saved(deep(photo, 65535), "PNG"),
    "12 bits in 16": lambda photo: saved(deep(photo, 4095), "TIFF"),
    "16-bit colour": sixteen_bit_colour,
    "transparent": lambda photo: saved(cut_out(photo), "PNG"),
    "transparent grey": lambda photo: saved(cut_out(photo).convert("LA"), "PNG"),
    "transparent WebP": lambda photo: saved(cut_out(photo), "WEBP", exact=True),
}


@pytest.fixture(scope="module", params=["classic", "neural"])
def farface(request, material, _enrolled_once):
    models = request.getfixturevalue("models") if request.param == "neural" else None
    with Farface(_enrolled_once(material.gallery, models, request.param), profile=request.param, models=models) as api:
        yield api


@pytest.fixture(scope="module")
def box(farface):
    (match,) = farface.identify(saved(clean(), "PNG"))
    x, y, width, height = match.box
    assert match.person == PERSON
    assert (x + width / 2, y + height / 2) == pytest.approx((86, 92), abs=12)  # where it was pasted
    return np.array(match.box)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")  # pytest sets our own filter aside
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_person_and_box(farface, box, form):
    (match,) = farface.identify(FORMS[form](clean()))
    assert match.person == PERSON
    assert match.box == pytest.approx(box, abs=SLACK)


def test_fifty_megapixels_give_the_same_person_and_box(farface, box):
    (match,) = farface.identify(saved(enlarged(clean()), "JPEG"))
    assert match.person == PERSON
    assert np.divide(match.box, LARGE) == pytest.approx(box, abs=SLACK)


def test_a_face_that_fills_the_frame_gives_the_same_person_and_box(farface, box):
    x, y, width, height = box.tolist()
    (match,) = farface.identify(
        saved(clean().crop((x, y, x + width, y + height)).resize((width * 8, height * 8)), "PNG")
    )
    assert match.person == PERSON
    assert np.divide(match.box, 8) == pytest.approx((0, 0, width, height), abs=2 * SLACK)


def test_a_folder_as_people_keep_it_enrols_each_photo_once(command, models, tmp_path):
    farface, folder = command(models=models), tmp_path / "사진 & fotos" / "Мои"
    zoe, korean = "Zoë Ångström", "김민준"
    files = {
        f"{zoe}/IMG_1.HEIC": turned(clean("s11", 0), "HEIF", 6),
        f"{zoe}/IMG_1 copy.HEIC": turned(clean("s11", 0), "HEIF", 6),
        f"{unicodedata.normalize('NFD', zoe)}/2019/été.JPG": turned(enlarged(clean("s11", 1)), "JPEG", 8),
        f"{unicodedata.normalize('NFD', korean)}/写真.WebP": saved(clean("s13", 0), "WEBP"),
        f"{korean}/thumb.jpg": saved(clean("s13", 1).reduce(3), "JPEG"),
        f"{zoe}/._IMG_1.HEIC": b"\0\5\26\7",
        f"{zoe}/Thumbs.db": b"\xd0\xcf",
        ".DS_Store": b"",
    }
    hidden = [f"{zoe}/.hidden.jpg", f"{zoe}/.thumbnails/1.jpg", f"{zoe}/@eaDir/IMG_1/SYNOPHOTO_THUMB_M.jpg"]
    files |= dict.fromkeys([*hidden, "__MACOSX/1.jpg", ".Trash/1.jpg"], saved(clean("s16", 0), "JPEG"))
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)

    done = farface("enroll", folder)
    assert done.stdout == "Enrolled 3 photos of 2 people; 1 already enrolled.\n"
    (complaint,) = done.stderr.splitlines()
    assert "thumb.jpg" in complaint and "needs at least 36" in complaint
    shutil.rmtree(folder)
    with farface.api() as api:
        assert [(person.id, person.name, person.photos) for person in api.people()] == [(1, zoe, 2), (2, korean, 1)]
        named = [api.identify(saved(clean(subject), "PNG"))[0].person for subject in ("s11", "s13", "s16")]
    assert named == [zoe, korean, None]
