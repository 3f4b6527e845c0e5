"""The one loop that puts any stage on ZeroMQ. Run as a module, it is a worker that the hub has started."""

import logging
import math
import os
import queue
import shutil
import signal
import sys
import threading
import time
from pathlib import Path

import msgspec
import numpy as np
import zmq

from recognizer.alignment import CROP
from recognizer.errors import InputError
from stream.config import Settings, load_settings
from stream.logs import configure_logs
from stream.pipeline import wire
from stream.pipeline.link import Bell, connect, private_address
from stream.pipeline.messages import (
    PROTOCOL,
    Beat,
    Describe,
    Described,
    Dismiss,
    Fault,
    Hello,
    Message,
    Ready,
    Role,
    ToWorker,
    Welcome,
)
from stream.pipeline.stage import Stage

HUB_SILENCE_SECONDS = 15  # after which a worker on another host drops its work and greets the hub afresh

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, role: Role, settings: Settings, address: str, keys: Path | None = None) -> None:
        self._role, self._settings = role, settings
        self._socket = connect(address, keys)
        self._stage: Stage | None = None
        # A socket belongs to one thread, so a stage's other threads queue their messages and ring a bell.
        self._outbox: queue.SimpleQueue[list[bytes]] = queue.SimpleQueue()
        self._bell = Bell()

    def serve(self, patience: float, pid: int | None = None) -> None:
        """Work until dismissed, or until the hub has been silent for `patience` seconds."""
        poller = zmq.Poller()
        poller.register(self._socket, zmq.POLLIN)
        poller.register(self._bell.fileno(), zmq.POLLIN)
        self._send(Hello(self._role, PROTOCOL, pid))
        heard = time.monotonic()
        try:
            while time.monotonic() - heard < patience:
                ready = dict(poller.poll(1000))
                if self._bell.fileno() in ready:
                    self._bell.silence()
                    while not self._outbox.empty():
                        self._socket.send_multipart(self._outbox.get())
                if self._socket in ready:
                    if not self._receive():
                        return
                    heard = time.monotonic()
            log.warning("the hub does not answer; if it is running, check its address and the keys")
        finally:
            if self._stage:
                self._stage.close()
            self._socket.close()
            self._bell.close()

    def _receive(self) -> bool:
        try:
            message = wire.decode(self._socket.recv_multipart(), ToWorker)
        except wire.Malformed as error:
            log.warning("dropped a malformed message: %s", error)
            return True
        match message:
            case Dismiss():
                return False
            case Welcome():
                self._start(message)
            case _ if self._stage:
                reply = self._stage.beat() if isinstance(message, Beat) else self._stage.handle(message)
                if reply:
                    self._send(reply)
        return True

    def _start(self, welcome: Welcome) -> None:
        try:
            self._stage = self._build(welcome)
        except InputError as error:
            self._send(Fault(str(error)))
            raise
        self._send(Ready(_row_size(self._stage) if self._role == "enhancer" else 0))

    def _build(self, welcome: Welcome) -> Stage:
        # Each role imports only its own libraries, to start fast and stay small.
        profile = msgspec.structs.replace(self._settings, profile=welcome.profile).parts()
        if self._role == "detector":
            from stream.pipeline.detecting import Detection

            return Detection(profile, self._post)
        if profile.fingerprint != welcome.fingerprint:
            raise InputError("this worker's version or trained prior differs from the hub's")
        if self._role == "enhancer":
            from stream.pipeline.enhancing import Enhancer

            return Enhancer(profile)
        from stream.pipeline.recognizing import Recognizer

        return Recognizer(profile.identity_prior, welcome.false_name_rate, welcome.adapt)

    def _send(self, message: Message) -> None:
        self._socket.send_multipart(wire.encode(message))

    def _post(self, message: Message) -> None:
        self._outbox.put(wire.encode(message))
        self._bell.ring()


def _row_size(enhancer: Stage) -> int:
    """Describe a face of noise, which also spares the first real one the cost of a cold start."""
    answer = enhancer.handle(Describe(0, np.random.default_rng(0).integers(0, 256, (CROP, CROP, 3), np.uint8), CROP))
    assert isinstance(answer, Described)
    return len(answer.row)


def serve_remote(role: Role, settings: Settings, address: str, keys: Path | None) -> None:
    """Work for the hub at `address` for ever, through its restarts."""
    while True:
        Worker(role, settings, address, keys).serve(HUB_SILENCE_SECONDS)
        time.sleep(1)


def _exit_with_parent(scratch: Path) -> None:
    os.read(0, 1)  # the hub holds the other end, and never writes
    shutil.rmtree(scratch, ignore_errors=True)  # it was killed, and may have left frames from an archive
    os._exit(1)


def _main(role: str, scratch: str, overrides: str) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # systemd signals every process, but the hub needs us to finish
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, args=[Path(scratch)], daemon=True).start()
    settings = load_settings(**msgspec.json.decode(overrides))
    configure_logs(settings.monitoring)
    try:
        Worker(msgspec.convert(role, Role), settings, private_address(Path(scratch))).serve(math.inf, os.getpid())
    except InputError:  # the hub reports it, and then stops us
        signal.pause()
    os._exit(0)  # nothing to flush, and tearing down the runtimes takes long


if __name__ == "__main__":
    _main(*sys.argv[1:])
