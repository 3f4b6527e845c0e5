"""The worker processes on this host: starting them, replacing the dead, and leaving none behind."""

import logging
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import msgspec

from recognizer.errors import InputError
from stream.core.settings import Settings
from stream.core.threads import LIBRARY_THREADS, usable_cores
from stream.pipeline.hub.forks import Fork
from stream.pipeline.transport.messages import Role

MOST_DEATHS = 5  # for each worker of a role, with no work done in between: starting it again will not help
START_SECONDS = 120  # to greet the hub

log = logging.getLogger(__name__)


def worker_counts(settings: Settings, cameras: int) -> dict[Role, int]:
    cores, asked = usable_cores(), settings.workers
    return {
        "detector": min(cameras, max(cores // 2, min(cores, 2))) if asked.detectors is None else asked.detectors,
        "enhancer": max(min(cameras, cores // 2), 1) if asked.enhancers is None else asked.enhancers,
        "recognizer": 1 if asked.recognizers is None else asked.recognizers,
    }


class Supervisor:
    def __init__(self, settings: Settings, scratch: Path, counts: dict[Role, int], forks: list[Fork]) -> None:
        """It takes every one of the `forks` out of that list."""
        # Any user can read a command line, so workers are given only settings that hold no secret.
        parts = {key: getattr(settings, key) for key in ("models", "device", "mediapipe_model")}
        parts["data"] = scratch  # which holds the run's own copy of any trained prior
        parts["monitoring"] = {"log_format": settings.monitoring.log_format}
        self._counts = counts
        self._arguments = [str(scratch), msgspec.json.encode(parts, enc_hook=str).decode()]
        self._processes: dict[int, tuple[Role, subprocess.Popen[bytes] | Fork]] = {}
        self._silent_since: dict[int, float] = {}
        self._deaths: Counter[Role] = Counter()
        for role, count in counts.items():
            for _ in range(count):
                self._start(role, forks.pop() if forks else None)
        while forks:
            forks[-1].kill()
            forks.pop().communicate()

    @property
    def pids(self) -> set[int]:
        return set(self._processes)

    def greeted(self, pid: int) -> None:
        self._silent_since.pop(pid, None)

    def worked(self, role: Role) -> None:
        self._deaths[role] = 0

    def kill(self, pid: int) -> None:
        if pid in self._processes:
            self._processes[pid][1].kill()

    def replace_dead(self) -> list[int]:
        """Start a worker in the place of each that has died, and return the pids of the dead."""
        for pid, since in self._silent_since.items():
            if time.monotonic() - since > START_SECONDS:
                self.kill(pid)
        dead = [pid for pid, (_, process) in self._processes.items() if process.poll() is not None]
        for pid in dead:
            role, process = self._processes.pop(pid)
            process.communicate()
            self.greeted(pid)
            self._deaths[role] += 1
            if self._deaths[role] > MOST_DEATHS * self._counts[role]:
                raise InputError(f"the {role} keeps dying (last status {process.returncode}); try `farface doctor`")
            log.warning("the %s died (status %d); starting another", role, process.returncode)
            self._start(role)
        return dead

    def close(self) -> None:
        for _, process in self._processes.values():  # workers hold nothing that is not also here
            process.kill()
        for _, process in self._processes.values():
            process.communicate()

    def _start(self, role: Role, fork: Fork | None = None) -> None:
        words = [role, *self._arguments]
        command = [sys.executable, "-P", "-m", "stream.pipeline.worker", *words]
        process: subprocess.Popen[bytes] | Fork
        if fork and fork.poll() is None:
            fork.become(command, words)
            process = fork
        else:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                env=os.environ | LIBRARY_THREADS,
                process_group=0,  # Ctrl-C is for the hub, which needs its workers to finish the open tracks
            )
        self._processes[process.pid] = role, process
        self._silent_since[process.pid] = time.monotonic()
