"""Running the pipeline from a terminal or as a service: signals, reloading, a progress bar, and what went wrong."""

import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from recognizer.errors import InputError
from stream.cli.progress import complain, counted, progress_bar

if TYPE_CHECKING:
    from stream.core.settings import Settings
    from stream.outputs.monitor import Monitor
    from stream.pipeline.hub.forks import Fork
    from stream.tasks.run import Job, Outcome

type Load = Callable[[], tuple[Settings, Job]]

log = logging.getLogger(__name__)


def watch(load: Load, is_reloadable: bool = False, forks: list[Fork] | None = None) -> None:
    """Run until the sources end or a signal says to stop. SIGHUP, or a change in the console, calls `load` again."""
    from stream.core.addresses import is_live
    from stream.outputs.monitor import Monitor

    (settings, job), monitor = load(), Monitor()
    if not job.cameras and not (is_reloadable and settings.console.enabled):
        raise InputError("nothing to watch: name a video, a folder or a camera, or list cameras in a config file")
    is_batch = any(not (is_live(camera.source) or camera.realtime) for _, camera in job.cameras)
    monitor.is_reloadable = is_reloadable and not is_batch
    outcome = None  # if it is interrupted before there is a camera
    with ExitStack() as stack, _signals(monitor) as stop:
        outcome = _Watcher(load, settings, job, monitor, stop, stack).run(forks or [])
    if outcome:
        _tell(monitor, outcome)
    elif is_batch:
        raise InputError("stopped before any recording was played")


class _Watcher:
    def __init__(
        self, load: Load, settings: Settings, job: Job, monitor: Monitor, stop: threading.Event, stack: ExitStack
    ) -> None:
        self._load, self._monitor, self._stop, self._stack = load, monitor, stop, stack
        self._present: tuple[Settings, Job] = settings, job
        self._next: tuple[Settings, Job] | None = None
        self._ending, self._is_serving = threading.Event(), False

    def run(self, forks: list[Fork]) -> Outcome:
        from stream.tasks.run import run_pipeline

        last_good = None
        while True:
            settings, job = self._present
            on_screen = job.events is None and sys.stdout.isatty()
            try:
                with progress_bar("Watching", enabled=not on_screen) as self._progress:
                    outcome = run_pipeline(
                        settings, job, self._monitor, self._ending, self._serve, self._tick, self._progress, forks
                    )
            except InputError as error:
                if last_good in (None, self._present):
                    raise
                log.error("the new settings cannot be used, so the old ones stay: %s", error)
                self._present = last_good or self._present
                continue
            while not job.cameras and not self._ending.wait(0.2):  # until one is added in the console
                self._tick()
            if self._stop.is_set() or not self._next:
                return outcome
            last_good, self._present, self._next = self._present, self._next, None
            self._ending.clear()

    def _serve(self) -> None:
        settings = self._present[0]
        if not self._is_serving and (settings.monitoring.port or settings.console.enabled):
            from stream.web import server  # slow to import

            self._stack.enter_context(server.servers(settings, self._monitor))
        self._is_serving = True
        self._tick()

    def _tick(self) -> None:
        self._monitor.ticked = time.monotonic()
        feeds = self._monitor.cameras.values()
        if length := sum(health.length for health in feeds):
            self._progress(sum(health.frames for health in feeds), length)
        if self._monitor.reload.is_set():
            self._monitor.reload.clear()
            try:
                self._next = self._load()
                log.info("starting the cameras again, with the settings as they are now")
            except InputError as error:
                log.error("the new settings cannot be used, so the old ones stay: %s", error)
        self._monitor.is_reloading = bool(self._next) and not self._stop.is_set()
        if self._stop.is_set() or self._next:
            self._ending.set()


def _tell(monitor: Monitor, outcome: Outcome) -> None:
    for name, health in monitor.cameras.items():
        if health.state == "finished" and health.problem:
            complain(health.problem)
        if health.shed:
            complain(f"{name} shed {health.shed} of {health.frames} frames to keep up")
    if dropped := monitor.counters["malformed_messages"] + monitor.counters["oversized_messages"]:
        complain(f"dropped {dropped} malformed or oversized messages from workers")
    failures = outcome.unreadable + [str(each.problem) for each in monitor.cameras.values() if each.state == "failed"]
    if outcome.unfinished:
        failures.append(f"stopped with {counted(outcome.unfinished, 'recording')} unfinished; run it again to go on")
    for failure in failures[:-1]:
        complain(failure)
    if failures:
        raise InputError(failures[-1])


@contextmanager
def _signals(monitor: Monitor) -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM asks for an orderly end. The second does not wait, nor does one that comes before
    there is a camera, while an archive is unpacked or the models are fetched."""
    stop = threading.Event()

    def end(*_: object) -> None:
        again = stop.is_set()
        stop.set()
        if again or not monitor.cameras:
            raise KeyboardInterrupt

    def hang_up(*_: object) -> None:
        if monitor.is_reloadable:
            monitor.reload.set()
        else:
            log.warning("stopping on SIGHUP")
            end()

    handlers = {signal.SIGINT: end, signal.SIGTERM: end, signal.SIGHUP: hang_up}
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:  # under nohup
        del handlers[signal.SIGHUP]
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield stop
    except KeyboardInterrupt:
        if monitor.cameras:
            raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
