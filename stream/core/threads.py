"""How many cores we may use, keeping libraries to one thread each, and work that repeats in the background."""

import logging
import math
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# For the environment, before NumPy or OpenCV is imported. Our arrays are small, so their thread pools only spin.
LIBRARY_THREADS = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


def usable_cores(root: Path = Path("/")) -> int:
    """The cores that this process may run on, lowered to the CPU quota of its container or service."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in _quota_files(root):
        with suppress(OSError, ValueError):  # absent, or "max"
            quota, period = map(int, " ".join(file.read_text() for file in files).split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


def _quota_files(root: Path) -> Iterator[list[Path]]:
    """A quota on our control group or on any group above it counts."""
    groups, memberships = root / "sys/fs/cgroup", root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else []:
        _, controllers, name = line.split(":", 2)
        own = Path(name.lstrip("/"))
        for group in (own, *own.parents):
            if not controllers:  # version 2
                yield [groups / group / "cpu.max"]
            elif "cpu" in controllers.split(","):
                yield [groups / "cpu" / group / f"cpu.cfs_{part}_us" for part in ("quota", "period")]


log = logging.getLogger(__name__)


@contextmanager
def every(seconds: float, work: Callable[[], None]) -> Iterator[None]:
    """Call `work` on a thread of its own, after each pause of `seconds`, until the block ends."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(seconds):
            try:
                work()
            except Exception:  # one failure must not end it for the rest of the year
                log.exception("background work failed")

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
