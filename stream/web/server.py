"""Serving the console and the metrics, each from a thread of this process."""

import ipaddress
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from recognizer.errors import InputError
from stream.core.settings import Console, Monitoring, Settings
from stream.outputs.monitor import Monitor

GRACE_SECONDS = 1  # for requests under way when the server stops

log = logging.getLogger(__name__)


@contextmanager
def servers(settings: Settings, monitor: Monitor) -> Iterator[None]:
    """Those that the settings ask for."""
    with ExitStack() as stack:
        if settings.monitoring.port:
            stack.enter_context(metrics(settings, monitor))
        if settings.console.enabled:
            stack.enter_context(console(settings, monitor))
        yield


@contextmanager
def console(settings: Settings, monitor: Monitor | None) -> Iterator[None]:
    """Serve until the block ends. Without a monitor there are no live views."""
    from stream.web.app import create_app
    from stream.web.context import Context

    with (
        _listen("console", settings.console) as listener,
        closing(Context(settings, monitor)) as context,
        _serving(_configure(create_app(context), settings.console), listener),
    ):
        try:
            _announce(listener, settings.console, context.access.file)
            yield
        finally:
            context.stopping.set()


@contextmanager
def metrics(settings: Settings, monitor: Monitor) -> Iterator[None]:
    from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, ProcessCollector, generate_latest

    from stream.outputs.metrics import Vitals

    vitals, registry = Vitals(monitor, settings.data), CollectorRegistry()
    registry.register(vitals)
    ProcessCollector(registry=registry)
    routes = [
        Route("/metrics", lambda _: Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)),
        Route("/healthz", lambda _: Response(*vitals.health(), media_type="application/json")),
    ]
    with (
        _listen("monitoring", settings.monitoring) as listener,
        _serving(_configure(Starlette(routes=routes), Console()), listener),
    ):
        yield


@contextmanager
def _serving(config: uvicorn.Config, listener: socket.socket) -> Iterator[None]:
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


def _listen(section: str, options: Console | Monitoring) -> socket.socket:
    """Bind here and not in uvicorn, so that a failure is the caller's error and no early request is refused."""
    if not options.host:
        raise InputError(f"{section}.host is empty; for every address of this machine, give 0.0.0.0")
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        listener = socket.create_server((options.host, options.port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(
            f"{section}: cannot listen on {options.host} port {options.port} ({cause}); change {section}.port or host"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for an ACK
    return listener


def _configure(app: Starlette, options: Console) -> uvicorn.Config:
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


def _announce(listener: socket.socket, options: Console, token: Path) -> None:
    address, port = listener.getsockname()[:2]
    secure = options.certificate is not None
    url = f"{'https' if secure else 'http'}://{f'[{address}]' if ':' in address else address}:{port}"
    log.info("the console is at %s; sign in with the token in %s", url, token)
    if not secure and not ipaddress.ip_address(address).is_loopback:
        log.warning("the token and faces cross the network unencrypted; set console.certificate and console.key")
