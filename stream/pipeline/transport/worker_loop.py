"""The one loop that puts any stage on ZeroMQ."""

import logging
import queue
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import zmq

from recognizer.alignment import CROP
from recognizer.errors import InputError
from stream.pipeline.transport import messages, wire
from stream.pipeline.transport.link import Bell, connect
from stream.pipeline.transport.stage import Stage
from stream.tracking.findings import Message

Build = Callable[[messages.Welcome, Callable[[Message], None]], Stage]
"""Makes the stage, which may send messages from any thread."""

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, role: messages.Role, build: Build, address: str, keys: Path | None = None) -> None:
        self._role, self._build = role, build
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
        self._send(messages.Hello(self._role, messages.PROTOCOL, pid))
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
            message = wire.decode(self._socket.recv_multipart(), messages.ToWorker)
        except wire.Malformed as error:
            log.warning("dropped a malformed message: %s", error)
            return True
        match message:
            case messages.Dismiss():
                return False
            case messages.Welcome():
                self._start(message)
            case _ if self._stage:
                reply = self._stage.beat() if isinstance(message, messages.Beat) else self._stage.handle(message)
                if reply:
                    self._send(reply)
        return True

    def _start(self, welcome: messages.Welcome) -> None:
        try:
            self._stage = self._build(welcome, self._post)
        except InputError as error:
            self._send(messages.Fault(str(error)))
            raise
        self._send(messages.Ready(_row_size(self._stage) if self._role == "enhancer" else 0))

    def _send(self, message: Message) -> None:
        self._socket.send_multipart(wire.encode(message))

    def _post(self, message: Message) -> None:
        self._outbox.put(wire.encode(message))
        self._bell.ring()


def _row_size(enhancer: Stage) -> int:
    """Describe a face of noise, which also spares the first real one the cost of a cold start."""
    answer = enhancer.handle(
        messages.Describe(0, np.random.default_rng(0).integers(0, 256, (CROP, CROP, 3), np.uint8), CROP)
    )
    assert isinstance(answer, messages.Described)
    return len(answer.row)
