"""Batches of recordings, and cameras with two streams.

python -m benchmarks.recordings [cores] [kills] [rerun] [idle] [streams]
"""

import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

from benchmarks.commands import FARFACE, ffmpeg, measure, run_parts, table_row
from benchmarks.common import MODELS, SCENES
from benchmarks.replay import GALLERY, NAMES, pair, scorer

CROWD, SCRATCH = SCENES / "crowd.mp4", tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
QUICK = "-pix_fmt", "yuv420p", "-preset", "ultrafast", "-x264opts", "cabac=1:deblock=0,0", "-crf", 24, "-g", 30


@cache
def _enrolled() -> Path:
    measure(FARFACE, "enroll", GALLERY, "--data", FOLDER / "enrolled")
    return FOLDER / "enrolled"


def fresh() -> Path:
    return shutil.copytree(_enrolled(), Path(tempfile.mkdtemp(dir=FOLDER), "data"))


@cache
def batch(video: Path, count: int, seconds: float) -> Path:
    folder = Path(tempfile.mkdtemp(dir=FOLDER))
    parts = "-f", "segment", "-segment_time", seconds, "-reset_timestamps", 1
    keys = "-force_key_frames", f"expr:gte(t,n_forced*{seconds})"
    ffmpeg("-t", count * seconds, "-i", video, *QUICK, *keys, *parts, folder / "%04d.mp4")
    return folder


def play(folder: Path, data: Path) -> list:
    return [FARFACE, "run", folder, "--camera", "gate", "--start", "2026-01-01T08:00", "--data", data]


def stored(data: Path) -> list[dict]:
    measure(FARFACE, "sightings", "--json", "--data", data, out=FOLDER / "stored")
    return [json.loads(line) for line in (FOLDER / "stored").read_text().splitlines()]


def cores() -> None:
    folder = batch(SCENES / "far-c1.mp4", 10, 36)
    one, two = (measure("taskset", "-c", allowed, *play(folder, fresh())).wall for allowed in ("0", "0,1"))
    table_row("Ten files, on one core and on two", f"{one:.1f} s and {two:.1f} s: {one / two:.2f} times")


def kills() -> None:
    folder, clean, killed, moments = batch(SCENES / "near-c2.mp4", 10, 20), fresh(), fresh(), random.Random(0)
    measure(*play(folder, clean))
    for _ in range(10):
        line = [*map(str, play(folder, killed)), "--models", MODELS]
        with subprocess.Popen(line, stdout=subprocess.DEVNULL, start_new_session=True) as run:
            time.sleep(moments.uniform(0.5, 3))
            os.killpg(run.pid, signal.SIGKILL)
    measure(*play(folder, killed))
    table_row(
        "Killed ten times", f"{len(stored(killed))} sightings; as a clean run's: {stored(killed) == stored(clean)}"
    )


def rerun() -> None:
    ffmpeg("-f", "lavfi", "-i", "testsrc=160x120:10", "-t", 200, *QUICK, FOLDER / "card.mp4")
    line = play(batch(FOLDER / "card.mp4", 1000, 0.2), fresh())
    table_row("1,000 small files, first and second run", *(f"{measure(*line).wall:.1f} s" for _ in range(2)))


def mostly_empty(size: str, empty_seconds: int, clip: Path) -> Path:
    """The crowd, and then its empty doorway."""
    busy, still, listing = FOLDER / "busy.mp4", FOLDER / "still.mp4", FOLDER / "list"
    ffmpeg("-i", CROWD, "-s", size, *QUICK, busy)
    ffmpeg("-i", CROWD, "-vf", "loop=-1:1", "-t", 3, "-s", size, *QUICK, still)
    listing.write_text(f"file {busy}\n" + f"file {still}\n" * (empty_seconds // 3))
    ffmpeg("-f", "concat", "-safe", 0, "-i", listing, "-c", "copy", clip)
    return clip


def idle() -> None:
    clip = mostly_empty("1920x1080", 570, FOLDER / "idle.mp4")
    decoding = measure("ffmpeg", "-v", "error", "-threads", 1, "-i", clip, "-f", "null", "-").cpu
    cpu = measure(FARFACE, "run", clip, "--data", fresh()).cpu
    table_row("Ten minutes of 1080p, with the crowd in it", f"{cpu:.1f} s of CPU; decoding alone {decoding:.1f} s")


def streams() -> None:
    def cost(source: Path, detail: Path | None = None) -> tuple[float, Path]:
        data = fresh()
        (data / "c.toml").write_text(f"[cameras.a]\nsource = '{source}'\n" + (f"detail = '{detail}'" if detail else ""))
        return measure(FARFACE, "run", "--config", data / "c.toml", "--data", data, out=data / "log").cpu, data / "log"

    log = cost(SCENES / "crowd-third.mp4", CROWD)[1]
    table_row("crowd-third with crowd as `detail`", pair(scorer.score(set(NAMES), [(SCENES / "crowd-third.csv", log)])))
    small, large = (mostly_empty(size, 243, FOLDER / f"{size}.mp4") for size in ("480x360", "1920x1440"))
    for label, (cpu, log) in {"The large stream alone": cost(large), "Both streams": cost(small, large)}.items():
        names = {json.loads(line)["person"] for line in log.read_text().splitlines()} - {None}
        table_row(label, f"{cpu:.1f} s of CPU, {len(names)} people named")


if __name__ == "__main__":
    run_parts(cores, kills, rerun, idle, streams)
