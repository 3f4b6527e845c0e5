"""Live cameras, measured through the real command and a real RTSP server on loopback.

    python -m benchmarks.live crowd | resume | kills | soak | overload | cameras  [--help]

Each prints one line of JSON. They need ffmpeg and mediamtx, and a machine that does nothing else.
"""

import bisect
import csv
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import av
import numpy as np
import psutil
from cyclopts import App

from benchmarks.common import MODELS, SCENES, SHARED
from stream.api import Farface
from stream.core.events import seconds as unix_time
from tests.stream.rig import RtspServer, Run, people, sightings

TOOLS = os.pathsep.join([str(Path(__file__).parents[1] / ".venv-tools/bin"), os.environ["PATH"]])
CROWD, NEAR = SCENES / "crowd.mp4", SCENES / "near-c2.mp4"
LEAD_IN = 6  # seconds of empty scene, in which the run connects
PUBLISHERS = 4  # further cameras share their streams, to leave the CPU to the run
NEAR_RATE = 10  # frames a second

app = App(help=__doc__, help_format="plaintext")


class Bench(ExitStack):
    """A temporary folder with the scenes' gallery enrolled, and whatever was started in it."""

    def __enter__(self):
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="farface-bench-")))
        with Farface(self.folder / "enrolled", models=MODELS) as farface:
            farface.enroll_folder(SCENES / "gallery")
        return self

    def server(self):
        return self.enter_context(closing(RtspServer(program, self.folder, free_port())))

    def fresh_data(self):
        return shutil.copytree(self.folder / "enrolled", Path(tempfile.mkdtemp(dir=self.folder), "data"))

    def run(self, cameras, *options, data=None):
        port = free_port()
        config = self.folder / f"{port}.toml"
        sources = [f"cameras.{name}.source = {json.dumps(str(source))}" for name, source in cameras.items()]
        config.write_text("\n".join([f"monitoring.port = {port}", *sources]))
        line = [Path(sys.executable).with_name("farface"), "run", "--config", config, *options]
        line += ["--data", data or self.fresh_data(), "--models", MODELS]
        environment = os.environ | {"TMPDIR": str(self.folder)}
        process = subprocess.Popen(line, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.callback(process.wait)
        self.callback(process.kill)
        return Run(process, port)

    def with_lead_in(self, clip):
        """The clip's own packets, after a still of its first frame."""
        still, rest, parts, joined = (self.folder / name for name in ("a.ts", "b.ts", "parts.txt", "joined.ts"))
        hold = f"trim=end_frame=1,tpad=stop_duration={LEAD_IN}:stop_mode=clone"
        ffmpeg("-i", clip, "-vf", hold, "-c:v", "libx264", "-g", 30, "-bf", 0, still)
        ffmpeg("-i", clip, "-c", "copy", rest)
        parts.write_text(f"file {still.name}\nfile {rest.name}\n")
        ffmpeg("-f", "concat", "-i", parts, "-c", "copy", joined)
        return joined

    def rtsp_run(self, clip, cameras):
        """Start a run on several cameras that loop `clip`, and wait until all are connected."""
        server = self.server()
        for number in range(min(cameras, PUBLISHERS)):
            server.publish(f"p{number}", clip)
        run = self.run({f"c{number}": server.url(f"p{number % PUBLISHERS}") for number in range(cameras)})
        wait(lambda: sum(by_camera(run.metrics(), "camera_up")) == cameras)
        return run


@app.command
def crowd():
    """The crowd over RTSP: who is named, beside the file, and how soon."""
    with Bench() as bench:
        clip, server = bench.with_lead_in(CROWD), bench.server()
        from_file, from_padded = bench.run({"crowd": CROWD}), bench.run({"crowd": clip})
        assert from_file.wait() == from_padded.wait() == 0, from_file.log
        run = bench.run({"crowd": server.url("crowd")})
        wait(lambda: "offline" in run.log)
        server.publish("crowd", clip, loop=False).wait()
        shed = run.metric("camera_shed_total", "crowd")
        run.stop()
    delays = naming_delays(run)
    report(
        same_people=people(run.events) == people(from_file.events),
        from_file=sorted(people(from_file.events)),
        from_file_with_lead_in=sorted(people(from_padded.events)),
        over_rtsp=sorted(people(run.events)),
        identified=len(delays),
        share_within_300_ms=np.mean(delays <= 0.3),
        delays_s=sorted(delays.round(2).tolist()),  # a name that came only when its track was lost is a second late
        frames_shed=shed,
    )


@app.command
def resume(*, rounds: int = 3, outage: float = 15):
    """Seconds from a killed or frozen camera's return to its first frame, and to its first event.

    Args:
        rounds: Outages of each kind.
        outage: Seconds that each lasts.
    """
    figures = {}
    with Bench() as bench:
        busy = bench.folder / "busy.mp4"  # someone is always in view, so the wait for a visitor is not counted
        ffmpeg("-ss", 10, "-t", 10, "-i", CROWD, "-preset", "ultrafast", "-crf", 18, "-g", 60, busy)
        server = bench.server()
        server.publish("door", busy)
        run = bench.run({"door": server.url("door")})
        wait(lambda: run.events)
        faults = {
            "killed": (server.close, lambda: (server.start(), server.publish("door", busy))),
            "frozen": (
                lambda: server.process.send_signal(signal.SIGSTOP),
                lambda: server.process.send_signal(signal.SIGCONT),
            ),
        }
        for name, (fail, restore) in [*faults.items()] * rounds:
            fail()
            time.sleep(outage)
            frames, events, began = run.metric("camera_frames_total", "door"), len(run.events), time.time()
            restore()
            wait(lambda frames=frames: run.metric("camera_frames_total", "door") > frames)
            figures.setdefault(f"{name}_to_frame_s", []).append(round(time.time() - began, 1))
            wait(lambda events=events: sightings(run.events[events:]))
            figures.setdefault(f"{name}_to_event_s", []).append(round(run.printed_at[events] - began, 1))
            figures.setdefault(f"{name}_to_sighting_s", []).append(round(time.time() - began, 1))
    report(**figures)


@app.command
def kills(*, times: int = 50, seed: int = 0):
    """SIGKILL of everything at random moments, start-up included, always on the same data folder."""
    moments, printed, lost, sound = random.Random(seed), 0, 0, 0
    with Bench() as bench:
        data = bench.fresh_data()
        for _ in range(times):
            run = bench.run({}, NEAR, "--again", data=data)
            time.sleep(moments.uniform(0, 8))
            assert run.kill_everything() == -signal.SIGKILL, run.log
            with Farface(data, models=MODELS) as farface:
                sound += farface.store.database.value("PRAGMA integrity_check") == "ok"
                stored = [json.loads(event.json()) for _, event in farface.store.sightings.after(0, 10**6)]
            printed += len(sightings(run.events))
            lost += sum(event not in stored for event in sightings(run.events))
    report(kills=times, store_sound=sound, sightings_printed=printed, sightings_lost=lost)


@app.command
def soak(*, minutes: float = 30, warm_up: float = 10, cameras: int = 4):
    """Memory and descriptors of all processes, from the end of the warm-up to the end.

    Args:
        minutes: In all.
        warm_up: Minutes. The scene is played through once in under eight.
        cameras: Each loops near-c2 over RTSP.
    """
    with Bench() as bench:
        run = bench.rtsp_run(NEAR, cameras)
        time.sleep(warm_up * 60)
        usage = np.array(sample(lambda: footprint(run), (minutes - warm_up) * 60, 100))
        metrics = run.metrics()
    (first_mb, first_descriptors), (last_mb, last_descriptors) = np.median([usage[:10], usage[-10:]], axis=1)
    report(
        pss_mb=[round(first_mb), round(last_mb)],
        pss_growth_percent=100 * (last_mb / first_mb - 1),
        descriptors=[first_descriptors, last_descriptors],
        sightings=len(sightings(run.events)),
        reconnects=sum(by_camera(metrics, "camera_reconnects_total")),
        worker_restarts=metrics["worker_restarts_total",],
    )


@app.command
def overload(*, times: float = 3, seconds: float = 60):
    """Frame age when the cameras ask for several times the CPU that there is. Each loops the crowd over RTSP."""
    with Bench() as bench:
        with Bench() as single:
            run = single.rtsp_run(CROWD, 1)
            cores_each = cores_used(run, min(seconds, length(CROWD)))
        capacity = len(os.sched_getaffinity(0)) / cores_each
        run = bench.rtsp_run(CROWD, round(times * capacity))
        ages = sample(lambda: by_camera(run.metrics(), "camera_frame_age_seconds"), seconds, 2 * int(seconds))
        metrics = run.metrics()
        run.stop()
    shed = np.divide(by_camera(metrics, "camera_shed_total"), by_camera(metrics, "camera_frames_total"))
    report(
        capacity_cameras=capacity,
        cameras=len(shed),
        frame_age_median_s=np.median(ages),
        frame_age_most_s=np.max(ages),
        naming_delay_most_s=naming_delays(run).max(),
        share_shed=[round(share, 2) for share in np.percentile(shed, [0, 50, 100])],
        cameras_with_sightings=len({event["camera"] for event in run.events}),
        worker_restarts=metrics["worker_restarts_total",],
    )


@app.command
def cameras(count: int = 32, *, seconds: float = 0):
    """Many sources that play near-c2 in real time, each from another place in it and round to that place again.

    Args:
        count: How many sources.
        seconds: Stop after this long. By default, every source plays the whole scene.
    """
    truth = SCENES / "near-c2.csv"
    with Bench() as bench:
        frames, starts = staggered_starts(truth, count)
        clips = {f"c{number}": rotated(bench.folder, start, number) for number, start in enumerate(starts)}
        one = bench.run({"c0": clips["c0"]}, "--realtime")
        time.sleep(min(seconds or 60, 60))
        one_mb = footprint(one)[0]
        one.stop()
        run = bench.run(clips, "--realtime")
        wait(lambda: sum(by_camera(run.metrics(), "camera_up")) == count)
        cores = cores_used(run, (seconds or frames / NEAR_RATE) - 5)
        all_mb, metrics = footprint(run)[0], run.metrics()
        run.stop() if seconds else run.wait()
        played = by_camera(metrics, "camera_frames_total")
        files = [
            scored_files(bench.folder / name, truth, run.of(name), start, min(played) if seconds else frames, frames)
            for name, start in zip(clips, starts, strict=True)
        ]
        line = [sys.executable, SHARED / "tools/score.py", SCENES / "gallery", *(f for pair in files for f in pair)]
        score = json.loads(subprocess.run(line, check=True, capture_output=True).stdout)
    report(
        cameras=count,
        visits_lost=round(score["visits"] * (1 - score["seen"])),
        **score,
        share_shed=sum(by_camera(metrics, "camera_shed_total")) / sum(played),
        cores_used=cores,
        pss_one_camera_mb=one_mb,
        pss_each_further_mb=(all_mb - one_mb) / max(count - 1, 1),
    )


def staggered_starts(truth, count):
    """The scene's length, and evenly spread key frames at which nobody is in view, so that no visit is cut."""
    with av.open(NEAR) as container:
        packets = [packet for packet in container.demux(video=0) if packet.size]
        keys = [number for number, packet in enumerate(packets) if packet.is_keyframe]
    occupied = {int(row["frame"]) for row in rows(truth)}
    clear = [key for key in keys if not {key - 1, key} <= occupied]
    return len(packets), [clear[bisect.bisect(clear, n * len(packets) / count) - 1] for n in range(count)]


def rotated(folder, start, number):
    """The scene from frame `start` to its end and on from its beginning, with the packets as they were."""
    target = folder / f"near-{number}.mkv"
    with av.open(NEAR) as source, av.open(target, "w") as out:
        stream = out.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.size]
        step = round(1 / NEAR_RATE / packets[0].time_base)
        for index in [*range(start, len(packets)), *range(start)]:
            packet, shift = packets[index], ((index - start) % len(packets) - index) * step
            packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
            out.mux(packet)
    return target


