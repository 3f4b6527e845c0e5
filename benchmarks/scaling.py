"""Each job that works on stored data, through each interface, on a small store and on one fifty times as large.

    python -m benchmarks.scaling

A tenth of the sightings are of one enrolled person, and a fiftieth each are of three unnamed visitors. Those have real
faces. The other faces and people are synthetic. Each interface runs its jobs once, in order, on a copy of the store.
"""

import dataclasses
import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.commands import FARFACE, table_head, table_row
from benchmarks.common import DATA, MODELS
from benchmarks.http_api import serving
from recognizer.adaptation.visits import Visit
from recognizer.enrolment.same_face import SameFace
from stream.api import Farface
from stream.core.events import timestamp
from stream.storage.faces import Features, SeenFace

SIZES = ((1000, 20), (50_000, 1000))  # sightings, people
DAYS = 5  # over which they are spread
VIDEO = DATA / "cases/one-each.mp4"
*REAL, NEWCOMER = (DATA / f"london/{name}/neutral_front.jpg" for name in ("001", "002", "003", "011", "004"))
REGULAR, FIRST_VISITOR, SECOND_VISITOR, _ = REAL


def fill(farface: Farface, sightings: int, people: int) -> None:
    list(farface.watch(VIDEO))
    seen = [farface.find(photo).sightings[0].event for photo in REAL]
    farface.enroll("Regular", REGULAR)
    store, fingerprint, random = farface.store, farface.profile.fingerprint, np.random.default_rng(0)
    rule, now = SameFace(farface.profile.calibration, fingerprint), time.time()
    faces = [(store.faces.best_shot(each.id), store.faces.evidence(each.id, fingerprint)) for each in seen]
    portrait, rows = store.people.portrait(1), store.people.templates(fingerprint)[1][0]
    with store.database.transaction():
        for number in range(2, people + 1):
            other = dataclasses.replace(portrait, jpeg=str(number).encode())
            store.people.add_photo(f"Person {number}", other, fingerprint, random.permutation(rows, axis=1))
        for number in range(sightings):
            who = 0 if number % 10 == 0 else number % 50
            (crop, width), evidence = faces[who if who < len(REAL) else 0]
            row = Visit.from_arrays(evidence).row if who < len(REAL) else random.normal(0, 0.09, rule.size)
            features = Features(fingerprint, evidence, rule.kind, rule.signature(row, width))
            start = now - DAYS * 86_400 * (1 - number / sightings)
            visitor = [None, "first", "second", "third"][who] if who < len(REAL) else f"{number // 4:010x}"
            event = replace(seen[0], id=f"{number:024x}", start=timestamp(start), end=timestamp(start), visitor=visitor)
            store.sightings.add(event, None if who else 1, SeenFace(crop, features, width=width))


def commands(data: Path) -> dict:
    def call(*words):
        line = [FARFACE, *words, "--data", data, "--models", MODELS]
        return partial(subprocess.run, line, check=True, capture_output=True)

    return {
        "List all sightings": call("sightings", "--csv"),
        "Report": call("report", "--since", "2000-01-01"),
        "List visitors": call("visitors"),
        "Mute a visitor": call("visitors", "--mute", "first"),
        "Add a token": call("tokens", "--add", "viewer"),
        "Find by photo": call("find", FIRST_VISITOR),
        "Find by name": call("find", "--person", "Regular"),
        "Export those": call("find", "--person", "Regular", "--export", data.with_name("export")),
        "Enrol a list of one": call("enroll", staff_list(data)),
        "Enrol, and name earlier visits": call("enroll", "--name", "First", FIRST_VISITOR, "--name-earlier"),
        "Erase by photo": call("forget", "--photo", SECOND_VISITOR, "--yes"),
        "Merge": call("merge", "Regular", "Person 2"),
    }


