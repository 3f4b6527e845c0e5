"""The demo's material: a gallery and a short clip, made from the ORL faces."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import av
import cv2
import numpy as np

from recognizer.core.samples import orl_faces
from recognizer.faces import Image
from recognizer.photos import read_photo

VISITORS = 8  # every other one is enrolled
ENROLLED_PHOTOS = 3
SIZE = (640, 360)
RATE = 15  # frames a second
WALK_FRAMES, STAGGER_FRAMES = 45, 24
NEAR, FAR = (44, 100), (17, 17)  # px: a head's width at the start and the end of a walk
SHADOW = 0  # share of the light on the far side of the regular's face
REGULAR = ("s5", 7, 9)  # a subject, and two photos of his that look unlike from afar: one to enrol, and one to show


def make_material(folder: Path, with_regular: bool = False) -> tuple[Path, Path, list[str]]:
    """Write a gallery and a clip that shows other photos than the enrolled ones. Also return who walks by.

    The regular passes far away at the start. At the end he walks up, and then passes far away again.
    """
    subjects = sorted((name, photos) for name, photos in orl_faces().items() if len(photos) > ENROLLED_PHOTOS + 3)
    gallery, clip, walks, visitors = folder / "gallery", folder / "hall.mp4", [], []

    def add(subject: str, enrolled: Sequence[Path], shown: Sequence[Path]) -> None:
        visitors.append(f"ORL {subject}")
        walks.append([read_photo(photo) for photo in shown])
        for photo in enrolled:
            (gallery / visitors[-1]).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photo, gallery / visitors[-1] / photo.name)

    for number, (subject, photos) in enumerate(subjects[:VISITORS]):
        add(subject, [] if number % 2 else photos[:ENROLLED_PHOTOS], photos[ENROLLED_PHOTOS:][:4])
    if with_regular:
        subject, enrolled, shown = REGULAR
        add(subject, [orl_faces()[subject][enrolled]], [orl_faces()[subject][shown]])
        walks[-1] = [(photo * np.linspace(1, SHADOW, photo.shape[1])[:, None]).astype(np.uint8) for photo in walks[-1]]
        write_clip(clip, [walks[-1], *walks, [], walks[-1]], far=(0, len(walks) + 2))
    else:
        write_clip(clip, walks)
    return gallery, clip, visitors


def write_clip(path: Path, walks: list[list[Image]], far: Sequence[int] = ()) -> None:
    """Film people who walk towards the camera, left and right in turn, each showing their photos one by one.

    The walks whose numbers are in `far` stay far away.
    """
    backdrop = np.broadcast_to(np.linspace(70, 40, SIZE[1])[:, None, None], (SIZE[1], SIZE[0], 3)).astype(np.uint8)
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream("libx264", RATE, options={"preset": "veryfast", "crf": "20"})
        stream.cctx.width, stream.cctx.height = SIZE
        for index in range(len(walks) * STAGGER_FRAMES + WALK_FRAMES):
            image = backdrop.copy()
            for number, photos in enumerate(walks):
                along = (index - RATE // 2 - number * STAGGER_FRAMES) / WALK_FRAMES
                if photos and 0 <= along < 1:
                    centre = SIZE[0] / 2 + (-1) ** number * (70 + 150 * along), 100 + 130 * along
                    width = float(np.interp(along, (0, 1), FAR if number in far else NEAR))
                    _paste(image, photos[int(along * len(photos))], centre, width)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())


def _paste(image: Image, head: Image, centre: tuple[float, float], width: float) -> None:
    head = cv2.resize(head, None, fx=width / head.shape[1], fy=width / head.shape[1], interpolation=cv2.INTER_AREA)
    height, across = head.shape[:2]
    rows, columns = np.abs(np.linspace(-1, 1, height))[:, None], np.abs(np.linspace(-1, 1, across))
    opacity = np.clip((1.05 - (rows**4 + columns**4) ** 0.25) * 8, 0, 1)[..., None]
    top, left = round(centre[1] - height / 2), round(centre[0] - across / 2)
    patch = image[top : top + height, left : left + across]
    patch[:] = opacity * head + (1 - opacity) * patch
