"""Commands that run the pipeline or a part of it."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from recognizer.errors import InputError
from stream.cli.options import Common
from stream.cli.watching import watch

if TYPE_CHECKING:
    from stream.core.settings import Settings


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
    start: str | None = None,
    again: bool = False,
    cluster: str | None = None,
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
        start: When the recording began, such as 2027-01-31T08:00. A camera's further recordings follow on.
        again: Judge recordings afresh that were stored before. Their reviews stay.
        cluster: Spread the recordings over the Dask cluster whose scheduler has this address.
    """
    from stream.core.addresses import is_live
    from stream.core.logs import configure_logs, hide_logins
    from stream.core.settings import Camera
    from stream.core.times import parse_time
    from stream.pipeline.worker import forks
    from stream.tasks.cameras import configured_cameras
    from stream.tasks.run import Job

    hide_logins()
    if camera is not None and (not sources or is_live(camera)):
        raise InputError("--camera gives a name to the sources, as in: farface run clip.mp4 --camera door")
    counts = workers and dict.fromkeys(("detectors", "enhancers", "recognizers"), workers)

    def load() -> tuple[Settings, Job]:
        settings = common.service_settings(
            adapt=False if no_adapt else None, false_name_rate=false_name_rate, workers=counts or None
        )
        settings.console.enabled |= console
        configure_logs(settings.monitoring)
        cameras = [(camera, Camera(source=source)) for source in sources] if sources else configured_cameras(settings)
        for _, each in cameras:
            each.realtime |= realtime
        if start and (realtime or any(is_live(each.source) for _, each in cameras)):
            raise InputError("--start is only for recordings that are not played in real time")
        began = parse_time(start, settings.zone) if start else None
        return settings, Job(cameras, events, annotate, began, again, cluster)

    watch(load, is_reloadable=not sources, forks=forks())  # before `load` starts the log's thread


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
