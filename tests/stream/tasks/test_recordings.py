"""Batches of recordings: their times, playing each once, going on after a stop, and a cluster."""

import json
import os
import shutil
import signal
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from stream.sources.dating import named_start
from tests.stream.rig import H264, Run, ffmpeg, sightings

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture(scope="module")
def export(tmp_path_factory, material, program):
    """The clip in four pieces. The first two join up in the middle of a visit, and the rest are from later hours."""
    folder = tmp_path_factory.mktemp("export")
    (folder / "z").mkdir()
    pieces = {"z/gate_2026-12-27_08-00-00": (0, 2), "z/gate_2026-12-27_08-00-02": (2, 3.2)}
    pieces |= {"gate_2026-12-27_09-00-00": (5.2, 5), "gate_2026-12-28_10-00-00": (10.2, 5.6)}
    for name, (start, seconds) in pieces.items():
        ffmpeg(program, material.clip, f"-ss {start} -t {seconds} {H264}", folder / f"{name}.mp4")
    return folder


def stored(farface):
    with farface.api() as api:
        return [json.loads(event.json()) for _, event in api.store.sightings.after(0, 1000)]


@pytest.fixture(scope="module")
def _clean():
    return []


@pytest.fixture
def clean(_clean, command, material, models, export):
    """The sightings of one undisturbed run, in one process."""
    if not _clean:
        with (farface := command(material.gallery, models)).api() as api:
            list(api.watch(export, camera="gate"))
        _clean += stored(farface)
    return _clean


@pytest.mark.parametrize(
    "path",
    [
        "gate_2026-12-27_08-05-00.mp4",
        "ch01_20261227080500.mp4",
        "NVR_ch1_main_20261227080500_20261227090000.dav",
        "RecM01_20261227_080500_081000_6732830_A4E2F1.mp4",
        "2026-12-27 at 08.05.00.mov",
        "20261227T070500Z.mkv",
        "1798355100.mp4",
        "2026-12-27/001/dav/08/08.05.00-08.10.00[M][0@0][0].dav",
        "2026/12/27/door_080500.mp4",
        "record/20261227/08/05.mp4",
        "2026122708/05M00S.mp4",
        "recordings/2026-12-27/07/door/05.00.mp4",
    ],
)
def test_recorders_names_give_the_time(path):
    assert named_start(Path("/mnt", path), BERLIN) == datetime(2026, 12, 27, 7, 5, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("path", ["P2E_S5_C1.mp4", "2026-12-27/door.mp4", "00000001234567.mp4", "20269999_999999.mp4"])
def test_other_numbers_give_none(path):
    assert named_start(Path("/mnt", path), BERLIN) is None


def test_a_visit_over_a_seam_is_one_and_files_play_in_time_order(clean, material):
    assert [each["person"] for each in clean].count(material.enrolled[0]) == 1
    assert [each["start"][:13] for each in clean] == sorted(each["start"][:13] for each in clean)
    assert clean[0]["file"].startswith("z/gate_2026-12-27_08-00-0") and clean[-1]["start"].startswith("2026-12-28")


def by_id(events):
    return sorted(sightings(events), key=lambda event: event["id"])


def test_a_batch_that_is_stopped_and_killed_ends_as_a_clean_one_and_is_then_passed_over(neural, export, clean, until):
    line = "run", export, "--camera", "gate", "--workers", 2
    stopped = Run(neural.start(*line))
    until(lambda: stopped.events)
    stopped.process.send_signal(signal.SIGINT)
    assert (stopped.wait(), "unfinished" in stopped.log) in ((1, True), (0, False))
    killed = Run(neural.start(*line))
    until(lambda: len(sightings(killed.events)) > len(clean) / 2)
    killed.kill_everything()
    assert by_id(neural.events(*line[1:])) == by_id(clean) and stored(neural) == clean
    taught = neural("cameras", "--json").stdout
    again = neural(*line)
    assert "passed over 4 of these" in again.stderr
    assert by_id(map(json.loads, again.stdout.splitlines())) == by_id(clean) and stored(neural) == clean
    assert neural("cameras", "--json").stdout == taught


def test_a_renamed_file_is_known_and_again_keeps_reviews_and_erasures(neural, export, tmp_path):
    first = shutil.copy(export / "gate_2026-12-28_10-00-00.mp4", tmp_path / "one.mp4")
    with neural.api() as api:
        named, erased, *rest = sorted((e for e in api.watch(first) if e.type == "sighting"), key=lambda e: not e.person)
        api.store.sightings.review(named.id, 1)
        api.store.erase.sighting(erased.id)
    before, renamed = stored(neural), first.rename(tmp_path / "two.mp4")
    assert neural.events(renamed, "--annotate", tmp_path / "out.mp4") and (tmp_path / "out.mp4").stat().st_size
    assert stored(neural) == before
    neural("run", renamed, "--again", "--start", "2026-07-01T12:00", "--timezone", "Europe/Berlin")
    assert {each["id"] for each in stored(neural)} == {each.id for each in (named, *rest)}
    assert {each["start"][:16] for each in stored(neural)} == {"2026-07-01T10:00"}
    assert stored(neural)[0]["person"] == before[0 if before[0]["id"] == named.id else -1]["person"] != named.person


def test_odd_files_are_played_or_reported_and_a_stated_time_is_never_moved(neural, material, program, tmp_path):
    short = f"-t 3.6 {H264}"
    ffmpeg(program, material.clip, f"{short} -metadata creation_time=2026-12-27T08:00:00Z", tmp_path / "b.mp4")
    ffmpeg(program, material.clip, f"{short} -colorspace ycgco", tmp_path / "a-ycgco.mkv")
    ffmpeg(program, material.clip, f"{short} -f h264", tmp_path / "c.dav")
    silent = ffmpeg(program, material.clip, f"-t 7 {H264}", tmp_path / "late-audio.ts")
    loud = ffmpeg(program, material.clip, f"-f lavfi -i sine {short} -c:a mp2 -output_ts_offset 7", tmp_path / "x.ts")
    silent.write_bytes(silent.read_bytes() + loud.read_bytes())
    loud.unlink()
    os.truncate(shutil.copy(tmp_path / "b.mp4", tmp_path / "unfinished.mp4"), 9000)
    done = neural("run", tmp_path, "--camera", "gate", check=False)
    assert done.returncode == 1 and "unfinished.mp4: not a video" in done.stderr
    assert "is a guess" in done.stderr and "internal error" not in done.stderr
    named = [each for each in stored(neural) if each["person"] == material.enrolled[0]]
    assert sorted(each["file"] for each in named) == ["a-ycgco.mkv", "b.mp4", "c.dav", *["late-audio.ts"] * 2]
    assert named[0]["start"].startswith("2026-12-27T08:00:00")


def test_a_cluster_that_loses_a_worker_gives_the_same_sightings(neural, export, clean, free_port, until, tmp_path):
    address, dask = f"tcp://127.0.0.1:{(port := free_port())}", Path(sys.executable).with_name("dask")
    scheduler = f"scheduler --host 127.0.0.1 --port {port} --no-dashboard --dashboard-address 127.0.0.1:0"
    worker = f"worker {address} --host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard"
    options = {"env": neural.environment, "cwd": tmp_path, "stderr": subprocess.DEVNULL}
    neural.started += [subprocess.Popen([dask, *words.split()], **options) for words in (scheduler, worker, worker)]
    run = Run(neural.start("run", export, "--camera", "gate", "--cluster", address))
    until(lambda: run.events or run.process.poll() is not None)
    neural.started[1].kill()
    assert run.wait() == 0, run.log
    assert sightings(run.events) == stored(neural) == clean
