"""Time the HTTP API of a real `farface serve` on a small store and a large one, and print docs/http-api.md's table:

python -m benchmarks.http_api
"""

import dataclasses
import io
import itertools
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import PIL.Image
import psutil

from benchmarks.common import DATA, MODELS
from stream.api import Farface
from stream.core.events import timestamp
from stream.storage.faces import Features

SIZES = ((1000, 10), (1_000_000, 10_000))  # sightings, people
FIRST, GAP = 1_780_000_000, 7  # seconds: when the sightings begin, and between them
REPEATS = 10
GOAL_MS = 100  # for any page of the timeline
PORTRAITS = sorted((DATA / "london").glob("*/neutral_front.jpg"))


def fill(folder, sightings, people):
    """Enrol one person and copy them. The sightings are lopsided, so that two common filters may share no row.

    Person 1 makes half of the visits, all at the door, and strangers a quarter, all at the gate.
    """
    with Farface(folder, models=MODELS) as farface:
        farface.enroll("Regular", PORTRAITS[0])
        database, fingerprint = farface.store.database, farface.profile.fingerprint
        numbers = "WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < ?)"
        with database.transaction():
            portrait, rows = farface.store.people.portrait(1), farface.store.people.templates(fingerprint)[1][0]
            for number in range(2, people + 1):
                other = dataclasses.replace(portrait, jpeg=str(number).encode())
                farface.store.people.add_photo(f"Person {number}", other, fingerprint, np.roll(rows, number, axis=1))
            database.execute(
                f"{numbers}, visits AS (SELECT i, iif(i % 2, 1, iif(i % 4, 2 + i / 4 % ?, NULL)) AS who FROM n)"
                " INSERT INTO sightings (id, camera, track, person_id, named_id, score, frame, box, start, finish,"
                " stored) SELECT printf('%024x', i), iif(i < 12, 'attic', iif(who = 1, 'door', 'gate')), i, who, who,"
                " 0.9, 0, '[0,0,40,40]', ?3 + i * ?4, ?3 + i * ?4 + 3, ?5 FROM visits",
                *(sightings + 1, people - 1, FIRST, GAP, time.time()),
            )
            for seq in range(1, 1001):
                farface.store.faces.put(seq, portrait.jpeg, Features("", {}, "sface", np.empty(0)))
            database.execute("INSERT INTO audit SELECT NULL, start, 'confirmed', person_id, id, NULL FROM sightings")


@contextmanager
def serving(folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    line = [Path(sys.executable).with_name("farface"), "serve", f"--port={port}", "--data", folder, "--models", MODELS]
    with psutil.Popen(line, stderr=subprocess.PIPE) as server:
        try:
            server.stderr.readline()
            bearer = {"Authorization": f"Bearer {(folder / 'console.token').read_text().strip()}"}
            with httpx.Client(base_url=f"http://127.0.0.1:{port}/api", headers=bearer, timeout=600) as client:
                yield server, client
        finally:
            server.terminate()


def timed(server, request, repeats=REPEATS):
    """The median milliseconds until the whole reply, and the mean of the server's CPU."""
    waits, before = [], sum(server.cpu_times()[:2])
    for _ in range(repeats):
        start = time.perf_counter()
        request().raise_for_status()
        waits.append(time.perf_counter() - start)
    return 1000 * statistics.median(waits), 1000 * (sum(server.cpu_times()[:2]) - before) / repeats


def timeline_queries(sightings):
    early, middle = FIRST + 300 * GAP, FIRST + sightings // 2 * GAP
    whom = [{}, {"person_id": 1}, {"person_id": 2}, {"unnamed": True}]
    where = [{}, *({"camera": camera} for camera in ("door", "gate", "attic"))]
    when = [{}, {"since": timestamp(middle)}, {"until": timestamp(middle)}]
    when.append({"since": timestamp(FIRST), "until": timestamp(early)})
    depth = [{}, {"cursor": f"{early}_1"}]
    return [a | b | c | d for a, b, c, d in itertools.product(whom, where, when, depth)]


def phone_photo():
    large = io.BytesIO()
    PIL.Image.open(PORTRAITS[0]).resize((3500, 3500)).save(large, "JPEG", quality=95)
    return large.getvalue()


def measure(server, client, sightings):
    client.post("identify", files={"photo": PORTRAITS[0].read_bytes()}).raise_for_status()  # loads the models
    pages = [
        (timed(server, lambda query=query: client.get("sightings", params=query), 5), query)
        for query in timeline_queries(sightings)
    ]
    slowest, query = max(pages, key=lambda page: page[0])
    print(f"{sightings} sightings: the slowest page is {query}", file=sys.stderr)
    small, large, others, visit = PORTRAITS[0].read_bytes(), phone_photo(), iter(PORTRAITS[1:]), f"sightings/{3:024x}"
    day = time.strftime("%Y-%m-%d", time.localtime(FIRST))
    requests = {
        "A sighting's picture": lambda: client.get(f"{visit}/picture"),
        "Cameras": lambda: client.get("cameras"),
        "A page of the audit record": lambda: client.get("audit"),
        "Who was seen on a day": lambda: client.get("presence", params={"since": day, "until": day}),
        "Visitors": lambda: client.get("visitors"),
        "A search by name": lambda: client.get("people", params={"search": "person 7", "limit": 30}),
        "Tokens": lambda: client.get("tokens"),
        "All people": lambda: client.get("people"),
        "Identify, 450 px photo": lambda: client.post("identify", files={"photo": small}),
        "Identify, 12 megapixels": lambda: client.post("identify", files={"photo": large}),
        "Enrol, 450 px photo": lambda: client.post(
            "people", data={"name": "New", "insist": "true"}, files={"photos": next(others).read_bytes()}
        ),
        "Review": lambda: client.put(f"{visit}/review", json={"person_id": 2}),
    }
    return {
        f"Timeline page, mean of {len(pages)} mixes of filter and depth": [
            statistics.mean(column) for column in zip(*(times for times, _ in pages), strict=True)
        ],
        "Timeline page, the slowest of those": slowest,
        **{name: timed(server, request) for name, request in requests.items()},
        "CSV of every sighting": timed(server, lambda: client.get("sightings.csv"), 1),
        "Forget an occasional visitor": timed(server, lambda: client.delete("people/3"), 1),
    }


def main():
    columns = []
    for sightings, people in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            fill(Path(folder), sightings, people)
            with serving(Path(folder)) as (server, client):
                columns.append(measure(server, client, sightings))
    print("| Request |", " | ".join(f"{a:,} sightings, {b:,} people" for a, b in SIZES), "|\n|---|--:|--:|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join("{:,.0f} ({:,.0f})".format(*column[name]) for column in columns), "|")
    if columns[-1]["Timeline page, the slowest of those"][0] >= GOAL_MS:
        sys.exit(f"a page of the timeline took {GOAL_MS} ms or more")


if __name__ == "__main__":
    main()
