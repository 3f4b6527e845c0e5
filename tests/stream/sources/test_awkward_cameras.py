"""Cameras that bend the rules, and cameras with two streams."""

import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from stream.core.health import Health
from stream.core.settings import Camera
from stream.sources.feeds import read_feed
from tests.stream.rig import H264, RtspServer, Run, feed_of, ffmpeg, people, reading

JPEG = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8))[1].tobytes()


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def answering(status, headers, chunks):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append(self.headers)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            with suppress(OSError):
                for chunk in chunks:
                    self.wfile.write(chunk)
                    time.sleep(0.03)

        def log_message(self, *_):
            pass

    return serving(Handler)


@pytest.mark.parametrize(("boundary", "kind"), [("--b", "image/jpg"), ("b", "image/jpeg")])
def test_odd_mjpeg_is_read(until, boundary, kind):
    part = f"{boundary}\r\nContent-Type: {kind}\r\n\r\n".encode() + JPEG + b"\r\n"
    with (
        answering(200, {"Content-Type": "multipart/x-mixed-replace; boundary=b"}, [part] * 900) as server,
        reading(server.url) as seen,
    ):
        until(lambda: len(seen.frames) > 20)
    assert seen.frames[-1].pixels.size == (64, 48) and len(server.requests) <= 3


def test_a_still_is_polled_without_being_lost(until):
    with (
        answering(200, {"Content-Type": "image/jpeg", "Content-Length": len(JPEG)}, [JPEG]) as server,
        reading(f"{server.url}/still") as seen,
    ):
        until(lambda: len(seen.frames) > 3)
        assert (seen.losses, seen.health.reconnects, seen.health.state) == (0, 0, "running")


@pytest.mark.parametrize(("algorithm", "cause"), [("MD5", "401"), ("SHA-256", "SHA-256")])
def test_a_refused_login_is_named_and_not_repeated(until, algorithm, cause):
    challenge = {"WWW-Authenticate": f'Digest realm="a", nonce="b", qop="auth", algorithm={algorithm}'}
    with answering(401, challenge, []) as server, reading(server.url, username="a", password="b") as seen:
        until(lambda: seen.losses)
        tried = len(server.requests)
        time.sleep(1)
        assert cause in seen.health.problem and len(server.requests) == tried
    assert sum("Authorization" in headers for headers in server.requests) <= 3


def test_sound_without_video_is_a_lost_picture(material, program, tmp_path, until, monkeypatch):
    monkeypatch.setattr("stream.sources.connecting.SILENCE_SECONDS", 1)
    options = f"-f lavfi -i sine -vf trim=end=1 -t 200 {H264} -c:a mp2 -max_interleave_delta 1"
    stream = ffmpeg(program, material.clip, options, tmp_path / "a.ts").read_bytes()
    chunks = [stream[start : start + 9400] for start in range(0, len(stream), 9400)]
    with answering(200, {}, chunks) as server, reading(server.url) as seen:
        until(lambda: "video has stopped" in (seen.health.problem or ""))


def test_only_damaged_frames_are_a_lost_picture(until, monkeypatch):
    monkeypatch.setattr("stream.sources.live.USELESS_SECONDS", 0.5)
    head = b"--b\r\nContent-Type: image/jpeg\r\n\r\n"
    parts = [head + JPEG + b"\r\n"] * 30 + [head + bytes(5000) + b"\r\n"] * 900
    with (
        answering(200, {"Content-Type": "multipart/x-mixed-replace; boundary=b"}, parts) as server,
        reading(server.url) as seen,
    ):
        until(lambda: "only damaged frames" in (seen.health.problem or ""))


def test_hls_with_long_segments_plays_its_newest_at_its_own_speed(material, program, tmp_path, until):
    options = f"-t 12 {H264} -g 90 -sc_threshold 0 -hls_time 6 -hls_flags omit_endlist"
    ffmpeg(program, material.clip, options, tmp_path / "a.m3u8")
    with (
        serving(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server,
        reading(f"{server.url}/a.m3u8") as seen,
    ):
        until(lambda: len(seen.frames) > 30)
        assert seen.losses == 0 and seen.frames[30].arrived - seen.frames[0].arrived > 1.5


def test_the_lag_between_two_files_is_found_and_a_short_detail_is_outlasted(material, program, tmp_path):
    small = ffmpeg(program, material.clip, f"-t 9 -vf scale=240:180,setsar=1,fps=10 {H264}", tmp_path / "small.mp4")
    large = ffmpeg(program, material.clip, f"-vf tpad=start=9 -t 7 {H264} -g 15 -bf 2", tmp_path / "large.mp4")
    health, differences = Health(), []
    for frame in read_feed(feed_of(Camera(source=str(small), detail=str(large))), health, threading.Event()):
        frame.pixels.is_wanted_for(0)
        assert frame.pixels.bgr().shape == (360, 640, 3)
        differences.append(
            cv2.absdiff(
                frame.pixels.grey(0.25), cv2.resize(frame.pixels.bgr(), (160, 90), interpolation=3)[..., 1]
            ).std()
        )
    assert np.mean(differences[50:60]) < np.mean(differences[12:18]) / 2
    assert frame.pixels.in_source((64, 36, 320, 180)) == (24, 18, 120, 90) and "ends before" in health.detail_problem


def test_the_small_crowd_with_the_large_as_detail_names_everyone(chokepoint, scenes, shared, tmp_path):
    (tmp_path / "c.toml").write_text(f"[cameras.a]\nsource = '{scenes}/crowd-third.mp4'\ndetail = '{scenes}/crowd.mp4'")
    chokepoint("run", "--config", tmp_path / "c.toml", "--events", tmp_path / "events")
    line = [
        sys.executable,
        shared / "tools/score.py",
        scenes / "gallery",
        scenes / "crowd-third.csv",
        tmp_path / "events",
    ]
    figures = json.loads(subprocess.check_output(line))
    assert figures["named"] >= 0.9 and round(figures["wrong"] * figures["visits"]) <= 1


def test_two_live_streams_name_a_tiny_face_and_sighup_takes_up_a_good_config_only(
    neural, material, program, free_port, tmp_path, until
):
    large = ffmpeg(program, material.clip, f"-t 4.6 {H264} -g 15", tmp_path / "large.mp4")
    small, config = ffmpeg(program, large, f"-vf scale=80:44 {H264} -g 15", tmp_path / "small.mp4"), tmp_path / "c.toml"
    with closing(RtspServer(program, tmp_path, free_port())) as server:
        server.publish("small", small)
        config.write_text(f"[cameras.a]\nsource = '{server.url('small')}'\ndetail = '{server.url('large')}'")
        time.sleep(0.5)
        main = server.publish("large", large)
        run = Run(neural.start("run", "--config", config))
        until(lambda: people(run.events))
        assert max(event["box"][2] for event in run.events) < 14
        main.kill()
        until(lambda: "a goes on without its large stream" in run.log)
        for text, said in (
            ("banana", "the old ones stay"),
            (f"[cameras.b]\nsource = '{server.url('small')}'", "b is connected"),
        ):
            config.write_text(text)
            run.process.send_signal(signal.SIGHUP)
            until(lambda said=said: said in run.log)
        assert run.stop() == 0


def test_a_long_tmpdir_is_named(classic, material, tmp_path):
    (long := tmp_path / ("x" * 100)).mkdir()
    classic.environment["TMPDIR"] = str(long)
    assert "TMPDIR" in classic.refuses("run", material.clip)
