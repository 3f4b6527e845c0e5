"""Live cameras: a real RTSP server, an MJPEG camera, and what goes wrong with them."""

import itertools
import json
import signal
import socket
import subprocess
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from recognizer.detection.search import warm_up
from recognizer.detection.yunet import YuNet
from recognizer.models import ModelStore
from stream.api import InputError
from stream.core.settings import Camera
from stream.pipeline.stages.detector import CameraReader, SharedDetector
from stream.pipeline.transport.messages import SetAreas, Watch
from stream.sources.feeds import resolve
from stream.sources.frames import DROP_AGE
from stream.storage import Store
from tests.stream.rig import (
    H264,
    H265,
    MjpegCamera,
    RtspServer,
    Run,
    feed_of,
    ffmpeg,
    people,
    reading,
    repeated,
    sightings,
)

PASSWORD = "sEcReT p@ssw/o?r#d&%zz\\'\"+é鍵"


@pytest.fixture(scope="module")
def clips(tmp_path_factory, material, program):
    """An enrolled visitor walks by on the right, and a stranger on the left."""
    folder = tmp_path_factory.mktemp("live")
    h264 = ffmpeg(program, material.clip, f"-t 3.6 {H264} -g 15", folder / "h264.mp4")
    ffmpeg(program, h264, "-q:v 3", folder / "%03d.jpg")
    # Looped without a pause, the visitor would seem never to leave.
    spaced = ffmpeg(program, h264, f"-vf tpad=stop_duration=3.4:color=gray {H264} -g 15", folder / "spaced.mp4")
    return SimpleNamespace(
        spaced=spaced,
        h264=h264,
        h265=ffmpeg(program, h264, H265, folder / "h265.mp4"),
        jpegs=sorted(folder.glob("*.jpg")),
    )


@pytest.fixture
def closed_later():
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def rtsp(program, tmp_path, free_port, closed_later):
    return lambda *login: closed_later(RtspServer(program, tmp_path, free_port(), *login))


@pytest.fixture
def watch(neural, tmp_path, free_port):
    """Return a function that starts a run on cameras given as dictionaries of settings."""

    def start(**cameras):
        port, config = free_port(), tmp_path / "farface.toml"
        lines = [f"monitoring.port = {port}", "adapt = false"]
        for name, camera in cameras.items():
            lines += [
                f"cameras.{name}.{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in camera.items()
            ]
        config.write_text("\n".join(lines))
        return Run(neural.start("run", "--config", config), port)

    return start


def names_someone(run, camera):
    return any(event["person"] for event in run.of(camera))


def test_every_kind_of_camera_names_the_visitor_while_dead_ones_are_reported(
    watch, rtsp, clips, material, closed_later, free_port, until
):
    server, mute = rtsp(), closed_later(socket.create_server(("127.0.0.1", 0)))
    server.publish("h264", clips.h264)
    server.publish("h265", clips.h265)
    for path in ("h264", "h265"):  # a first attempt that came before its publisher would count as a reconnection
        with reading(server.url(path)) as seen:
            until(lambda: seen.frames)
    good = {
        "h264": server.url("h264"),
        "h265": server.url("h265"),
        "mjpeg": closed_later(MjpegCamera(clips.jpegs[::2], 7.5)).url,
    }
    dead = {
        "refusing": f"rtsp://127.0.0.1:{free_port()}/a",
        "mute": f"rtsp://127.0.0.1:{mute.getsockname()[1]}/a",
        "misspelt": server.url("nothing"),
        "unplugged": "/dev/v4l/by-id/no-such-camera",
    }
    run = watch(**{name: {"source": source} for name, source in (good | dead).items()})
    until(
        lambda: all(names_someone(run, name) for name in good) and all(f"{name} is offline" in run.log for name in dead)
    )
    assert [run.metric("camera_reconnects_total", name) for name in good] == [0, 0, 0]
    assert [run.metric("camera_up", name) for name in dead] == [0, 0, 0, 0]
    assert run.stop() == 0
    assert people(run.events) == {material.enrolled[0]}
    assert "mute is offline (the camera does not answer)" in run.log
    assert "Traceback" not in run.log


