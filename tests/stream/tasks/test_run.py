"""`farface run` on recordings: the same result every way, an orderly end, and clear refusals."""

import json
import os
import shutil
import signal
import stat
import tarfile
import time
from pathlib import Path

import av
import pytest

from stream.core.events import seconds
from tests.stream.rig import Run, ffmpeg, is_running, people, sightings


@pytest.fixture(scope="module")
def short(tmp_path_factory, material, program):
    """Two visitors pass, and a third has just come."""
    return ffmpeg(program, material.clip, "-t 5.2 -c copy", tmp_path_factory.mktemp("short") / "short.mp4")


@pytest.fixture
def scratch(neural, tmp_path_factory):
    """The run's folder for temporary files."""
    neural.environment["TMPDIR"] = str(tmp_path_factory.mktemp("t"))
    return Path(neural.environment["TMPDIR"])


def in_process(farface, source, **options):
    with farface.api() as api:
        return [json.loads(event.json()) for event in api.watch(source, **options)]


def stored(farface):
    with farface.api() as api:
        return [json.loads(event.json()) for _, event in api.store.sightings.after(0, 1000)]


def test_a_file_gives_the_same_events_with_any_number_of_workers_and_in_process(command, material, models):
    one, several, inline = (command(material.gallery, models) for _ in range(3))
    events = one.events(material.clip)
    assert len(sightings(events)) == len(material.visitors)
    assert set() < people(events) <= set(material.enrolled)
    assert several.events(material.clip, "--workers", 2) == events
    assert in_process(inline, material.clip) == events
    assert stored(one) == sightings(events)


def test_several_sources_at_once_each_give_what_they_give_alone(command, material, models, short, tmp_path):
    copies = [shutil.copy2(short, tmp_path / f"{name}.mp4") for name in ("a", "b", "c")]
    events = command(material.gallery, models).events(*copies, copies[0], "--workers", 1)
    own = dict.fromkeys(("id", "camera", "file", "visitor"))
    alone = [event | own for event in in_process(command(material.gallery, models), short)]
    for camera in ("a", "b", "c", "a-2"):
        assert [event | own for event in events if event["camera"] == camera] == alone


def test_recordings_given_one_camera_are_played_in_turn(command, material, models, short, program, tmp_path):
    copies = [
        ffmpeg(program, short, f"-c copy -metadata title={day}", tmp_path / f"{day}.mp4")
        for day in ("monday", "tuesday")
    ]
    events = command(material.gallery, models).events(*copies, "--camera", "door", "--no-adapt")
    monday, tuesday = ([each for each in sightings(events) if each["file"] == copy.name] for copy in copies)
    assert {event["camera"] for event in events} == {"door"}
    assert people(monday)
    assert sightings(events) == monday + tuesday
    assert [(each["person"], each["box"][0] < 320) for each in monday] == [
        (each["person"], each["box"][0] < 320) for each in tuesday
    ]
    assert max(each["frame"] for each in tuesday) < 80
    assert max(each["end"] for each in monday) <= min(each["start"] for each in tuesday)


def test_a_folder_of_frames_and_a_nested_archive_of_it_agree(neural, short, program, scratch, tmp_path):
    frames = tmp_path / "frames"
    frames.mkdir()
    ffmpeg(program, short, "-r 30 -q:v 2", frames / "%d.jpg")
    (frames / "7.jpg").write_bytes(b"not a picture")
    (frames / "all_file.txt").write_text("1.jpg")
    with tarfile.open(tmp_path / "C1.tar.gz", "w:gz") as inner:
        for file in sorted(frames.iterdir(), reverse=True):
            inner.add(file, f"P9E_C1/{file.name}")
    with tarfile.open(tmp_path / "P9E.tar.xz", "w:xz", preset=0) as outer:
        outer.add(tmp_path / "C1.tar.gz", "C1.tar.gz")
    done = neural("run", frames, tmp_path / "P9E.tar.xz")
    events = sightings(map(json.loads, done.stdout.splitlines()))
    loose, packed = (
        [(e["person"], e["box"], e["frame"], e["file"]) for e in events if e["camera"] == camera]
        for camera in ("frames", "P9E_C1")
    )
    assert people(events)
    assert loose == packed
    assert all(file == f"{frame + 1}.jpg" for _, _, frame, file in loose)
    assert done.stderr.count("were unreadable, such as 7.jpg") == 2
    assert not list(scratch.iterdir())


def test_chokepoint_plays_as_it_is_downloaded(chokepoint, shared):
    events = sightings(chokepoint.events(shared / "data/chokepoint/P2E_S5.tar.xz"))
    assert people(events)
    assert all(event["camera"].startswith("P2E_S5_C1") and event["file"].endswith(".jpg") for event in events)


def test_paced_play_takes_as_long_as_the_clip_and_is_stamped_with_the_present(neural, short):
    began = time.time()
    run = Run(neural.start("run", short, "--realtime"))
    assert run.wait() == 0
    visits = sightings(run.events)
    assert began < seconds(visits[0]["start"])
    assert seconds(visits[-1]["end"]) - seconds(visits[0]["start"]) > 3
    assert all(seconds(event["end"]) <= printed for event, printed in zip(run.events, run.printed_at, strict=True))


