"""How many cores we may use, and keeping libraries to one thread each."""

import math
import os
from pathlib import Path

CGROUP = Path("/sys/fs/cgroup")
# For the environment, before NumPy or OpenCV is imported. Our arrays are small, so their thread pools only spin.
LIBRARY_THREADS = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


def usable_cores(cgroup: Path = CGROUP) -> int:
    """The cores that this process may run on, lowered to a container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # versions 2 and 1
        try:
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in files).split())
        except (OSError, ValueError):  # absent, or "max"
            continue
        if quota > 0:
            return min(cores, math.ceil(quota / period))
    return cores
