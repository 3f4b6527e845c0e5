"""Reaching a camera over TLS. FFmpeg cannot pin a certificate, so it talks to a relay on loopback, which can.

Cameras' certificates are mostly self-signed, and often expired or made out to no name. One that an authority vouches
for is always accepted. Any other must be the one that the host showed first. No login is sent before that is checked.
"""

import hashlib
import socket
import ssl
import threading
import warnings
from contextlib import suppress
from functools import cache
from selectors import EVENT_READ, PollSelector

from recognizer.errors import InputError

BY_AUTHORITY = "authority"  # the pin of a host that must go on showing a certificate that is vouched for
CHUNK = 1 << 16  # bytes: more than a TLS record, so that none is left half read


class Relay:
    def __init__(self, host: str, port: int, shown: str, pin: str | None, seconds: float) -> None:
        self._address, self._shown, self._seconds, self.pin = (host, port), shown, seconds, pin
        self._first: ssl.SSLSocket | None = self._connect()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        if self._first:
            self._first.close()

    def _connect(self) -> ssl.SSLSocket:
        try:
            if self.pin in (None, BY_AUTHORITY):
                with suppress(ssl.SSLError):
                    camera, self.pin = self._handshake(verify=True), BY_AUTHORITY
                    return camera
            camera = self._handshake(verify=False)
            seen = hashlib.sha256(camera.getpeercert(binary_form=True) or b"").hexdigest()
            if self.pin in (None, seen):
                self.pin = seen
                return camera
            camera.close()
            with suppress(ssl.SSLError):
                return self._handshake(verify=True)
        except TimeoutError:
            raise InputError("the camera does not answer") from None
        except (OSError, UnicodeError) as error:
            cause = "it does not speak TLS" if isinstance(error, ssl.SSLError) else getattr(error, "strerror", None)
            raise InputError(cause or "the address is not valid") from None
        raise InputError(
            "its TLS certificate has changed, so it is sent no login. If you changed it, run"
            f" `farface cameras --trust {self._shown}` and restart"
        )

    def _handshake(self, verify: bool) -> ssl.SSLSocket:
        plain = socket.create_connection(self._address, self._seconds)
        return _context(verify).wrap_socket(plain, server_hostname=self._address[0])

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, (camera, self._first) = self._listener.accept()[0], (self._first, None)
                threading.Thread(target=self._pass_on, args=(client, camera), daemon=True).start()

    def _pass_on(self, client: socket.socket, camera: ssl.SSLSocket | None) -> None:
        with suppress(OSError, InputError), client, camera or self._connect() as camera, PollSelector() as selector:
            selector.register(client, EVENT_READ, (client, camera))
            selector.register(camera, EVENT_READ, (camera, client))
            while all(self._forward(*key.data) for key, _ in selector.select()):
                pass

    def _forward(self, source: socket.socket, target: socket.socket) -> bool:
        source.setblocking(False)
        try:
            data = source.recv(CHUNK)
        except ssl.SSLWantReadError:  # what came was TLS's own business, or only part of a record
            return True
        target.settimeout(self._seconds)
        target.sendall(data)
        return bool(data)


@cache
def _context(verify: bool) -> ssl.SSLContext:
    if verify:
        return ssl.create_default_context()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE  # the pin does the checking
    with warnings.catch_warnings(action="ignore"):  # old cameras know only old versions and short keys
        context.minimum_version = ssl.TLSVersion.TLSv1
    context.set_ciphers("HIGH:!aNULL:@SECLEVEL=0")
    return context