def test_sightings_resume_after_a_camera_is_killed_and_after_it_is_frozen(watch, rtsp, clips, until):
    server = rtsp()
    server.publish("door", clips.h264)
    run = watch(door={"source": server.url("door")})

    def goes_offline_and_comes_back(restore):
        until(lambda: not run.metric("camera_up", "door"))
        until(lambda: {event["id"] for event in run.events} == {event["id"] for event in sightings(run.events)})
        before = len(run.events)
        restore()
        until(lambda: any(event["person"] for event in run.events[before:]) and run.metric("camera_up", "door"))

    until(lambda: run.events and run.metric("camera_up", "door"))
    server.close()
    goes_offline_and_comes_back(lambda: (server.start(), server.publish("door", clips.h264)))
    server.process.send_signal(signal.SIGSTOP)
    goes_offline_and_comes_back(lambda: server.process.send_signal(signal.SIGCONT))
    assert run.stop() == 0
    ids = [event["id"] for event in sightings(run.events)]
    assert len(ids) == len(set(ids))


def test_a_change_of_resolution_and_damaged_packets_do_not_end_the_stream(watch, rtsp, clips, program, tmp_path, until):
    small = ffmpeg(program, clips.spaced, "-c copy", tmp_path / "small.ts")
    large = ffmpeg(program, clips.spaced, f"-vf scale=1280:720 {H264} -g 15 -output_ts_offset 7", tmp_path / "large.ts")
    (tmp_path / "both.ts").write_bytes(small.read_bytes() + large.read_bytes())
    noisy = ffmpeg(
        program, clips.h264, r"-c copy -bsf:v noise=amount=if(eq(n\,15)+eq(n\,17)\,40\,0)", tmp_path / "noisy.mp4"
    )
    server = rtsp()
    server.publish("resized", tmp_path / "both.ts")
    server.publish("noisy", noisy)
    run = watch(resized={"source": server.url("resized")}, noisy={"source": server.url("noisy")})
    until(lambda: {event["box"][0] > 640 for event in run.of("resized") if event["person"]} == {False, True})
    until(lambda: run.metric("camera_damaged_total", "noisy") and names_someone(run, "noisy"))
    assert "noisy is offline" not in run.log.partition("noisy is connected")[2]
    assert "resized is offline" not in run.log.partition("resized is connected")[2]


def test_zones_and_masks_decide_where_faces_count(watch, clips):
    left, source = [[[0, 0], [0.5, 0], [0.5, 1], [0, 1]]], str(clips.h264)
    run = watch(
        all={"source": source}, zoned={"source": source, "zones": left}, masked={"source": source, "masks": left}
    )
    assert run.wait() == 0
    sides = {name: {event["box"][0] < 320 for event in run.of(name)} for name in ("all", "zoned", "masked")}
    assert sides == {"all": {True, False}, "zoned": {True}, "masked": {False}}


def test_passwords_of_any_character_work_and_are_shown_nowhere(neural, watch, rtsp, clips, closed_later, until):
    # mediamtx cannot check a password with a colon in it, so only the MJPEG camera's has one.
    server, web = rtsp(PASSWORD), closed_later(MjpegCamera(clips.jpegs, 15, f"viewer:{PASSWORD}:"))
    server.publish("door", clips.h264)
    neural.environment |= {"DOOR": PASSWORD, "YARD": f"{PASSWORD}:"}
    configured = watch(
        rtsp={"source": server.url("door"), "username": "viewer", "password_env": "DOOR"},
        http={"source": web.url, "username": "viewer", "password_env": "YARD"},
        wrong={"source": f"{web.url}?pwd=sEcReT", "username": "viewer", "password": "sEcReT2"},
    )
    typed = Run(neural.start("run", server.url("door").replace("//", f"//viewer:{PASSWORD}@")))
    until(lambda: configured.of("rtsp") and configured.of("http") and typed.events and "401" in configured.log)
    shown = [str(configured.metrics())]
    for run in (configured, typed):
        workers = run.workers()
        shown += [str(process.cmdline()) for process in (workers[0].parent(), *workers)]
        assert run.stop() == 0
        shown += [run.log, json.dumps(run.events)]
    shown += [file.read_text("latin-1") for file in neural.data.iterdir()]
    assert typed.events[0]["camera"] == f"127.0.0.1:{server.port}"
    assert not [text for text in shown if "sEcReT" in text]


@pytest.mark.parametrize(
    "words",
    [
        ["ftp://viewer:sEcReT@127.0.0.1/a"],
        ["--realtim", "rtsp://viewer:sEcReT@127.0.0.1/a"],
        ["--camera", "rtsp://viewer:sEcReT@127.0.0.1/a"],
    ],
    ids=["scheme", "option", "value"],
)
def test_a_mistyped_command_does_not_repeat_the_password(neural, words):
    assert "sEcReT" not in neural.refuses("run", *words)


