"""The ZeroMQ sockets of hub and worker, and the CURVE keys that guard them on a network."""

import ipaddress
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from socket import socketpair

import zmq
import zmq.auth
from zmq.auth.thread import ThreadAuthenticator

from recognizer.errors import InputError
from stream.pipeline.transport import wire
from stream.pipeline.transport.messages import ToHub
from stream.tracking.findings import Message

MOST_BYTES_TO_HUB = 16 << 20  # a 4K picture is the largest thing that a worker sends
MOST_BYTES_TO_WORKER = 1 << 30  # the templates of far more than 10,000 people
TCP_ADDRESS = re.compile(r"tcp://(?P<host>[\w.*-]+|\[[\w:.%]+\]):[0-9]{1,5}")
BATCH = 64  # messages read before the hub attends to its other duties


def make_keys(folder: Path) -> None:
    """Write the hub's and the workers' key pairs, readable by their owner only."""
    if any(folder.glob("*.key*")):
        raise InputError(f"{folder} already holds keys; new ones would lock out the workers that have these")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in ("hub", "worker"):
        (folder / f"{name}.key_secret").touch(mode=0o600)
        zmq.auth.create_certificates(folder, name)


def private_address(folder: Path) -> str:
    if len(bytes(folder / "hub")) > zmq.IPC_PATH_MAX_LEN:
        raise InputError(f"{folder.parent}: this path is too long to hold a socket; set TMPDIR to a shorter one")
    return f"ipc://{folder}/hub"


def require_keys(address: str, keys: Path | None) -> None:
    if not (parts := TCP_ADDRESS.fullmatch(address)):
        raise InputError(f"{address}: expected an address like tcp://192.0.2.1:8471")
    try:
        host = parts["host"].strip("[]")
        local = host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        local = False
    if keys is None and not local:
        raise InputError(f"{address} is beyond loopback, so it needs keys: make them with `farface keys FOLDER`")


def _key_pair(folder: Path, name: str) -> tuple[bytes, bytes]:
    try:
        public, secret = zmq.auth.load_certificate(folder / name)
    except OSError, ValueError:
        raise InputError(f"{folder / name}: missing or not a key; make keys with `farface keys FOLDER`") from None
    return public, secret or b""


def _socket(context: zmq.Context[zmq.Socket[bytes]], kind: int, most_bytes: int) -> zmq.Socket[bytes]:
    socket = context.socket(kind)
    socket.linger = 200
    socket.sndhwm = 0  # credits bound what is in flight; a limit here could only lose messages
    socket.maxmsgsize = most_bytes
    return socket


class Bell:
    """Wakes a loop that polls ZeroMQ sockets. Those belong to one thread, but any may ring this."""

    def __init__(self) -> None:
        self._heard, self._rung = socketpair()
        self._rung.setblocking(False)

    def fileno(self) -> int:
        return self._heard.fileno()

    def ring(self) -> None:
        with suppress(OSError):  # it is ringing already, or the loop has ended
            self._rung.send(b"!")

    def silence(self) -> None:
        self._heard.recv(4096)

    def close(self) -> None:
        self._heard.close()
        self._rung.close()


class HubLink:
    """Listens in a private folder for its own workers, and on TCP for others if asked to."""

    def __init__(self, folder: Path, listen: str | None, keys: Path | None, counters: Counter[str]) -> None:
        self._counters = counters
        self._context = zmq.Context()
        # ZeroMQ hangs up on a peer that passes its limit. Ours is lower, so that such messages are counted.
        self._socket = _socket(self._context, zmq.ROUTER, 4 * MOST_BYTES_TO_HUB)
        self._authenticator: ThreadAuthenticator | None = None
        self.bell, self._poller = Bell(), zmq.Poller()
        self._poller.register(self._socket, zmq.POLLIN)
        self._poller.register(self.bell.fileno(), zmq.POLLIN)
        try:
            self._socket.bind(private_address(folder))
            if listen:
                self._listen(listen, keys)
        except (zmq.ZMQError, InputError) as error:
            self.close()
            raise (
                error if isinstance(error, InputError) else InputError(f"cannot listen for workers: {error}")
            ) from None

    def _listen(self, address: str, keys: Path | None) -> None:
        require_keys(address, keys)
        if keys:  # a socket's options apply to later binds only, so the private one stays plain
            self._authenticator = ThreadAuthenticator(self._context)
            self._authenticator.start()
            self._authenticator.configure_curve_callback("*", _OneKey(_key_pair(keys, "worker.key")[0], self._counters))
            self._socket.curve_publickey, self._socket.curve_secretkey = _key_pair(keys, "hub.key_secret")
            self._socket.curve_server = True
        self._socket.ipv6 = "[" in address
        self._socket.bind(address.replace("//localhost:", "//127.0.0.1:"))  # ZeroMQ looks up no name when it binds

    def send(self, peer: bytes, message: Message) -> None:
        self._socket.send_multipart([peer, *wire.encode(message)])

    def receive(self, seconds: float) -> Iterator[tuple[bytes, ToHub]]:
        if self.bell.fileno() in dict(self._poller.poll(int(seconds * 1000))):
            self.bell.silence()
        for _ in range(BATCH):
            try:
                peer, *frames = self._socket.recv_multipart(zmq.NOBLOCK)
            except zmq.Again:
                return
            if sum(map(len, frames)) > MOST_BYTES_TO_HUB:
                self._counters["oversized_messages"] += 1
                continue
            try:
                yield peer, wire.decode(frames, ToHub)
            except wire.Malformed:
                self._counters["malformed_messages"] += 1

    def close(self) -> None:
        self._socket.close()
        self.bell.close()
        if self._authenticator:
            self._authenticator.stop()
        self._context.term()


class _OneKey:
    def __init__(self, public: bytes, counters: Counter[str]) -> None:
        self._public, self._counters = public, counters

    def callback(self, domain: str, key: bytes) -> bool:
        self._counters["refused_peers"] += key != self._public
        return key == self._public


def connect(address: str, keys: Path | None) -> zmq.Socket[bytes]:
    """A worker's socket to the hub."""
    socket = _socket(zmq.Context.instance(), zmq.DEALER, MOST_BYTES_TO_WORKER)
    if keys:
        socket.curve_publickey, socket.curve_secretkey = _key_pair(keys, "worker.key_secret")
        socket.curve_serverkey = _key_pair(keys, "hub.key")[0]
    socket.ipv6 = "[" in address
    try:
        socket.connect(address)
    except zmq.ZMQError as error:
        raise InputError(f"cannot connect to {address}: {error.strerror}") from None
    return socket
