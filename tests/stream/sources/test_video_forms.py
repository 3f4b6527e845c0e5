"""Video as people really save it gives the same people as the clean clip."""

import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from stream.api import Farface, InputError
from stream.core.health import Health
from stream.core.settings import Camera
from stream.sources.feeds import read_feed
from tests.stream.rig import H264, H265, feed_of, ffmpeg, people, sightings

SECONDS, FRAMES = 5.2, 78
B_FRAMES = "-c:v libx264 -preset superfast -bf 3 -g 15 -crf 18"
TONE = "-f lavfi -i sine=duration={}:sample_rate=8000"
FORMS = {
    "copy.mkv": "-c copy",
    "copy.mov": "-c copy",
    "copy.ts": "-c copy",
    "raw.h264": "-c copy",
    "raw.hevc": H265,
    "h264.avi": "-c copy",
    "mpeg4.avi": "-c:v mpeg4 -q:v 2 -bf 2",
    "fragmented.mp4": "-c copy -movflags frag_keyframe+empty_moov",
    "ten-bit.mp4": f"{H265} -pix_fmt yuv420p10le",
    "mjpeg.avi": "-c:v mjpeg -q:v 2",
    "variable-rate.mp4": rf"-vf select=lt(mod(n\,20)\,10)+not(mod(n\,2)) -vsync vfr {H264}",
    "variable-rate.mkv": rf"-vf select=lt(mod(n\,20)\,10)+not(mod(n\,2)) -vsync vfr {H264}",
    "late.mp4": "-c copy -output_ts_offset 3600",
    "late.mkv": "-c copy -output_ts_offset 3600",
    "late.ts": "-c copy -output_ts_offset 95440",  # the 33-bit clock wraps in mid-clip
    "jump.mkv": rf"-vf setpts=PTS+gte(N\,40)*600/TB -vsync vfr {H264}",
    "jump.ts": rf"-vf setpts=PTS+gte(N\,40)*600/TB -vsync vfr {H264}",
    "interlaced.ts": f"-vf tinterlace=interleave_top,setfield=tff -flags +ilme+ildct {H264}",
    "narrow-pixels.mp4": f"-vf scale=1280:360,setsar=1/2 {H264}",
    "wide-pixels.mkv": f"-vf scale=440:360,setsar=16/11 {H264}",
    "odd-size.mkv": f"-vf format=yuv444p,crop=637:359:0:0 {H264} -pix_fmt yuv444p",
    "audio.mp4": f"{TONE.format(SECONDS)} -map 1 -map 0 -c:v copy",
    "longer-audio.mp4": f"{TONE.format(20)} -c:v copy",
    "longer-audio.mkv": f"{TONE.format(20)} -c:v copy -c:a aac",
    "longer-audio.avi": f"{TONE.format(20)} -c:v copy -c:a pcm_s16le",
    "longer-audio.ts": f"{TONE.format(20)} -c:v copy -c:a aac",
    "earlier-audio.mkv": rf"{TONE.format(20)} -vf setpts=PTS+3/TB -vsync vfr {H264} -c:a aac",
    "cover-art.mp4": "-i cover.jpg -map 1 -map 0 -c copy -disposition:v:0 attached_pic",
    "latin-1-tags.mkv": "-c copy -metadata title=caf\udce9 -metadata:s:v title=\udcff",
    "UPPER CASE 100% é 日本: #1?.MP4": "-c copy -f mp4 -metadata title=other",
}


@pytest.fixture(scope="module")
def studio(tmp_path_factory, material, models, program):
    folder = tmp_path_factory.mktemp("forms")
    clean = ffmpeg(program, material.clip, f"-t {SECONDS} {B_FRAMES}", folder / "clean.mp4")
    ffmpeg(program, clean, "-frames 1", folder / "cover.jpg")
    with Farface(folder / "data", models=models, adapt=False) as farface:
        farface.enroll_folder(material.gallery)

        def watch(path):
            return [{"type": e.type, "person": e.person, "box": e.box, "frame": e.frame} for e in farface.watch(path)]

        def convert(name, options, source=clean):
            return ffmpeg(program, source, options, folder / name)

        expected = watch(clean)
        assert people(expected)
        yield SimpleNamespace(clean=clean, convert=convert, watch=watch, expected=expected)


def assert_same_visits(events, expected):
    assert people(events) == people(expected)
    assert len(sightings(events)) == len(sightings(expected))


def play(path):
    feed, health = feed_of(Camera(source=str(path))), Health()
    return list(read_feed(feed, health, threading.Event())), health


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_people_and_no_complaint(studio, name, caplog):
    assert_same_visits(studio.watch(studio.convert(name, FORMS[name])), studio.expected)
    assert all("is a guess" in message for message in caplog.messages)