@pytest.mark.parametrize(
    "source",
    [
        "rtsp:/viewer:sEcReT@127.0.0.1/a",
        "rtsp//viewer:sEcReT@127.0.0.1/a",
        "rtsp:\\\\viewer:sEcReT@127.0.0.1",
        "viewer:sEcReT@127.0.0.1/a",
        "camera.local/cgi?user=viewer&key=sEcReT",
        "127.0.0.1:554/sEcReT/stream",
        "rtsp://viewer:sEcReT127.0.0.1/a",
        "'rtsp://viewer:sEcReT@127.0.0.1/a'",
    ],
)
def test_a_mistyped_source_is_refused_without_its_password(command, tmp_path, source):
    (config := tmp_path / "farface.toml").write_text(f"cameras.door.source = {json.dumps(source)}")
    for words in (["run", source], ["doctor", source], ["doctor", "--config", config]):
        done = command()(*words, check=False)
        assert "address" in done.stdout + done.stderr and "secret" not in (done.stdout + done.stderr).lower()


def test_an_address_with_spaces_around_it_is_that_address():
    assert feed_of(Camera(source=" rtsp://viewer:x@127.0.0.1/a\n")).location == "rtsp://viewer:x@127.0.0.1/a"


def test_addresses_on_one_recorder_keep_their_names_in_any_order_and_alone(tmp_path):
    def names(*channels, password="old"):
        sources = [f"rtsp://u:{password}@127.0.0.1:1/live?channel={n}&password={password}" for n in channels]
        with Store(tmp_path) as store:
            feeds = resolve([(None, Camera(source=source)) for source in sources], tmp_path, store.addresses)
        return [feed.camera for feed, _ in feeds]

    one, two = names(1, 2)
    assert (one, two) == ("127.0.0.1:1", "127.0.0.1:1-2")
    assert (names(2, 1), names(2), names(2, password="new")) == ([two, one], [two], [two])


@pytest.fixture
def self_signed(program, tmp_path):
    """Return a function that makes a certificate as cameras have them: for no host name, unless one is given."""

    def make(name, *more):
        line = f"req -x509 -newkey rsa:2048 -nodes -subj /O={name} -keyout {name} -out {name}".split()
        subprocess.run([program("openssl"), *line, *more], check=True, cwd=tmp_path, capture_output=True)
        return tmp_path / name

    return make


