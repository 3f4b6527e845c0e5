"""A run's outputs destroy nothing, and hold up no camera."""

import json
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from stream.storage import Store
from stream.tasks.demo import write_clip


@pytest.fixture
def recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_clip(Path("mon.mp4"), [])
    Path("rec").mkdir()
    for name in ("tue.mp4", "rec/1.mp4", "rec/2.mp4", "out-2-tue.mp4"):
        shutil.copy("mon.mp4", name)
    Path("link.mp4").symlink_to("tue.mp4")
    Path("notes.txt").write_text('{"mine": 1}')
    return lambda: {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "run mon.mp4 tue.mp4 --camera door --events tue.mp4",
        "run rec --camera door --annotate rec/2.mp4",
        "run --events mon.mp4 tue.mp4",
        "run mon.mp4 --annotate tue.mp4",
        "run tue.mp4 --annotate link.mp4",
        "run mon.mp4 tue.mp4 --annotate out.mp4",
        "run mon.mp4 --events notes.txt",
        "run mon.mp4 --events same --annotate same",
        "demo --out mon.mp4",
        "train rec --out notes.txt",
    ],
)
def test_an_output_replaces_no_input_and_no_file_of_another_kind(classic, recordings, line):
    before = recordings()
    done = classic(*line.split(), check=False)
    assert done.returncode == 1 and ("would destroy it" in done.stderr or "exists and is not" in done.stderr)
    assert recordings() == before


def test_an_earlier_output_is_replaced_unless_it_is_now_an_input(classic, recordings):
    Path("events").write_text('{"type":"sighting","id":"earlier"}\n')
    for _ in range(2):
        classic("run", "mon.mp4", "--events", "events", "--annotate", "rec/named.mp4")
    assert Path("events").read_text() == ""
    assert "would destroy it" in classic.refuses("run", "rec", "--camera", "door", "--annotate", "rec/named.mp4")


def test_a_report_replaces_no_other_page(command, material, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert "not part of a report" in command().refuses("evaluate", "folder", material.gallery, "--report", tmp_path)


def test_a_stalled_reader_of_events_and_logs_holds_up_no_camera(classic, material, until):
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writing, b"\n" * 4096)
    os.set_blocking(writing, True)
    process = classic.start(
        "run", material.clip, "rtsp://127.0.0.1:1/dead", "--realtime", stdout=writing, stderr=writing
    )
    with Store(classic.data) as store:
        until(lambda: store.sightings.last_seq >= 3)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        events = (json.loads(line) for line in pipe if line.startswith("{"))
        assert len({next(event for event in events if event["type"] == "sighting")["id"] for _ in range(3)}) == 3
    process.terminate()


def test_a_locked_database_holds_up_no_camera_and_loses_no_visit(classic, material):
    process = classic.start("run", material.clip, "--realtime", stderr=subprocess.DEVNULL)
    sightings = (event["id"] for event in map(json.loads, process.stdout) if event["type"] == "sighting")
    printed = [next(sightings)]
    with Store(classic.data) as store:
        with store.database.transaction():
            printed += [next(sightings), next(sightings)]
        process.terminate()
        printed += sightings
        assert process.wait() == 0
        assert [event.id for _, event in store.sightings.after(0, 99)] == printed
