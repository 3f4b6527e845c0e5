"""Compare the detectors on one core, and print the table of docs/detectors.md:

unshare --net --map-root-user .venv-mediapipe/bin/python benchmarks/detectors.py ../shared/data
"""

import csv
import os
import sys
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from recognizer.datasets.archives import walk
from recognizer.detection.mediapipe import MediaPipe
from recognizer.detection.search import detect_in, same_face
from recognizer.detection.stills import SURE, find_faces
from recognizer.detection.viola_jones import ViolaJones
from recognizer.detection.yunet import YuNet
from recognizer.faces import Face
from recognizer.models import ModelStore

EYES = np.array([(32, 35), (64, 35)])  # in ChokePoint's crops
WIDTHS = {"under 32": (0, 32), "32 to 63": (32, 64), "64 and more": (64, 10_000)}


def frames(path, every):
    video = cv2.VideoCapture(path)
    return {index: video.retrieve()[1] for index, _ in enumerate(iter(video.grab, False)) if index % every == 0}


def sure(faces):
    return [face for face in faces if face.confidence >= SURE]


def in_crowd(detector, crowd, truth):
    start = time.process_time()
    found = {index: sure(detector.detect(frame)) for index, frame in crowd.items()}
    cost = 1000 * (time.process_time() - start) / len(crowd)
    marks = [(true.width, any(same_face(true, face) for face in found[i])) for i in crowd for true in truth[i]]
    unmarked = sum(not any(same_face(true, face) for true in truth[i]) for i in crowd for face in found[i])
    rows = {}
    for name, (least, most) in WIDTHS.items():
        hits = [hit for width, hit in marks if least <= width < most]
        rows[f"Crowd: found, of {len(hits)} faces {name} px wide"] = f"{np.mean(hits):.2f}"
    rows[f"Crowd: detections on no marked face, in {len(crowd)} frames"] = unmarked
    return rows | {"Crowd: CPU ms for a whole 800×600 frame": f"{cost:.0f}"}


def in_tight_crops(detector, crops):
    faces = [found[0] for crop in crops if (found := find_faces(detector, crop))]
    errors = [np.linalg.norm(face.landmarks[:2] - EYES, axis=1).mean() / 32 for face in faces]
    return {
        f"Tight crops: found, of {len(crops)}": f"{len(faces) / len(crops):.2f}",
        "Tight crops: median eye error, in eye distances": f"{np.median(errors):.3f}",
        "Tight crops: median box, px": "{:.0f}×{:.0f}".format(*np.median([face.box[2:] for face in faces], axis=0)),
    }


def tilt_followed(detector, crops, degrees=10):
    def tilts(crop):
        padded = cv2.copyMakeBorder(crop, *[48] * 4, cv2.BORDER_REPLICATE)
        for turn in (0, degrees):
            turned = cv2.warpAffine(padded, cv2.getRotationMatrix2D((96, 96), -turn, 1), (192, 192))
            for face in detect_in(detector, turned, (16, 16, 160, 160), detector.comfortable / 72)[:1]:
                yield np.degrees(np.arctan2(*(face.landmarks[1] - face.landmarks[0])[::-1]))

    turns = [both[1] - both[0] for crop in crops if len(both := list(tilts(crop))) == 2]
    return {f"Degrees that the eyes turn when the picture turns by {degrees}": f"{np.median(turns):.1f}"}


def without_faces(detector, empty):
    count = sum(len(sure(detector.detect(frame))) for frame in empty.values())
    return {f"Video without faces: detections in {len(empty)} frames": count}


def main(data):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    crowd, empty = frames(data / "scenes/crowd.mp4", 8), frames(data / "videos/bottle-detection.mp4", 10)
    truth = defaultdict(list)
    for row in csv.DictReader((data / "scenes/crowd.csv").read_text().splitlines()):
        truth[int(row["frame"])].append(Face(np.array([float(row[key]) for key in "xywh"]), np.zeros((5, 2)), 1))
    files = [content for name, content in walk(data / "chokepoint/P2E.tar.xz") if name.suffix == ".pgm"]
    crops = [cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR) for content in files[::20]]
    detectors = {
        "YuNet": YuNet(ModelStore(data / "models")),
        "Viola-Jones": ViolaJones(),
        "MediaPipe": MediaPipe(data / "models/face_detection_full_range_sparse.tflite"),
    }
    columns = [
        in_crowd(each, crowd, truth)
        | without_faces(each, empty)
        | in_tight_crops(each, crops)
        | tilt_followed(each, crops)
        for each in detectors.values()
    ]
    print("| |", " | ".join(detectors), "|\n|---" + "|--:" * len(detectors) + "|")
    for row in columns[0]:
        print("|", row, "|", " | ".join(str(column[row]) for column in columns), "|")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
