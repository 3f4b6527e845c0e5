"""Commands that run the pipeline or a part of it."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from recognizer.errors import InputError
from stream.cli.options import Common
from stream.cli.progress import complain, progress_bar

if TYPE_CHECKING:
    from stream.core.settings import Camera, Settings
    from stream.outputs.monitor import Monitor


def run(
    sources: list[str] | None = None,
    /,
    *,
    events: Path | None = None,
    annotate: Path | None = None,
    no_adapt: bool = False,
    camera: str | None = None,
    realtime: bool = False,
    workers: int | None = None,
    false_name_rate: float | None = None,
    console: bool = False,
    common: Common = Common(),
) -> None:
    """Watch videos or cameras and report who is seen.

    Args:
        sources: Videos, folders of frames, archives of them, or camera addresses. Without any, the config's cameras.
        events: Write events to this file instead of standard output.
        annotate: Write a copy of the video with names on it.
        no_adapt: Neither learn nor use anything about a camera.
        camera: The one camera that the sources are from, played in turn. By default each is a camera of its own.
        realtime: Play files at their own speed, as a camera would.
        workers: How many of each kind of worker to start.
        false_name_rate: The share of visits that may get a wrong name. The default is 0.01.
        console: Serve the web console, with live views.
    """
    from stream.core.addresses import is_live
    from stream.core.logs import configure_logs, hide_logins
    from stream.core.settings import Camera

    hide_logins()
    if camera is not None and (not sources or is_live(camera)):
        raise InputError("--camera gives a name to the sources, as in: farface run clip.mp4 --camera door")
    counts = workers and dict.fromkeys(("detectors", "enhancers", "recognizers"), workers)
    settings = common.service_settings(
        adapt=False if no_adapt else None, false_name_rate=false_name_rate, workers=counts or None
    )
    settings.console.enabled |= console
    configure_logs(settings.monitoring)
    cameras = [(camera, Camera(source=source)) for source in sources] if sources else list(settings.cameras.items())
    for _, each in cameras:
        each.realtime |= realtime
    watch(settings, list(cameras), events, annotate)


def watch(
    settings: "Settings", cameras: "list[tuple[str | None, Camera]]", events: Path | None, annotate: Path | None
) -> None:
    """Run the pipeline with a progress bar, until it ends or a signal stops it, and report what went wrong."""
    from stream.outputs.monitor import Monitor
    from stream.tasks.run import run_pipeline

    def servers() -> AbstractContextManager[None]:
        if not (settings.monitoring.port or settings.console.enabled):
            return nullcontext()
        from stream.web import server  # slow to import

        return server.servers(settings, monitor)

    monitor = Monitor()
    events_on_screen = events is None and sys.stdout.isatty()
    with _stop_on_signal(monitor) as stop, progress_bar("Watching", enabled=not events_on_screen) as progress:

        def on_tick() -> None:
            feeds = monitor.cameras.values()
            if length := sum(health.length for health in feeds):
                progress(sum(health.frames for health in feeds), length)

        run_pipeline(
            settings,
            cameras,
            monitor,
            stop,
            events=events,
            annotate=annotate,
            servers=servers,
            on_tick=on_tick,
            progress=progress,
        )
    for name, health in monitor.cameras.items():
        if health.state == "finished" and health.problem:
            complain(health.problem)
        if health.shed:
            complain(f"{name} shed {health.shed} of {health.frames} frames to keep up")
    if dropped := monitor.counters["malformed_messages"] + monitor.counters["oversized_messages"]:
        complain(f"dropped {dropped} malformed or oversized messages from workers")
    if failures := [str(health.problem) for health in monitor.cameras.values() if health.state == "failed"]:
        raise InputError("; ".join(failures))


def cameras(
    *, reset: str | None = None, trust: str | None = None, json: bool = False, common: Common = Common()
) -> None:
    """Show what each camera has learnt, or reset one.

    Args:
        reset: Drop what this camera has learnt.
        trust: Accept the next TLS certificate that this host shows, given as HOST or HOST:PORT.
        json: Print one JSON line per camera.
    """
    import dataclasses

    import msgspec

    with common.open() as farface:
        if reset is not None:
            farface.reset_camera(reset)
            print(f"Reset {reset}.")
            return
        if trust is not None:
            if not farface.store.addresses.drop_pin(trust):
                raise InputError(f"no certificate of {trust} is known; give the host as it stands in the address")
            print(f"The next certificate of {trust} will be trusted.")
            return
        learnt = farface.cameras()
    for name, summary in learnt.items():
        if json:
            print(msgspec.json.encode({"camera": name} | dataclasses.asdict(summary)).decode())
        else:
            print(
                f"{name}\tnamed {summary.named} of {summary.seen} visits, {summary.named_by_learning} of them only"
                f" thanks to learning; knows from afar: {', '.join(summary.known_from_afar) or 'nobody yet'}"
            )
    if not learnt:
        print("No camera has learnt anything yet.", file=sys.stderr)


def worker(
    role: Literal["detector", "enhancer", "recognizer"],
    /,
    *,
    hub: str | None = None,
    keys: Path | None = None,
    common: Common = Common(),
) -> None:
    """Work for a `farface run` on another host.

    Args:
        role: The stage to run.
        hub: Its address, such as tcp://192.0.2.1:8471. By default, workers.listen in the config.
        keys: The folder that `farface keys` made. By default, workers.keys in the config.
    """
    from stream.core.logs import configure_logs
    from stream.pipeline.transport.link import require_keys
    from stream.pipeline.worker import serve_remote

    settings = common.settings()
    configure_logs(settings.monitoring)
    hub, keys = hub or settings.workers.listen, keys or settings.workers.keys
    if hub is None:
        raise InputError("say where the hub is, with --hub tcp://HOST:PORT")
    require_keys(hub, keys)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # as process 1 of a container, the default ignores it
    serve_remote(role, settings, hub, keys)


def keys(folder: Path, /) -> None:
    """Make the keys that a hub and its workers on other hosts need."""
    from stream.pipeline.transport.link import make_keys

    make_keys(folder)
    print(f"Wrote keys to {folder}. Workers need hub.key and worker.key_secret; the hub needs the other two.")


@contextmanager
def _stop_on_signal(monitor: "Monitor") -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM asks for an orderly end. The second does not wait, nor does one that comes before
    there is a camera, while an archive is unpacked or the models are fetched."""
    stop = threading.Event()

    def handle(*_: object) -> None:
        again = stop.is_set()
        stop.set()
        if again or not monitor.cameras:
            raise KeyboardInterrupt

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    except KeyboardInterrupt:
        if monitor.cameras:
            raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
