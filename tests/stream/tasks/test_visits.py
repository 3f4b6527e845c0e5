"""One person, one visit: queues, crossings, rolled heads and slow cameras. And strangers who come back."""

import json
import subprocess
import sys
import time

import av
import cv2
import numpy as np
import pytest

from recognizer.core.progress import silent
from stream.api import Farface
from stream.core.settings import Camera, load_settings
from stream.storage.retention import expire
from stream.tasks.demo import make_material
from stream.tasks.doctor import examine
from stream.tasks.evaluate import evaluate_video
from tests.stream.rig import H264, ffmpeg, people, sightings

ENROLLED = ["001", "002", "003", "004", "005", "006"]


@pytest.fixture(scope="module")
def gallery(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("six")
    for name in ENROLLED:
        (folder / name).mkdir()
        (folder / name / "1.jpg").symlink_to(shared / "data/london" / name / "neutral_front.jpg")
    return folder


@pytest.fixture
def six(command, gallery, models):
    return command(gallery, models)


def figures(farface, video):
    settings = load_settings(data=farface.data, models=farface.models)
    return evaluate_video(settings, video, video.with_suffix(".csv"), False, silent).figures


def film(path, frames):
    """Each frame is a list of (visit, person, photo, x, width), back to front. Writes the ground truth too."""
    rows = ["frame,visit,person,x,y,w,h"]
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 10, options={"preset": "ultrafast", "crf": "20"})
        stream.cctx.width, stream.cctx.height = 480, 240
        for index, faces in enumerate(frames):
            image = np.full((240, 480, 3), 110, np.uint8)
            for visit, person, photo, x, width in faces:
                head = cv2.resize(photo[70:370, 115:335], None, fx=width / 145, fy=width / 145, interpolation=3)
                image[30 : 30 + len(head), round(x) :][:, : head.shape[1]] = head
                rows.append(f"{index},{visit},{person},{x + width / 4},{30 + width / 2},{width},{1.3 * width}")
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
    path.with_suffix(".csv").write_text("\n".join(rows))
    return path


@pytest.mark.parametrize("case", ["one-each", "queue", "tilted", "one-fps", "dawn"])
def test_each_case_gives_its_right_result(six, shared, case):
    result = figures(six, shared / f"data/cases/{case}.mp4")
    assert [result[key] for key in ("seen", "named", "wrong", "sightings_per_visit")] == [1, 1, 0, 1]


def test_real_rolled_heads_are_named(command, shared, models):
    with command(models=models).api() as farface:
        for name in "12":
            farface.enroll(name, shared / f"data/cases/real-tilt-{name}.jpg")
        assert {event.person for event in farface.watch(shared / "data/cases/real-tilt.mp4")} == {"1", "2"}


@pytest.mark.parametrize(("width", "gap"), [(22, 5), (40, 3), (40, 8), (70, 0), (70, 4)])
def test_in_queues_and_crossings_no_visit_gets_anothers_name(six, shared, tmp_path, width, gap):
    random = np.random.default_rng(width + gap)
    order = [
        str(name) for pair in zip(random.permutation(ENROLLED), ("010", "011", "012"), strict=False) for name in pair
    ]
    photos = {name: cv2.imread(shared / "data/london" / name / "smiling_front.jpg") for name in order}
    frames = []
    for name in order:
        frames += [[(name, name, photos[name], 200 + step, width)] for step in range(15)] + [[]] * gap
    frames += [[]] * 35
    back, front = order[:2]
    frames += [
        [("b", back, photos[back], 60 + 9 * n, width), ("f", front, photos[front], 320 - 9 * n, width)]
        for n in range(30)
    ]
    result = figures(six, film(tmp_path / "queue.mp4", frames))
    assert result["wrong"] == 0
    assert not gap or width < 30 or (result["seen"], result["named"]) == (1, 1)


