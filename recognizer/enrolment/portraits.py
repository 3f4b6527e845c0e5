"""Portraits: the part of a photo that is kept for an enrolled face, and the rules for what may become one."""

from dataclasses import dataclass

import cv2
import numpy as np

from recognizer.alignment import TEMPLATE, align
from recognizer.detection.quality import detail_width
from recognizer.detection.search import resized
from recognizer.errors import InputError
from recognizer.faces import Array, Face, Image
from recognizer.photos import as_jpeg, read_photo

LEAST_WIDTH = 36  # px: a few tiny anchors would make every blurred face match their owner
LEAST_DETAIL = 28  # px, see `detail_width`: a large face that is as blurred as a tiny one is no better
WHOLE_FACE = np.s_[24:104, 16:96]  # of an aligned crop
COARSE_BAND, FINE_BAND = (0.07, 0.12), (0.15, 0.25)  # cycles per px of the crop: a face of 24 px has none of the fine
LEAST_FINE = 0.25  # fine over coarse amplitude; sharp photos have 0.3 and more, and enlarged thumbnails about 0.2
KEPT_WIDTH = 128  # px: features never look at a face more finely than this


@dataclass(frozen=True)
class Portrait:
    jpeg: bytes
    landmarks: Array  # (5, 2) in the JPEG
    width: float  # px that the face had in the original

    def image(self) -> Image:
        return read_photo(self.jpeg)


def portrait_from_photo(image: Image, face: Face) -> Portrait:
    portrait = cut_out(image, face)
    if _is_enlarged(_checked_crop(portrait)):
        raise InputError("the face is too blurred to enrol, like an enlarged thumbnail")
    return portrait


def portrait_from_crop(crop: Image, width: float) -> Portrait:
    """Make a portrait of an aligned shot from video, whose face was `width` px wide."""
    portrait = Portrait(as_jpeg(crop), TEMPLATE, width)
    _checked_crop(portrait)
    return portrait


def cut_out(image: Image, face: Face) -> Portrait:
    left, top = np.maximum(face.centre - 1.1 * face.width, 0).astype(int).tolist()
    right, bottom = (face.centre + 1.1 * face.width).astype(int).tolist()
    scale = min(KEPT_WIDTH / face.width, 1)
    part = resized(image[top:bottom, left:right], scale)
    return Portrait(as_jpeg(part), (face.landmarks - (left, top)) * scale, face.width)


def _checked_crop(portrait: Portrait) -> Image:
    """The aligned face, unless it is too small or blurred to enrol."""
    if portrait.width < LEAST_WIDTH:
        raise InputError(f"the face is {portrait.width:.0f} px wide; enrolment needs at least {LEAST_WIDTH}")
    crop = align(portrait.image(), portrait.landmarks)
    if detail_width(crop, portrait.width) < LEAST_DETAIL:
        raise InputError("the face is too blurred to enrol")
    return crop


def _is_enlarged(crop: Image) -> bool:
    """Enlarging adds pixels but no fine detail, so the spectrum ends early."""
    grey = cv2.cvtColor(crop[WHOLE_FACE], cv2.COLOR_BGR2GRAY)
    window, frequencies = np.hanning(len(grey)), np.abs(np.fft.fftfreq(len(grey)))
    spectrum = np.fft.fft2((grey - grey.mean()) * np.outer(window, window))
    ring = np.maximum.outer(frequencies, frequencies)
    coarse, fine = (np.linalg.norm(spectrum[(low <= ring) & (ring < high)]) for low, high in (COARSE_BAND, FINE_BAND))
    return bool(fine < LEAST_FINE * coarse)