@pytest.mark.parametrize("name", ["copy.ts", "raw.h264", "raw.hevc", "h264.avi", "mpeg4.avi", "late.ts", "jump.mkv"])
def test_the_tracking_clock_is_steady_whatever_the_time_stamps(studio, name):
    frames, _ = play(studio.convert(name, FORMS[name]))
    assert [frame.index for frame in frames] == list(range(FRAMES))
    assert [frame.time for frame in frames] == pytest.approx([index / 15 for index in range(FRAMES)], abs=0.07)


@pytest.mark.parametrize(
    ("turn", "degrees"), [("transpose=clock", 90), ("hflip,vflip", 180), ("transpose=cclock", 270)]
)
def test_rotation_metadata_gives_boxes_in_the_upright_picture(studio, turn, degrees):
    turned = studio.convert("turned.mp4", f"-vf {turn} {H264}")
    upright = studio.convert("upright.mp4", f"-c copy -metadata:s:v rotate={degrees}", turned)
    assert_same_visits(studio.watch(upright), studio.expected)
    picture, clean = (play(path)[0][30].pixels for path in (upright, studio.clean))
    assert picture.size == (640, 360)
    assert abs(picture.bgr().astype(int) - clean.bgr()).mean() < 1.5


def test_time_stamps_that_jump_back_lose_nothing(studio, tmp_path, caplog):
    once = studio.convert("once.ts", "-c copy").read_bytes()
    (tmp_path / "twice.ts").write_bytes(once * 2)
    frames, health = play(tmp_path / "twice.ts")
    assert frames[-1].time == pytest.approx(2 * SECONDS, abs=0.2)
    assert people(studio.watch(tmp_path / "twice.ts")) == people(studio.expected)
    assert health.problem is None


def test_a_clip_trimmed_without_encoding_is_not_called_truncated(studio, program, tmp_path):
    line = [program("ffmpeg"), "-v", "error", "-ss", "1.9", "-i", studio.clean, "-c", "copy", tmp_path / "trimmed.mp4"]
    subprocess.run(line, check=True)
    frames, health = play(tmp_path / "trimmed.mp4")
    assert len(frames) == pytest.approx((SECONDS - 1.9) * 15, abs=1)
    assert health.problem is None


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cut.mp4", "-movflags faststart"),
        ("cut-fragmented.mp4", "-movflags frag_keyframe+empty_moov"),
        ("cut.mkv", ""),
        ("cut-unfinished.mkv", "-live 1"),
        ("cut.avi", ""),
        ("cut.ts", ""),
        ("cut.h264", ""),
    ],
)
def test_a_recording_cut_off_mid_write_yields_what_is_readable(studio, material, name, options, caplog):
    path = studio.convert(name, f"-t 9 {B_FRAMES} {options}", material.clip)
    os.truncate(path, int(path.stat().st_size * 0.6))
    assert material.enrolled[0] in people(studio.watch(path))
    if name in ("cut.mp4", "cut.mkv", "cut.avi"):  # only these state their length
        assert "truncated" in caplog.text


def test_an_mp4_cut_off_before_its_index_says_so(studio):
    path = studio.convert("no-index.mp4", "-c copy")
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(InputError, match="cut off before its index"):
        studio.watch(path)


def test_music_with_cover_art_is_not_a_video(studio):
    music = studio.convert(
        "music.m4a", f"{TONE.format(1)} -i cover.jpg -map 1 -map 2 -c:v copy -disposition:v attached_pic"
    )
    with pytest.raises(InputError, match="holds no video"):
        studio.watch(music)


@pytest.mark.parametrize("name", ["huge.mp4", "huge.h264", "huge.ts"])
def test_frames_past_the_pixel_limit_are_refused_under_a_cap_on_memory_and_time(studio, name):
    huge = studio.clean.with_name("huge.mkv")
    if not huge.exists():
        studio.convert(huge.name, f"-frames 1 -vf scale=8192:4608:flags=neighbor {H264}")
    script = (
        "import resource, sys; from pathlib import Path; from stream.sources.video import open_video\n"
        "resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2); resource.setrlimit(resource.RLIMIT_CPU, (10, 10))\n"
        "open_video(Path(sys.argv[1]))"
    )
    line = [sys.executable, "-c", script, studio.convert(name, "-c copy", huge)]
    last = subprocess.run(line, capture_output=True, text=True).stderr.splitlines()[-1]
    assert "InputError" in last
    assert "larger than the limit" in last


@pytest.mark.parametrize("size", ["2x2", "400x2"])
def test_frames_too_small_for_a_face_are_refused(material, program, tmp_path, size):
    with pytest.raises(InputError, match=f"frames of {size} are too small"):
        feed_of(Camera(source=str(ffmpeg(program, material.clip, f"-t 1 -s {size}", tmp_path / "tiny.mp4"))))
