"""Make the development scenes on which small-face settings are chosen, so that the far-* scenes only report.

    python -m benchmarks.development FOLDER

They mirror far-*, with the portals swapped: ChokePoint P1E face tracks, small and dim, pasted on a still backdrop,
and one P2E crop for each enrolled person. The people are largely the same; the day, place and cameras are not.
Each camera also has a scene of middling faces, and a pair like approach-* and tiny-*.
"""

import csv
import sys
from itertools import groupby
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.common import DATA
from recognizer.datasets.chokepoint import CROP_FACE_WIDTH, read_crops

SIZE = (320, 240)
FAR_WIDTHS = (14, 23)  # px: smaller than far-*, because this portal is better lit
MIDDLING_WIDTHS = {"C1": (16, 32), "C2": (22, 50), "C3": (18, 40)}
APPROACH_WIDTHS, TINY_WIDTHS = (13, 56), (11.5, 18)
EXPOSURE = 0.65
GAP_FRAMES = 18


def write_gallery(folder: Path, people: list[str]) -> None:
    shots = [shot for shot in read_crops(DATA / "chokepoint/P2E.tar.xz").shots if shot.sequence == "P2E_S2_C2"]
    for person in people:
        if theirs := [shot for shot in shots if shot.person == person]:
            (folder / person).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(folder / person / "1.png"), theirs[len(theirs) * 2 // 3].image)


def write_scene(path: Path, walks: list[list], widths: tuple[int, int]) -> None:
    random = np.random.default_rng(0)
    backdrop = cv2.resize(random.uniform(50, 150, (6, 8)), SIZE, interpolation=cv2.INTER_CUBIC)
    with av.open(str(path), "w") as video, path.with_suffix(".csv").open("w", newline="") as file:
        stream = video.add_stream("libx264", 10, options={"crf": "26", "preset": "fast"})
        stream.cctx.width, stream.cctx.height = SIZE
        truth, frame = csv.writer(file), 0
        truth.writerow(["frame", "visit", "person", "x", "y", "w", "h"])
        for visit, walk in enumerate(walks):
            start, end = random.uniform((60, 50), (260, 190), (2, 2))
            for step in range(-GAP_FRAMES, len(walk)):
                image = backdrop.copy()
                if step >= 0:
                    along = step / len(walk)
                    width, centre = np.interp(along, (0, 1), widths), start + (end - start) * along * 0.6
                    paste(image, walk[step].image * EXPOSURE, centre, width)
                    box = np.round([*(centre - (width / 2, width * 0.65)), width, width * 1.3]).astype(int)
                    truth.writerow([frame, visit, walk[0].person, *box])
                noisy = np.clip(image + random.normal(0, 1.5, image.shape), 0, 255).astype(np.uint8)
                video.mux(stream.encode(av.VideoFrame.from_ndarray(noisy, "gray")))
                frame += 1
        video.mux(stream.encode())


def paste(image, crop, centre, width) -> None:
    side = round(len(crop) * width / CROP_FACE_WIDTH)
    axis = np.linspace(-1, 1, side)
    opacity = np.clip((1.08 - np.hypot(axis / 0.92, axis[:, None])) * 7, 0, 1)
    left, top = np.round(centre - side / 2).astype(int)
    patch = image[top : top + side, left : left + side]
    patch += opacity * (cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA) - patch)


def main(folder: Path) -> None:
    shots = read_crops(DATA / "chokepoint/P1E.tar.xz").shots
    people = sorted({shot.person for shot in shots})
    write_gallery(folder / "gallery", people[::2])
    write_gallery(folder / "other-gallery", people[1::2])
    walks = [list(walk) for _, walk in groupby(shots, lambda shot: (shot.sequence, shot.person))]
    for camera, middling in MIDDLING_WIDTHS.items():
        for kind, widths, sessions in (
            ("far", FAR_WIDTHS, "1234"),
            ("middling", middling, "1234"),
            ("approach", APPROACH_WIDTHS, "12"),
            ("tiny", TINY_WIDTHS, "34"),
        ):
            theirs = [walk for walk in walks if walk[0].camera == camera and walk[0].sequence[5] in sessions]
            write_scene(folder / f"dev-{kind}-{camera.lower()}.mp4", theirs, widths)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
