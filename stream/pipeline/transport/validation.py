"""Whether a well-formed message from a worker makes sense, so that a senseless one cannot end the hub.

Each comparison is written so that NaN fails it.
"""

import io
from collections.abc import Callable

import numpy as np
import PIL.Image

from recognizer.alignment import CROP
from recognizer.faces import Array
from stream.pipeline.transport.messages import Decided, Described, Finding
from stream.sources.frames import Box
from stream.tracking.findings import Picture, Shot, TrackEnd, TrackPause

MOST_SECONDS = 1e10  # either side of 1970: about 300 years
MOST_NUMBER = 1 << 53  # the largest that JSON readers keep exact
MOST_COORDINATE = 1 << 16  # px


def is_valid_finding(finding: Finding) -> bool:
    match finding:
        case Shot():
            return (
                _is_crop(finding.crop)
                and _are_times(finding.start, finding.moment, finding.offset or 0)
                and 0 <= finding.frame < MOST_NUMBER
                and 0 <= finding.track < MOST_NUMBER
                and 0 < finding.quality <= 1
                and _is_box(finding.box)
                and _is_box(finding.source_box or finding.box)
            )
        case TrackPause():
            return _are_times(finding.end)
        case TrackEnd():
            are_crops = all(_is_crop(crop) and 0 < width < CROP for crop, width in finding.small)
            return _are_times(finding.end) and are_crops and (finding.scene is None or _is_jpeg(finding.scene))
        case Picture():
            boxes = finding.boxes.values()
            return (
                _are_times(finding.time)
                and 0 < finding.scale <= 1
                and all(map(_is_box, boxes))
                and _is_jpeg(finding.jpeg)
            )
    return True


def is_valid_description(answer: Described, size: int) -> bool:
    row, is_length = answer.row, 0 <= answer.length < MOST_NUMBER
    return is_length and row.shape == (size,) and row.dtype.kind == "f" and bool(np.isfinite(row).all())


def is_valid_answer(answer: Decided, shots: int, is_known: Callable[[int], bool]) -> bool:
    verdict, evidence = answer.verdict, answer.evidence
    if evidence and not (
        {"row", "facts"} <= evidence.keys() and (evidence["row"].ndim, evidence["facts"].shape) == (1, (3,))
    ):
        return False
    if answer.wants and not 0 < answer.wants.widths[0] <= answer.wants.widths[1] < CROP:
        return False
    known = all(person is None or is_known(person) for person in (verdict.person, verdict.likely))
    return 0 <= verdict.best_shot < shots and 0 <= verdict.score <= 1 and known


def _is_crop(crop: Array) -> bool:
    return crop.shape == (CROP, CROP, 3) and crop.dtype == np.uint8


def _are_times(*seconds: float) -> bool:
    return all(abs(each) < MOST_SECONDS for each in seconds)


def _is_box(box: Box) -> bool:
    return max(map(abs, box)) < MOST_COORDINATE and min(box[2:]) > 0


def _is_jpeg(jpeg: bytes) -> bool:
    try:
        with PIL.Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
            image.draft("L", (1, 1))  # reads all of it, at a fraction of the cost
            image.load()
    except OSError, PIL.Image.DecompressionBombError:
        return False
    return True