def python(farface: Farface) -> dict:
    data = farface.settings.data
    farface.identify(REGULAR)  # loads the models
    return {
        "List visitors": farface.visitors,
        "Mute a visitor": lambda: farface.mute("first"),
        "Find by photo": lambda: farface.find(FIRST_VISITOR),
        "Find by name": lambda: farface.find(person="Regular"),
        "Export those": lambda: farface.export(farface.find(person="Regular"), data.with_name("export")),
        "Enrol a list of one": lambda: farface.enroll_list(staff_list(data)),
        "Set details": lambda: farface.set_details("Regular", outside_id="7"),
        "Enrol, and name earlier visits": lambda: (
            farface.enroll("First", FIRST_VISITOR),
            farface.name_earlier("First"),
        ),
        "Erase by photo": lambda: farface.forget_found(farface.find(SECOND_VISITOR)),
        "Enrol a visitor": lambda: farface.enroll_visitor("Third", "third"),
        "Merge": lambda: farface.merge("Regular", "Person 2"),
    }


def http(client) -> dict:
    def call(method, path, **options):
        return lambda: client.request(method, path, **options).raise_for_status()

    def photo(path):
        return {"photo": path.read_bytes()}

    def enrol_and_name():
        call("POST", "people", data={"name": "First"}, files={"photos": FIRST_VISITOR.read_bytes()})()
        [person] = call("GET", "people", params={"search": "First"})().json()
        call("POST", f"people/{person['id']}/earlier")()

    def erase_by_photo():
        found = call("POST", "search", files=photo(SECOND_VISITOR))().json()["items"]
        call("POST", "search/erasure", json={"ids": [each["id"] for each in found]})()

    call("POST", "identify", files=photo(REGULAR))()  # loads the models
    return {
        "List all sightings": call("GET", "sightings.csv"),
        "Report": call("GET", "presence", params={"since": "2000-01-01"}),
        "List visitors": call("GET", "visitors"),
        "Mute a visitor": call("PATCH", "visitors/first", json={"muted": True}),
        "Add a token": call("POST", "tokens", json={"name": "viewer", "role": "viewer"}),
        "Find by photo": call("POST", "search", files=photo(FIRST_VISITOR)),
        "Find by name": call("POST", "search", data={"person_id": 1}),
        "Export those": call("POST", "search.zip", data={"person_id": 1}),
        "Enrol, and name earlier visits": enrol_and_name,
        "Erase by photo": erase_by_photo,
        "Enrol a visitor": call("POST", "visitors/third/enrolment", json={"name": "Third"}),
        "Name a visitor": call("PUT", f"visitors/{1:010x}/review", json={"person_id": 3}),
        "Erase a visitor": call("DELETE", f"visitors/{2:010x}"),
        "Merge": call("POST", "people/1/merger", json={"into": 2}),
    }


def staff_list(data: Path) -> Path:
    (path := data.with_name("staff.csv")).write_text(f"name,photo\nNewcomer,{NEWCOMER.name}\n")
    shutil.copy(NEWCOMER, path.parent)
    return path


def timed(jobs: dict) -> dict[str, float]:
    times = {}
    for name, job in jobs.items():
        began = time.perf_counter()
        job()
        times[name] = time.perf_counter() - began
    return times


def measure(folder: Path, sightings: int, people: int) -> list[dict[str, float]]:
    with Farface(folder / "filled", models=MODELS) as farface:
        fill(farface, sightings, people)
    first, second, third = (shutil.copytree(folder / "filled", folder / name / "data") for name in "123")
    with Farface(second, models=MODELS) as farface, serving(third) as (_, client):
        return [timed(commands(first)), timed(python(farface)), timed(http(client))]


def main() -> None:
    results = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            results.append(measure(Path(folder), *size))
    table_head("Job", "Command", "Python", "HTTP")
    for job in dict.fromkeys(job for times in reversed(results[0]) for job in times):
        pairs = zip(*results, strict=True)
        table_row(job, *(f"{small[job]:.2f} / {large[job]:.2f}" if job in small else "" for small, large in pairs))


if __name__ == "__main__":
    main()