def test_rtsps_is_played_directly_whatever_the_proxy(rtsp, clips, self_signed, closed_later, monkeypatch, until):
    server, proxy = rtsp(PASSWORD, self_signed("camera")), closed_later(MjpegCamera(clips.jpegs, 15))
    server.publish("door", clips.h264)
    monkeypatch.setenv("http_proxy", proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with reading(server.url("door"), username="viewer", password=PASSWORD) as seen:
        until(lambda: len(seen.frames) > 20, 20)


def test_a_changed_certificate_gets_no_login_until_it_is_trusted(classic, clips, self_signed, closed_later, until):
    with closing(MjpegCamera(clips.jpegs, 15, "viewer:x", self_signed("first"))) as first:
        source = first.url.replace("://", "://viewer:x@")
        run = Run(classic.start("run", source))
        until(lambda: run.events)
        host = f"127.0.0.1:{first.server_port}"
        assert run.stop() == 0 and first.requests[0]["Host"] == host
    other = closed_later(MjpegCamera(clips.jpegs, 15, "viewer:x", self_signed("other"), first.server_port))
    assert f"--trust {host}" in classic("doctor", source, "--seconds", 1, check=False).stdout
    assert not other.requests
    classic("cameras", "--trust", host)
    assert "frames of" in classic("doctor", source, "--seconds", 1, check=False).stdout


def test_a_certificate_that_is_vouched_for_may_be_renewed_but_not_replaced(classic, clips, self_signed, tmp_path):
    names = ("-addext", "subjectAltName=IP:127.0.0.1")
    old, new, forged = (self_signed(name, *names) for name in ("old", "new", "forged"))
    (tmp_path / "authorities").write_text(old.read_text() + new.read_text())
    classic.environment["SSL_CERT_FILE"], port, reached = str(tmp_path / "authorities"), 0, []
    for certificate in (old, new, forged):
        with closing(MjpegCamera(clips.jpegs, 15, None, certificate, port)) as camera:
            classic("doctor", camera.url, "--seconds", 0.1, check=False)
            port, reached = camera.server_port, [*reached, bool(camera.requests)]
    assert reached == [True, True, False]


def test_no_redirect_leads_to_an_unchecked_certificate(clips, self_signed, closed_later, until):
    plain, secure = (closed_later(MjpegCamera(clips.jpegs, 15, None, each)) for each in (None, self_signed("camera")))
    with reading(f"{plain.url}?to={secure.url}") as seen:
        assert "redirects" in until(lambda: seen.health.problem)
    assert not secure.requests


def test_a_login_that_ffmpeg_would_cut_short_is_refused(tmp_path):
    with pytest.raises(InputError, match="longer than"):
        feed_of(Camera(source="rtsp://127.0.0.1/a", username="viewer", password="x" * 121))


def test_the_longest_login_works(rtsp, clips, until):
    server = rtsp("x" * 120)
    server.publish("door", clips.h264)
    with reading(server.url("door"), username="viewer", password="x" * 120) as seen:
        until(lambda: seen.frames, 20)


def test_a_camera_is_never_reached_through_a_proxy(clips, closed_later, monkeypatch, until):
    proxy, camera = (closed_later(MjpegCamera(clips.jpegs, 15, login)) for login in ("nobody:knows", None))
    monkeypatch.setenv("http_proxy", proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with reading(camera.url) as seen:
        until(lambda: seen.frames or seen.losses)
    assert seen.frames


@pytest.mark.parametrize("rate", [2, 60])
def test_the_tracking_clock_follows_real_time_though_mjpeg_claims_25_frames_a_second(clips, closed_later, until, rate):
    with reading(closed_later(MjpegCamera(clips.jpegs, rate)).url) as seen:
        until(lambda: len(seen.frames) >= 4 * rate)
    first, last = seen.frames[2 * rate], seen.frames[-1]
    assert last.time - first.time == pytest.approx(last.arrived - first.arrived, rel=0.2)
    assert all(before.time <= after.time for before, after in itertools.pairwise(seen.frames))


def test_a_reader_that_cannot_keep_up_drops_and_counts_frames_instead_of_falling_behind(rtsp, clips, until):
    server = rtsp()
    server.publish("door", clips.h264)
    with reading(server.url("door"), seconds_a_frame=0.2) as seen:
        until(lambda: len(seen.frames) >= 25)
    assert seen.health.shed > len(seen.frames)
    assert seen.health.damaged == 0, "dropping must go on to a key frame"
    assert max(seen.ages) < 2


def test_cameras_that_share_too_slow_a_detector_shed_alike_and_are_served_alike(clips, models, closed_later, until):
    """The detector is slowed by waiting, so that it is overloaded on a machine of any speed."""
    yunet, turns = YuNet(ModelStore(models)), Counter()

    def detect(image):
        turns[threading.current_thread()] += 1
        time.sleep(0.1)
        return yunet.detect(image)

    warm_up(yunet)
    detector = SharedDetector(SimpleNamespace(detect=detect, smallest=yunet.smallest, comfortable=yunet.comfortable))
    camera = Camera(source=closed_later(MjpegCamera(clips.jpegs[10:50], 15)).url)
    feeds = [feed_of(camera) for _ in range(4)]
    orders = [Watch(feed, SetAreas(feed.camera, [], []), False, 0, 1, 10**6, 0) for feed in feeds]
    readers = [CameraReader(order, detector, lambda _: None) for order in orders]
    with ExitStack() as stack:
        for reader in readers:
            reader.start()
            stack.callback(reader.join)
            stack.callback(reader.finish)
        until(lambda: turns.total() >= 100)
    for counts in ([reader.health.shed for reader in readers], [turns[reader] for reader in readers]):
        assert min(counts) > max(counts) / 4


def test_after_a_stall_every_camera_has_shed_frames_and_goes_on_naming(watch, clips, program, tmp_path, until):
    """A paced file's frames fall due by the clock, so a stall makes them late on a machine of any speed."""
    names, looped = ["a", "b", "c", "d"], repeated(program, clips.spaced, 15, tmp_path / "looped.ts")
    run = watch(**{name: {"source": str(looped), "realtime": True} for name in names})
    until(lambda: all(run.metric("camera_up", name) for name in names))
    detectors = run.workers("detector")
    for detector in detectors:
        detector.suspend()
    time.sleep(2 * DROP_AGE)
    for detector in detectors:
        detector.resume()
    until(lambda: all(run.metric("camera_shed_total", name) for name in names))
    before = len(run.events)
    until(lambda: {event["camera"] for event in run.events[before:] if event["person"]} == set(names))
    assert run.stop() == 0
    assert run.log.count("to keep up") == len(names)