@pytest.mark.parametrize(("number", "to_workers"), [(signal.SIGINT, False), (signal.SIGTERM, True)])
def test_a_signal_finishes_open_tracks_and_leaves_nothing_behind(neural, material, scratch, until, number, to_workers):
    run = Run(neural.start("run", material.clip, "--realtime"))
    until(lambda: run.events)
    workers = run.workers()
    for process in [run.process, *(workers if to_workers else [])]:  # systemd signals them all
        process.send_signal(number)
    assert run.wait() == 0
    assert {event["id"] for event in run.events} == {event["id"] for event in sightings(run.events)}
    assert 0 < len(sightings(run.events)) < len(material.visitors)
    assert stored(neural) == sightings(run.events)
    assert len(workers) == 3
    assert not any(map(is_running, workers))
    assert not list(scratch.iterdir())
    assert "died" not in run.log
    assert "Traceback" not in run.log


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_workers_start_leaves_nothing_behind(neural, short, scratch, until, number):
    run = Run(neural.start("run", short, "--realtime"))
    workers = until(run.workers)
    run.process.send_signal(number)
    assert run.wait() == 0
    assert not any(map(is_running, workers))
    assert not list(scratch.iterdir())
    assert not run.log


def test_a_signal_does_not_wait_for_an_archive_to_be_unpacked(neural, scratch, until, tmp_path):
    os.mkfifo(tmp_path / "slow.tar")  # nobody writes to it, so unpacking never ends
    run = Run(neural.start("run", tmp_path / "slow.tar"))
    until(lambda: list(scratch.glob("farface-*")))
    assert run.stop() == 1
    assert "stopped before any recording was played" in run.log
    assert not list(scratch.iterdir())


def test_workers_die_with_a_killed_hub_and_clear_up_after_it(neural, material, scratch, until):
    run = Run(neural.start("run", material.clip, "--realtime"))
    until(lambda: run.events)
    workers = run.workers()
    run.process.kill()
    until(lambda: not any(map(is_running, workers)), 10)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mp4", None, "no such file"),
        ("empty.mp4", b"", "empty"),
        ("notes.txt", b"Dear diary, today nothing happened.\n" * 200, "video"),
        ("photo.jpg", b"\xff\xd8", "farface identify"),
        ("broken.tar.xz", b"\xfd7zXZ\0" + bytes(99), "damaged"),
        (os.fsdecode(b"caf\xe9.mp4"), b"x", "not UTF-8"),
    ],
    ids=["missing", "empty", "text", "photo", "archive", "path"],
)
def test_a_bad_source_gets_one_line_and_nothing_is_written(neural, short, scratch, tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    events = tmp_path / "events.jsonl"
    events.write_text("from yesterday")
    before = set(tmp_path.iterdir())
    assert cause in neural.refuses("run", short, tmp_path / name, "--events", events, "--annotate", tmp_path / "o.mp4")
    assert set(tmp_path.iterdir()) == before
    assert events.read_text() == "from yesterday"
    assert not list(scratch.iterdir())


def test_bad_outputs_get_one_line(neural, short, tmp_path):
    assert "would destroy it" in neural.refuses("run", short, "--annotate", short)
    assert "folder does not exist" in neural.refuses("run", short, "--events", tmp_path / "no/events")
    assert not list(tmp_path.iterdir())


def test_a_truncated_video_yields_what_is_readable_and_says_so(neural, material, program, tmp_path):
    cut = ffmpeg(program, material.clip, "-c copy -movflags faststart", tmp_path / "cut.mp4")
    os.truncate(cut, cut.stat().st_size // 3)
    done = neural("run", cut)
    assert people(map(json.loads, done.stdout.splitlines()))
    assert "truncated" in done.stderr


def test_the_annotated_video_has_every_frame_at_its_time_with_names_drawn(neural, short, program, tmp_path):
    uneven = r"-vf select=lt(mod(n\,20)\,10)+not(mod(n\,2)) -vsync vfr -preset ultrafast -crf 18"
    source, out = ffmpeg(program, short, uneven, tmp_path / "uneven.mp4"), tmp_path / "out.mp4"
    named = next(event for event in neural.events(source, "--annotate", out) if event["person"])
    with av.open(source) as original, av.open(out) as annotated:
        before, after = list(original.decode(video=0)), list(annotated.decode(video=0))
    assert [frame.time for frame in after] == pytest.approx([frame.time for frame in before], abs=0.002)
    x, y, width, height = named["box"]
    around = after[named["frame"] + 4].to_ndarray(format="rgb24")[y - 9 : y + 2 * height, x - width : x + 2 * width]
    assert (around[..., 1].astype(int) - around[..., 0] > 80).sum() > width, "the clip is grey, and names are green"
    assert stat.S_IMODE(out.stat().st_mode) == 0o600
    assert sorted(file.name for file in tmp_path.iterdir()) == ["out.mp4", "uneven.mp4"]
