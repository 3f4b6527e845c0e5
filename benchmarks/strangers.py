"""False names by group of people, and whether scores mean what they say.

python -m benchmarks.strangers [groups] [reliability]
"""

import csv
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from benchmarks.accuracy import PLANS
from benchmarks.commands import run_parts, table_head, table_row
from benchmarks.common import DATA, SHARED
from benchmarks.replay import GALLERY, Site, findings, photos, shown
from recognizer.decision.camera import CameraRecognizer

PASSERS = 1200
ENROLLED = 15


def groups() -> None:
    """Strangers of 16 to 26 px pass a camera that knows 15 others of their group. None of them was fitted on."""
    table_head("Group", "Strangers who got a name", "95% interval")
    with tempfile.TemporaryDirectory() as name, tarfile.open(DATA / "fairface-subset.tar") as archive:
        folder = Path(name)
        archive.extractall(folder, filter="data")
        labels = next(folder.rglob("labels.csv"))
        rows = [row for row in csv.DictReader(labels.read_text().splitlines()) if row["file"].startswith("check")]
        video, files = folder / "passers.mp4", [labels.parent / row["file"] for row in rows]
        subprocess.run([sys.executable, SHARED / "tools/passers.py", video, "16", "26", *files[:PASSERS]], check=True)
        found, tracks = findings(video), {}
        for sign, described in found:
            if described and (visit := shown(video, sign)["visit"]):
                tracks[sign.track] = rows[int(visit)]
        for kind in ("gender", "race", "age"):
            for group in sorted({row[kind] for row in rows}):
                others = [file for file, row in zip(files[PASSERS:], rows[PASSERS:], strict=True) if row[kind] == group]
                site = Site(_enrolled(others, folder))
                events = site.play([each for each in found if tracks.get(each[0].track, {}).get(kind) == group])
                visits = Counter(shown(video, event)["visit"] for event in events)
                named = len({shown(video, event)["visit"] for event in events if event.person})
                interval = binomtest(named, len(visits)).proportion_ci(method="wilson")
                table_row(group, f"{named} of {len(visits)}", f"{interval.low:.3f} to {interval.high:.3f}")


def _enrolled(files: list[Path], folder: Path) -> list[tuple]:
    enrolled = []
    for file in files:
        (person := folder / "galleries" / file.stem / file.stem).mkdir(parents=True, exist_ok=True)
        (person / file.name).write_bytes(file.read_bytes())
        enrolled += photos(person.parent)
        if len(enrolled) == ENROLLED:
            break
    return enrolled


def reliability() -> None:
    """Each finished visit's score, against whether its likeliest person was the right one."""
    table_head("Score", "Visits", "Mean score", "Likeliest person was right")
    results, conclude = [], CameraRecognizer.conclude
    likeliest = {}

    def noting(camera, key, *more):
        verdict, *rest = conclude(camera, key, *more)
        likeliest[key] = verdict.likely
        return verdict, *rest

    CameraRecognizer.conclude = noting
    for plan in (plan for plans in PLANS.values() for plan in plans):
        site = Site(photos(GALLERY))
        for video in plan:
            for event in site.play(findings(video)):
                if event.type == "sighting" and likeliest.get(event.id) and (person := shown(video, event)["person"]):
                    results.append((event.score, site.store.people.names()[likeliest[event.id]] == person))
    CameraRecognizer.conclude = conclude
    scores, right = np.array(results).T
    for low, high in ((0.3, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 0.99), (0.99, 1)):
        among = (scores > low) & (scores <= high)
        table_row(f"{low} to {high}", among.sum(), f"{scores[among].mean():.3f}", f"{right[among].mean():.3f}")


if __name__ == "__main__":
    run_parts(groups, reliability)
