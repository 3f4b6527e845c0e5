"""Telling systemd that the run is ready and still alive, as sd_notify(3) describes."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from stream.core.threads import every
from stream.outputs.monitor import Monitor

BEAT_SECONDS = 1


@contextmanager
def notifying(address: str, monitor: Monitor) -> Iterator[None]:
    """Speak only when the hub has gone round its loop, so that a hub that hangs gets restarted."""
    target = os.fsencode(address)
    target = b"\0" + target[1:] if target.startswith(b"@") else target
    last_tick = monitor.ticked
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.setblocking(False)

        def tell(message: str) -> None:
            with suppress(OSError):  # systemd may be restarting itself
                channel.sendto(message.encode(), target)

        def beat() -> None:
            nonlocal last_tick
            if monitor.ticked != last_tick:
                last_tick, cameras = monitor.ticked, monitor.cameras
                running = sum(health.state == "running" for health in cameras.values())
                tell(f"READY=1\nWATCHDOG=1\nSTATUS={running} of {len(cameras)} cameras running")

        with every(BEAT_SECONDS, beat):
            yield
        tell("RELOADING=1" if monitor.is_reloading else "STOPPING=1")
