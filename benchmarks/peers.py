"""farface beside its peers: CPU of all processes, with accuracy next to every cost.

    python -m benchmarks.peers [--once] [SCENE...]

Start-up is the same command on the clip's first three frames; steady state is the rest. `--once` repeats nothing,
and leaves out the loops on enlarged frames.
"""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.commands import FARFACE, Cost, ffmpeg, measure, table_head, table_row
from benchmarks.common import DATA, SCENES, SHARED
from benchmarks.replay import scorer

GALLERY = SCENES / "gallery"
ONCE = "--once" in sys.argv
REPEATS = 1 if ONCE else 3  # of everything but the slow loops; the median counts
PEERS = {
    "crowd": ["farface arcface", "decode", "nvr", "loop"],
    "tiny-c1": ["nvr"],
    "near-c2": ["decode", "nvr"],
    "far-c1": ["decode", "nvr", "loop --upscale 2"],
    "far-c2": ["loop --upscale 2"],
    "far-c3": ["loop --upscale 2"],
    "still-480p": ["decode"],
    "still-1080p": ["decode"],
    "noisy-1080p": ["decode"],
    "bottle-detection": ["decode", "nvr"],
}
STILLS = {
    "still-480p": ("scale=640:480", 300),
    "still-1080p": ("scale=1920:1080", 90),
    "noisy-1080p": ("scale=1920:1080,noise=alls=12:allf=t", 30),
}


def clip_for(scene: str, folder: Path) -> Path:
    if scene not in STILLS:
        return next(DATA.glob(f"*/{scene}.mp4"))
    filters, seconds = STILLS[scene]
    picture, second, clip = folder / "empty.png", folder / "two-seconds.mp4", folder / f"{scene}.mp4"
    ffmpeg("-i", SCENES / "crowd.mp4", "-frames:v", 1, picture)
    coding = ("-pix_fmt", "yuv420p", "-preset", "veryfast", "-crf", 22, "-maxrate", "8M", "-bufsize", "8M")
    ffmpeg("-loop", 1, "-framerate", 30, "-i", picture, "-t", 2, "-vf", filters, *coding, second)
    ffmpeg("-stream_loop", seconds // 2 - 1, "-i", second, "-c", "copy", clip)
    return clip


def run(tool: str, clip: Path, folder: Path) -> Cost:
    events = folder / "events.jsonl"
    if not tool.startswith("farface"):
        name, *options = tool.split()
        return measure(sys.executable, SHARED / "tools/peer.py", name, GALLERY, clip, *options, out=events)
    shutil.rmtree(folder / "data", ignore_errors=True)
    config = folder / f"{tool}.toml"
    if not config.exists():
        config.write_text('embeddings = ["sface", "arcface"]' if "arcface" in tool else "")
        measure(FARFACE, "enroll", GALLERY, "--config", config, "--data", folder / tool)
    data = shutil.copytree(folder / tool, folder / "data")
    return measure(FARFACE, "run", clip, "--config", config, "--data", data, out=events)


def accuracy(clip: Path, events: Path) -> str:
    if not clip.with_suffix(".csv").exists():
        return f"{len(events.read_text().splitlines())} events"
    figures = scorer.score({person.name for person in GALLERY.iterdir()}, [(clip.with_suffix(".csv"), events)])
    return f"{figures['named']:.2f} / {figures['wrong']:.3f}"


def main(scenes: list[str]) -> None:
    table_head("Scene", "Tool", "Start-up CPU", "Steady CPU", "farface's share of it", "Named / wrong")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for scene in scenes or PEERS:
            clip, opening, steady = clip_for(scene, folder), folder / "opening.mp4", {}
            ffmpeg("-i", clip, "-frames:v", 3, opening)
            for tool in ["farface", *(each for each in PEERS[scene] if not (ONCE and "upscale" in each))]:
                start = statistics.median(run(tool, opening, folder).cpu for _ in range(REPEATS))
                whole = statistics.median(run(tool, clip, folder).cpu for _ in range(1 if "loop" in tool else REPEATS))
                steady[tool] = whole - start
                share = "" if tool == "farface" else f"{steady['farface'] / steady[tool]:.2f}"
                result = "" if tool == "decode" else accuracy(clip, folder / "events.jsonl")
                table_row(scene, f"`{tool}`", f"{start:.1f} s", f"{steady[tool]:.1f} s", share, result)


if __name__ == "__main__":
    main([word for word in sys.argv[1:] if word != "--once"])
