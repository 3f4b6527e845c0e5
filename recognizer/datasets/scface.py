"""SCface (Grgic et al., 2011): frontal mugshots, and five visible-light cameras at three distances."""

import re
from pathlib import Path, PurePosixPath

from recognizer.core.progress import Progress, reported, silent
from recognizer.datasets.archives import is_archive, walk
from recognizer.datasets.labelled import Collection
from recognizer.errors import InputError
from recognizer.faces import Detector

MUGSHOT = "mugshot"  # the camera of the gallery
PHOTO = re.compile(
    r"(?:^|/)(?:mugshot_frontal_cropped_all/(?P<enrolled>\d+)_frontal"
    r"|surveillance_cameras_distance_\d/(?:cam_\d/)?(?P<seen>\d+)_cam(?P<camera>[1-5])_(?P<distance>[1-3]))\.jpg$",
    re.IGNORECASE,
)


def read_scface(root: Path, detector: Detector, progress: Progress = silent) -> Collection:
    """A surveillance shot's camera is named like "distance 1/camera 4". Distance 1 is the farthest."""

    def wanted(path: PurePosixPath) -> bool:
        return is_archive(path) or bool(PHOTO.search(str(path)))

    photos = [(match, content) for path, content in sorted(walk(root, wanted)) if (match := PHOTO.search(str(path)))]
    if {bool(match["enrolled"]) for match, _ in photos} != {True, False}:
        raise InputError(f"{root} needs photos in mugshot_frontal_cropped_all/ and surveillance_cameras_distance_N/")
    collection = Collection()
    for match, content in reported(photos, "Finding faces", progress):
        camera = MUGSHOT if match["enrolled"] else f"distance {match['distance']}/camera {match['camera']}"
        collection.add_photo(detector, content, match.string, match["enrolled"] or match["seen"], camera)
    return collection
