"""Search and erasure on a large store, while a camera runs.

    python -m benchmarks.erasure [FACES]

The store holds a few real faces and many synthetic ones of the same size. A regular has a fifth of the sightings.
"""

import itertools
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.commands import FARFACE, table_head, table_row
from benchmarks.common import DATA, MODELS, SCENES
from recognizer.enrolment.same_face import SameFace
from stream.api import Farface
from stream.core.settings import Camera
from stream.outputs.monitor import Monitor
from stream.pipeline.transport.link import HubLink
from stream.storage.faces import Features, SeenFace
from stream.tasks.run import Job, run_pipeline

VIDEO = DATA / "cases/one-each.mp4"
PHOTO = DATA / "london/001/neutral_front.jpg"
CAMERAS = 4


def fill(farface: Farface, faces: int) -> None:
    farface.enroll("Occasional", PHOTO)
    farface.enroll("Regular", min(SCENES.glob("gallery/*/*")))
    event, store, random = (
        [each for each in farface.watch(VIDEO) if each.type == "sighting"][-1],
        farface.store,
        np.random.default_rng(0),
    )
    fingerprint, rule = farface.profile.fingerprint, SameFace(farface.profile.calibration, farface.profile.fingerprint)
    crop, evidence = store.faces.best_shot(event.id)[0], store.faces.evidence(event.id, fingerprint)
    with store.database.transaction():
        for number in range(faces):
            features = Features(fingerprint, evidence, rule.kind, np.r_[50, random.normal(0, 0.09, rule.size - 1)])
            person = None if number % 5 else store.people.id_of("Regular")
            store.sightings.add(msgspec.structs.replace(event, id=f"{number:024x}"), person, SeenFace(crop, features))
    store.database.empty_log()


def seconds(work) -> str:
    began = time.monotonic()
    work()
    return f"{time.monotonic() - began:.2f} s"


def beside_cameras(farface: Farface, work) -> tuple[str, ...]:
    """The time of `work`, the hub's longest time away from its sockets, and the visits and frames that were lost."""
    monitor, stop, spans, receive = Monitor(), threading.Event(), [], HubLink.receive

    def timed_receive(link, wait):
        began = time.monotonic()
        messages = list(receive(link, wait))
        spans.append((began, time.monotonic()))
        return messages

    def meanwhile():
        while not monitor.counters["sighting"]:
            time.sleep(0.05)
        spans.clear()
        took.append(seconds(work))

    took, HubLink.receive = [], timed_receive
    (thread := threading.Thread(target=meanwhile)).start()
    cameras = [(f"camera {number}", Camera(source=str(VIDEO), realtime=True)) for number in range(CAMERAS)]
    run_pipeline(farface.settings, Job(cameras, events=Path("/dev/null")), monitor, stop)
    thread.join()
    HubLink.receive = receive
    held = max(after[0] - before[1] for before, after in itertools.pairwise(spans))
    shed = sum(health.shed for health in monitor.cameras.values())
    return took[0], f"{held:.2f} s", f"{6 * CAMERAS - monitor.counters['sighting']} of {6 * CAMERAS}", str(shed)


def main(faces: int) -> None:
    with tempfile.TemporaryDirectory() as folder, Farface(folder, models=MODELS) as farface:

        def command(*words):
            line = [FARFACE, *words, "--data", folder, "--models", MODELS]
            return lambda: subprocess.run(line, check=True, capture_output=True)

        fill(farface, faces)
        print(f"{faces:,} faces in {farface.store.database.path.stat().st_size / 1e9:.2f} GB")
        table_head("Search", "Time")
        table_row("`farface find PHOTO`", seconds(command("find", PHOTO)))
        table_row("`farface find --person`", seconds(command("find", "--person", "Occasional")))
        table_row("`Farface.find(photo)`", seconds(lambda: farface.find(PHOTO)))
        table_head("`farface forget`", "Time", "Longest hold-up of the hub", "Visits lost", "Frames shed")
        for name in ("Occasional", "Regular"):
            table_row(name, *beside_cameras(farface, command("forget", name)))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
