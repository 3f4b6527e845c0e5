"""A worker process: the stage for its role, in the worker loop. Run as a module, it is one that the hub has started."""

import ctypes
import gc
import math
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import get_args

import msgspec

from recognizer.core.inference import import_openvino
from recognizer.errors import InputError
from stream.core.logs import configure_logs
from stream.core.settings import Settings, load_settings
from stream.pipeline.hub.forks import Fork
from stream.pipeline.transport.link import private_address
from stream.pipeline.transport.messages import Role, Welcome
from stream.pipeline.transport.stage import Stage
from stream.pipeline.transport.worker_loop import Worker
from stream.tracking.findings import Message

HUB_SILENCE_SECONDS = 15  # after which a worker on another host drops its work and greets the hub afresh
# glibc would give every camera's thread its own heap, and return each frame's pages only to fault them in again.
MALLOC = {-8: 2, -3: 32 << 20, -1: 64 << 20}  # M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD


def build_stage(role: Role, settings: Settings, welcome: Welcome, send: Callable[[Message], None]) -> Stage:
    # Each role imports only its own libraries, to start fast and stay small.
    embeddings = load_settings(embeddings=msgspec.json.decode(welcome.embeddings)).embeddings
    profile = msgspec.structs.replace(settings, profile=welcome.profile, embeddings=embeddings).parts()
    if role == "detector":
        from stream.pipeline.stages.detector import Detection

        return Detection(profile, send)
    if profile.fingerprint != welcome.fingerprint:
        raise InputError("this worker's version or trained prior differs from the hub's")
    if role == "enhancer":
        from stream.pipeline.stages.enhancer import Enhancer

        return Enhancer(profile)
    from stream.pipeline.stages.recognizer import Recognizer

    return Recognizer(profile.calibration, welcome.false_name_rate, welcome.adapt)


def serve_remote(role: Role, settings: Settings, address: str, keys: Path | None) -> None:
    """Work for the hub at `address` for ever, through its restarts."""
    while True:
        Worker(role, partial(build_stage, role, settings), address, keys).serve(HUB_SILENCE_SECONDS)
        time.sleep(1)


def forks() -> list[Fork]:
    """One for each role. The caller must have no threads yet."""
    import_openvino()
    gc.freeze()  # or the collector would write to every page that they share
    return [Fork(_main) for _ in get_args(Role)]


def _exit_with_parent(scratch: Path) -> None:
    os.read(0, 1)  # the hub holds the other end, and never writes
    shutil.rmtree(scratch, ignore_errors=True)  # it was killed, and may have left frames from an archive
    os._exit(1)


def _main(role: str, scratch: str, overrides: str) -> None:
    # systemd signals every process, but the hub needs us to finish.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    for parameter, value in MALLOC.items():
        ctypes.CDLL(None).mallopt(parameter, value)
    threading.Thread(target=_exit_with_parent, args=[Path(scratch)], daemon=True).start()
    settings = load_settings(**msgspec.json.decode(overrides))
    configure_logs(settings.monitoring)
    kind: Role = msgspec.convert(role, Role)
    try:
        Worker(kind, partial(build_stage, kind, settings), private_address(Path(scratch))).serve(math.inf, os.getpid())
    except InputError:  # the hub reports it, and then stops us
        signal.pause()
    os._exit(0)  # nothing to flush, and tearing down the runtimes takes long


if __name__ == "__main__":
    _main(*sys.argv[1:])