def scored_files(stem, truth, events, start, played, frames):
    """Write one source's events, and the truth as it played it, less the visits that it had not finished."""
    faces = [row | {"frame": (int(row["frame"]) - start) % frames} for row in rows(truth)]
    unfinished = {face["visit"] for face in faces if face["frame"] >= played}
    lines = [faces[0].keys(), *(face.values() for face in faces if face["visit"] not in unfinished)]
    stem.with_suffix(".csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    stem.with_suffix(".jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    return stem.with_suffix(".csv"), stem.with_suffix(".jsonl")


def rows(truth):
    return list(csv.DictReader(truth.read_text().splitlines()))


def naming_delays(run):
    """Seconds from the arrival of the frame that decided each `identified` event until it was printed."""
    timed = zip(run.events, run.printed_at, strict=False)
    return np.array([printed - unix_time(event["end"]) for event, printed in timed if event["type"] == "identified"])


def processes(run):
    return [psutil.Process(run.process.pid), *run.workers()]


def footprint(run):
    """Summed PSS in MB, and open descriptors."""
    everyone = processes(run)
    return sum(each.memory_full_info().pss for each in everyone) / 1e6, sum(each.num_fds() for each in everyone)


def cores_used(run, seconds):
    before, after = sample(lambda: sum(sum(each.cpu_times()[:2]) for each in processes(run)), seconds, 2)
    return (after - before) / seconds


def by_camera(metrics, name):
    return [value for key, value in metrics.items() if key[0] == name]


def sample(measure, seconds, count):
    began, values = time.monotonic(), []
    for moment in np.linspace(0, seconds, count):
        time.sleep(max(began + moment - time.monotonic(), 0))
        values.append(measure())
    return values


def wait(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing happened for {seconds} s")
        time.sleep(0.1)


def length(clip):
    with av.open(clip) as container:
        return container.duration / av.time_base


def program(name):
    return shutil.which(name, path=TOOLS) or sys.exit(f"{name} is not installed; see .ci/run")


def ffmpeg(*words):
    subprocess.run([program("ffmpeg"), "-v", "error", "-nostdin", *map(str, words)], check=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def report(**figures):
    print(json.dumps({name: round(value, 3) if isinstance(value, float) else value for name, value in figures.items()}))


if __name__ == "__main__":
    app()
