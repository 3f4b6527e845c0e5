"""Running whole commands and measuring what all their processes cost."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import MODELS

FARFACE = Path(sys.executable).with_name("farface")


@dataclass(frozen=True)
class Cost:
    cpu: float  # seconds, user and system, of the process and every worker that it waited for
    wall: float
    megabytes: float  # the peak resident size of the largest process


def measure(*words, out: Path | None = None) -> Cost:
    environment = os.environ | {"FARFACE_MODELS": str(MODELS), "OPENCV_LOG_LEVEL": "ERROR"}
    with (out or Path(os.devnull)).open("wb") as file:
        began = time.monotonic()
        process = subprocess.Popen(list(map(str, words)), stdout=file, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - began, usage.ru_maxrss / 1024)


def ffmpeg(*words) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, words)], check=True)


def table_head(*columns: str) -> None:
    print()
    table_row(*columns)
    print("|" + "---|" * len(columns))


def table_row(*cells) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def run_parts(*parts) -> None:
    """Those that the command line names, or else all."""
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
