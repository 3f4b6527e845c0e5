"""Serving the console from a thread of this process."""

import ipaddress
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

import uvicorn
from fastapi import FastAPI

from recognizer.errors import InputError
from stream.config import Console, Settings
from stream.monitor import Monitor
from stream.web.app import create_app
from stream.web.context import Context

GRACE_SECONDS = 1  # for requests under way when the server stops

log = logging.getLogger(__name__)


@contextmanager
def console(settings: Settings, monitor: Monitor | None) -> Iterator[None]:
    """Serve until the block ends. Without a monitor there are no live views."""
    with _listen(settings.console) as listener, closing(Context(settings, monitor)) as context:
        server = uvicorn.Server(_configure(create_app(context), settings.console))
        thread = threading.Thread(target=server.run, args=([listener],), name="console", daemon=True)
        thread.start()
        try:
            _announce(listener, context)
            yield
        finally:
            context.stopping.set()
            server.should_exit = True
            thread.join()


def _listen(options: Console) -> socket.socket:
    """Bind here and not in uvicorn, so that a failure is the caller's error and no early request is refused."""
    if not options.host:
        raise InputError("console.host is empty; for every address of this machine, give 0.0.0.0")
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        listener = socket.create_server((options.host, options.port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(
            f"the console cannot listen on {options.host} port {options.port} ({cause}); change console.port or"
            " console.host"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for an ACK
    return listener


def _configure(app: FastAPI, options: Console) -> uvicorn.Config:
    if options.key and not options.certificate:
        raise InputError("console.key needs console.certificate")
    config = uvicorn.Config(
        app,
        ssl_certfile=options.certificate,
        ssl_keyfile=options.key,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,  # a client could otherwise choose the address that its attempts count against
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    try:
        config.load()
    except OSError as error:
        files = " and ".join(str(path) for path in (options.certificate, options.key) if path)
        raise InputError(f"{files}: not usable as a PEM certificate with its key ({error.strerror})") from None
    return config


def _announce(listener: socket.socket, context: Context) -> None:
    address, port = listener.getsockname()[:2]
    secure = context.settings.console.certificate is not None
    url = f"{'https' if secure else 'http'}://{f'[{address}]' if ':' in address else address}:{port}"
    log.info("the console is at %s; sign in with the token in %s", url, context.access.file)
    if not secure and not ipaddress.ip_address(address).is_loopback:
        log.warning("the token and faces cross the network unencrypted; set console.certificate and console.key")
