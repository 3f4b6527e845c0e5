"""Workers that die or hang, and runs that are killed outright."""

import json
import random
import signal
import time
from contextlib import closing, suppress

import psutil

from tests.stream.rig import MjpegCamera, Run, ffmpeg, repeated, sightings

ROLES = ("detector", "enhancer", "recognizer")


def undisturbed(farface, clip):
    with farface.api() as api:
        return [json.loads(event.json()) for event in api.watch(clip)]


def test_killed_and_hung_workers_are_replaced_and_a_file_loses_nothing(
    command, material, models, program, tmp_path, until
):
    clip = repeated(program, material.clip, 4, tmp_path / "hall.ts")  # so that work is left at the last fault
    expected = undisturbed(command(material.gallery, models), clip)
    # The three that hang are waited for side by side.
    faults = [[(role, signal.SIGKILL) for role in ROLES], *([(role, signal.SIGSTOP)] for role in ROLES)]
    runs = [Run(command(material.gallery, models).start("run", clip)) for _ in faults]
    due = dict.fromkeys(runs, 3)  # events before the next fault
    left = {run: list(planned) for run, planned in zip(runs, faults, strict=True)}

    def strike():
        for run in runs:
            if left[run] and len(run.events) >= due[run] and (workers := run.workers(left[run][0][0])):
                workers[0].send_signal(left[run].pop(0)[1])
                due[run] = len(run.events) + 3
        return not any(left.values())

    until(strike, 120)
    for run, planned in zip(runs, faults, strict=True):
        assert run.wait() == 0, run.log
        assert run.events == expected
        assert all(f"the {role} died" in run.log or f"one {role} does not answer" in run.log for role, _ in planned)


def test_a_live_camera_goes_on_with_new_track_numbers_after_its_detector_dies(
    neural, material, program, tmp_path, until
):
    ffmpeg(program, material.clip, "-t 3.6 -q:v 3", tmp_path / "%03d.jpg")
    with closing(MjpegCamera(sorted(tmp_path.glob("*.jpg")), 15)) as camera:
        run = Run(neural.start("run", camera.url))
        first = until(lambda: run.events)[0]
        run.workers("detector")[0].kill()
        until(lambda: any(event["person"] and event["id"] != first["id"] for event in run.events))
        assert run.stop() == 0
    tracks = [event["track"] for event in sightings(run.events)]
    assert first["track"] in tracks
    assert len(tracks) == len(set(tracks))


def test_a_worker_that_keeps_dying_ends_the_run_with_a_reason(neural, material, until):
    run = Run(neural.start("run", material.clip))

    def kill_enhancers():
        with suppress(psutil.NoSuchProcess):
            for worker in run.workers("enhancer"):
                worker.kill()
        return run.process.poll() is not None

    until(kill_enhancers)
    assert run.wait() == 1
    assert "the enhancer keeps dying" in run.log.splitlines()[-1]


def test_after_everything_is_killed_the_store_holds_every_sighting_that_was_printed(
    neural, material, until, program, tmp_path
):
    moments, printed = random.Random(0), []
    for number in range(2):
        run = Run(
            neural.start("run", repeated(program, material.clip, 9, tmp_path / f"{number}.ts"), "--camera", number)
        )
        until(lambda run=run: sightings(run.events))
        time.sleep(moments.uniform(0, 0.3))
        assert run.kill_everything() == -signal.SIGKILL
        printed += sightings(run.events)
        with neural.api() as api:
            assert api.store.database.value("PRAGMA integrity_check") == "ok"
            stored = [json.loads(event.json()) for _, event in api.store.sightings.after(0, 1000)]
        assert all(event in stored for event in printed)
