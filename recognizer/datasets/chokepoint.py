"""ChokePoint (Wong et al., 2011) as it is downloaded or unpacked, complete or in part: face crops and ground truth."""

import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from recognizer.alignment import FACE_WIDTH, TEMPLATE
from recognizer.datasets.archives import MAX_FILE_BYTES, is_archive, walk
from recognizer.datasets.labelled import Collection, LabelledFace
from recognizer.errors import InputError
from recognizer.faces import Array
from recognizer.photos import read_photo

SEQUENCE = re.compile(r"P[12][EL]_S\d_C\d(?:\.\d)?")  # portal, entering or leaving, session, camera, half
FACE_CROP = re.compile(r"(?P<sequence>P[12][EL]_S[1-4]_(?P<camera>C\d))(?:\.\d)?/(?P<person>\d+)/\d+\.(?:pgm|PGM)$")
FRAME_ARCHIVE = re.compile(r"P[12][EL]_S\d")  # gigabytes of whole frames, with no crops or XML
CROP_SIDE = 96
CROP_EYES = np.array([[32.0, 35.0], [64.0, 35.0]])
CROP_FACE_WIDTH = float(FACE_WIDTH * np.ptp(CROP_EYES[:, 0]) / np.ptp(TEMPLATE[:2, 0]))


class Label(NamedTuple):
    frame: int
    person: str
    eyes: Array  # (2, 2), or (1, 2) in the few frames that mark only one


def read_crops(root: Path) -> Collection:
    """The face crops below `root`, in order of sequence, person and frame. A crop that is there twice counts once."""
    collection, shots, parent = Collection(), {}, root.resolve().name
    for path, content in walk(root, lambda path: _wanted(path, ".pgm")):
        if match := FACE_CROP.search(f"{parent}/{path}"):
            try:
                image = read_photo(content)[..., 0].copy()
            except InputError as error:
                collection.skipped.append(f"{path}: {error}")
                continue
            eyes = CROP_EYES * len(image) / CROP_SIDE
            shot = LabelledFace(match["person"], match["camera"], match["sequence"], image, eyes, CROP_FACE_WIDTH)
            shots[shot.sequence, shot.person, path.name] = shot
    if not shots:
        raise InputError(f"{root} has no ChokePoint face crops (P1E.tar.xz, or P1E_S1_C1/0001/00002439.pgm and so on)")
    collection.shots = [shots[key] for key in sorted(shots)]
    return collection


def read_truth(root: Path) -> dict[str, list[Label]]:
    """Labels by sequence, from one XML file or all below `root`. File names tell the halves of a sequence apart."""
    if root.suffix.lower() == ".xml" and root.is_file():
        if root.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{root} is larger than the limit of {MAX_FILE_BYTES >> 20} MB for one file")
        return {root.stem: parse_truth(root.read_bytes(), str(root))}
    files = walk(root, lambda path: _wanted(path, ".xml"))
    truth = {path.stem: parse_truth(xml, str(path)) for path, xml in files if SEQUENCE.fullmatch(path.stem)}
    if not truth:
        raise InputError(f"{root} has no ChokePoint ground truth (groundtruth.tar.xz, or P1E_S1_C1.xml and so on)")
    return truth


def parse_truth(xml: bytes, name: str) -> list[Label]:
    try:
        dataset = ElementTree.fromstring(xml)
        if dataset.tag != "dataset":
            raise ValueError("no <dataset> element")
        return [
            Label(int(frame.attrib["number"]), person.attrib["id"], np.array(eyes))
            for frame in dataset.iterfind("frame")
            for person in frame.iterfind("person")
            if (eyes := [[float(eye.attrib[axis]) for axis in "xy"] for eye in person if eye.tag.endswith("Eye")])
        ]
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{name} is not ChokePoint ground truth: {error}") from error


def _wanted(path: PurePosixPath, suffix: str) -> bool:
    return path.suffix.lower() == suffix or (is_archive(path) and not FRAME_ARCHIVE.match(path.name))
