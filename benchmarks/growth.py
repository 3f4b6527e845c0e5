"""How cost grows with the job, and how long each interface takes.

python -m benchmarks.growth [gallery] [video] [interfaces]
"""

import shutil
import statistics
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.commands import FARFACE, ffmpeg, measure, table_head, table_row
from benchmarks.common import DATA, MODELS, SCENES
from benchmarks.replay import findings, photos, profile
from recognizer.adaptation.records import Shots
from recognizer.decision.camera import CameraRecognizer
from recognizer.enrolment.gallery import Gallery
from stream.api import Farface
from stream.tracking.findings import Shot

CROWD, GALLERY = SCENES / "crowd.mp4", SCENES / "gallery"
PORTRAIT = DATA / "london/001/neutral_front.jpg"


def seconds(work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def gallery(_: Path) -> None:
    """The added people are the real templates with their coordinates shuffled: they cost what real ones would."""
    table_head(
        "People", "First decision", "Deciding a track: median", "Slowest of 100", "Deciding and learning: median"
    )
    real, tracks = np.array([templates for *_, templates in photos(GALLERY)]), {}
    for sign, described in findings(SCENES / "far-c2.mp4"):
        if isinstance(sign, Shot):
            tracks.setdefault(sign.track, []).append((described.row, sign.box[2], sign.quality))
    visits = [Shots(*map(np.array, zip(*shots, strict=True))) for shots in tracks.values()][:101]
    random = np.random.default_rng(0)
    for people in (10, 1000, 10_000):
        made = [real[n % len(real)][:, random.permutation(real.shape[2])] for n in range(people)]
        enrolled = Gallery(profile().calibration, np.arange(people), np.array([*real, *made][:people]))
        camera, deciding, learning = CameraRecognizer(enrolled, 0.01, adapt=True), [], []
        for number, shots in enumerate(visits):
            deciding.append(seconds(lambda: camera.judge(shots, {})))  # noqa: B023
            learning.append(seconds(lambda: camera.conclude(str(number), shots, None, {}, [])))  # noqa: B023
        figures = deciding[0], statistics.median(deciding), max(deciding[1:]), statistics.median(learning)
        table_row(f"{people:,}", *(f"{1000 * figure:.1f} ms" for figure in figures))


def video(folder: Path) -> None:
    table_head("Input, from the crowd", "CPU, all processes", "Of which decoding", "Largest process")
    measure(FARFACE, "enroll", GALLERY, "--data", folder / "enrolled")

    def row(label: str, clip: Path, copies: int = 1) -> None:
        data = shutil.copytree(folder / "enrolled", Path(tempfile.mkdtemp(dir=folder), "data"))
        (data / "c.toml").write_text("".join(f"[cameras.c{n}]\nsource = '{clip}'\n" for n in range(copies)))
        cost = measure(FARFACE, "run", "--config", data / "c.toml", "--data", data)
        decoding = measure("ffmpeg", "-v", "error", "-threads", 1, "-i", clip, "-f", "null", "-").cpu * copies
        table_row(label, f"{cost.cpu:.1f} s", f"{decoding:.1f} s", f"{cost.megabytes:.0f} MB")

    for label, size in (("480p", "640:480"), ("1080p", "1440:1080"), ("4K", "2880:2160")):
        clip = folder / f"{label}.mp4"
        ffmpeg("-ss", 8, "-t", 8, "-i", CROWD, "-vf", f"scale={size}", "-preset", "ultrafast", "-crf", 26, clip)
        row(f"8 s at {label}", clip)
    ffmpeg("-stream_loop", 9, "-i", folder / "480p.mp4", "-c", "copy", folder / "long.mp4")
    row("80 s at 480p", folder / "long.mp4")
    for cameras in (4, 32):
        row(f"8 s at 480p on {cameras} cameras", folder / "480p.mp4", cameras)


def interfaces(folder: Path) -> None:
    table_head("Call", "Wall time")
    with tarfile.open(DATA / "lfw-subset.tar") as archive:
        archive.extractall(folder / "lfw", filter="data")
    lfw, large = next((folder / "lfw").rglob("*.jpg")).parent.parent, folder / "large.jpg"
    cv2.imwrite(str(large), cv2.resize(cv2.imread(str(PORTRAIT)), (3500, 3500), interpolation=cv2.INTER_CUBIC))
    few, many = ("--data", folder / "few"), ("--data", folder / "many")
    calls = {
        "`farface --help`": ["--help"],
        "`enroll`, 1 photo": ["enroll", "--name", "001", PORTRAIT, *few],
        "`enroll`, 15 photos": ["enroll", GALLERY, *few],
        "`enroll`, 408 photos of 450 px": ["enroll", DATA / "london", *many],
        "`enroll`, 1,200 photos of 250 px": ["enroll", lfw, *many],
        "`identify`, 1 photo": ["identify", PORTRAIT, *few],
        "`identify`, 1 photo of 12 megapixels": ["identify", large, *few],
        "`identify`, 102 photos against both sets": [
            "identify",
            *(DATA / "london").glob("*/smiling_front.jpg"),
            *many,
        ],
        "`run` on three frames": ["run", folder / "opening.mp4", *few],
    }
    ffmpeg("-i", CROWD, "-frames:v", 3, folder / "opening.mp4")
    for label, words in calls.items():
        table_row(label, f"{measure(FARFACE, *words).wall:.2f} s")
    with Farface(folder / "few", models=MODELS) as farface:
        table_row("`Farface.identify`, first call", f"{seconds(lambda: farface.identify(PORTRAIT)):.2f} s")
        for label, photo in (("450 px", PORTRAIT), ("12 megapixels", large)):
            times = [seconds(lambda: farface.identify(photo)) for _ in range(9)]  # noqa: B023
            table_row(f"`Farface.identify`, {label}", f"{1000 * statistics.median(times):.0f} ms")
        table_row("`Farface.watch`, the crowd's 27 s", f"{seconds(lambda: list(farface.watch(CROWD))):.1f} s")


if __name__ == "__main__":
    for part in (video, gallery, interfaces):  # video first: a child reports our own peak memory if that is larger
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