def test_evaluate_video_agrees_with_the_scorer_shows_misses_and_changes_nothing(six, shared, gallery, tmp_path):
    video, truth = shared / "data/cases/queue.mp4", tmp_path / "truth.csv"
    truth.write_text(video.with_suffix(".csv").read_text().replace(",001,", ",006,"))
    excel = tmp_path / "excel.csv"
    excel.write_text(truth.read_text().replace(",", ";").title(), "utf-8-sig", newline="\r\n")
    before = (six.data / "farface.sqlite").read_bytes()
    ours = json.loads(six("evaluate", "video", video, "--truth", excel, "--json", "--report", tmp_path / "r").stdout)
    assert (six.data / "farface.sqlite").read_bytes() == before
    assert "wrongly named 001" in (tmp_path / "r/index.html").read_text()
    six("run", video, "--events", tmp_path / "events")
    line = [sys.executable, shared / "tools/score.py", gallery, truth, tmp_path / "events"]
    assert ours["wrong"] and ours.items() <= json.loads(subprocess.check_output(line)).items()


@pytest.mark.parametrize(
    ("filters", "advice", "setting"),
    [("transpose=cclock", "rotate = 90", {"rotate": 90}), ("scale=320:360,setsar=1", "stretch = 2", {"stretch": 2})],
)
def test_doctor_names_the_setting_that_sets_a_picture_right(
    neural, material, program, tmp_path, filters, advice, setting
):
    clip = str(ffmpeg(program, material.clip, f"-t 3.6 -vf {filters} {H264}", tmp_path / "odd.mp4"))
    settings = load_settings(data=neural.data, models=neural.models)
    before, after = (
        [f.text for f in examine(settings, [("a", Camera(source=clip, **s))], 4) if f.level == "FIX"]
        for s in ({}, setting)
    )
    assert advice in str(before) and not after


def test_a_stranger_who_returns_is_one_visitor_who_can_be_muted_and_expires(six, shared, tmp_path):
    def passes(camera, *names):
        photos = {name: cv2.imread(shared / "data/london" / name / "smiling_front.jpg") for name in names}
        frames = [[(name, name, photos[name], 100 + 4 * n, 70)] if n < 20 else [] for name in names for n in range(60)]
        return [
            event
            for event in farface.watch(film(tmp_path / f"{camera}.mp4", frames), camera)
            if event.type != "identified"
        ]

    with six.api() as farface:
        first, second = passes("door", "010", "001", "011"), passes("gate", "010")
        alert, other = (event for event in first if event.type == "unknown")
        assert [(event.type, event.visitor, event.visits) for event in second] == [
            (kind, alert.visitor, 2) for kind in ("unknown", "sighting")
        ]
        assert other.visitor != alert.visitor
        farface.mute(alert.visitor)
        assert [(event.type, event.muted) for event in passes("yard", "010")] == [("sighting", True)]
        limits = load_settings(retention={}).retention
        expire(farface.store.database, limits, time.time() + 8 * 86400)
        assert [(each.id, each.visits) for each in farface.visitors()] == [(alert.visitor, 3)]
        expire(farface.store.database, limits, time.time() + 91 * 86400)
        assert farface.visitors() == [] and not farface.store.visitors.is_muted(alert.visitor)


def test_a_kept_frame_has_its_masks_blanked_and_goes_with_anyone_in_it(neural, material, program, tmp_path):
    clip = ffmpeg(program, material.clip, "-t 5 -c copy", tmp_path / "a.mp4")
    (tmp_path / "c.toml").write_text(
        f"keep_frames = true\n[cameras.a]\nsource = '{clip}'\nmasks = [[[0, 0.9], [1, 0.9], [1, 1], [0, 1]]]"
    )
    events = sightings(neural.events("--config", tmp_path / "c.toml"))
    stranger = next(event for event in events if not event["person"])
    with neural.api() as farface:
        frame = cv2.imdecode(np.frombuffer(farface.store.faces.frame(stranger["id"]), np.uint8), 1)
        assert frame[-20:].max() < 9 and frame[:200].mean() > 40
        assert material.enrolled[0] in people(events)
        farface.forget(material.enrolled[0])
        assert not farface.store.timeline.one(stranger["id"]).has_frame


def test_the_demos_regular_is_better_known_from_afar_after_walking_up(models, tmp_path):
    gallery, clip, visitors = make_material(tmp_path, with_regular=True)
    with Farface(tmp_path / "data", models=models) as farface:
        farface.enroll_folder(gallery)
        first, *_, last = sorted((e for e in farface.watch(clip) if e.type == "sighting"), key=lambda e: e.start)
    assert first.box[2] < 20 > last.box[2]
    assert last.person == visitors[-1] and last.score > first.score + 0.1
